/* Judges what the SMs report: against the host's digest, or against each other. */
#ifndef PROBES_SM_FRAME_REPORTS_H
#define PROBES_SM_FRAME_REPORTS_H

#include "kernels/sm/frame/screen.h"
#include "worker/runner/run.h"

/* Pinned memory for a report from each SM in each of `launches`. */
struct buffer *reports_plan(struct run *run, unsigned launches);

/* Puts one block of the variant's kernel on every SM. `args` must hold reports_address(). */
void reports_launch(struct run *run, unsigned threads, const void *args);
CUdeviceptr reports_address(const struct run *run, const struct buffer *reports, unsigned launch);

/* True if every report is in host memory, and so is all that its block wrote there first. */
bool reports_have_arrived(const struct buffer *reports);

/* One launch's, for each SM. */
const struct sm_report *reports_of(const struct run *run, const struct buffer *reports,
                                   unsigned launch);

/* The first report that holds the most common digest; NULL unless over half of them do. */
const struct sm_report *reports_vote(const struct sm_report *reports, size_t count);

/* The lane that the SM itself found to differ, if any. */
struct lane reports_lane(const struct sm_report *report);

/* Expects the digest of every report, or with NULL that of the majority. Notes the SMs that it has
 * seen, and blames those that differ. True if all agree with it. */
bool reports_judge(struct run *run, const struct sm_report *reports, size_t count,
                   const uint64_t *digest);

/* Sets the speed, in `operations` of one SM a cycle, and notes the slow SMs. */
void reports_time(struct run *run, const struct sm_report *reports, size_t count,
                  double operations);

#endif
