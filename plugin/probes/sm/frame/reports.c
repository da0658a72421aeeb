#include "probes/sm/frame/reports.h"

#include <stdlib.h>

/* Healthy SMs agree within 1%. */
#define SLOW_FACTOR 1.1

struct buffer *reports_plan(struct run *run, unsigned launches) {
  return run_pinned(run, sizeof(struct sm_report) * launches * run->device->sms);
}

/* A block that asks for all the shared memory there is has an SM to itself. */
void reports_launch(struct run *run, unsigned threads, const void *args) {
  const struct device *device = run->device;
  const struct launch launch = {run->variant->kernel, device->sms, .threads = threads,
                                .shared_bytes = device->shared_bytes};
  run_launch(run, launch, args);
}

CUdeviceptr reports_address(const struct run *run, const struct buffer *reports, unsigned launch) {
  return reports->device + sizeof(struct sm_report) * launch * run->device->sms;
}

const struct sm_report *reports_of(const struct run *run, const struct buffer *reports,
                                   unsigned launch) {
  return (const struct sm_report *)reports->host + (size_t)launch * run->device->sms;
}

#define HAS_ARRIVED(field) (~__atomic_load_n(&(field), __ATOMIC_ACQUIRE) != 0)

/* A report crosses the link in pieces. `odd_lane` may rightly be all ones, and shares a piece with
 * `sample`. So may a digest, but too seldom to matter: the runner then waits for the next stamp. */
bool reports_have_arrived(const struct buffer *reports) {
  const struct sm_report *first = reports->host;
  for (const struct sm_report *each = first; each < first + reports->bytes / sizeof *each; each++) {
    if (!HAS_ARRIVED(each->digest) || !HAS_ARRIVED(each->cycles) || !HAS_ARRIVED(each->sm) ||
        !HAS_ARRIVED(each->last_sm) || !HAS_ARRIVED(each->sample)) {
      return false;
    }
  }
  return true;
}

const struct sm_report *reports_vote(const struct sm_report *reports, size_t count) {
  for (size_t i = 0; 2 * i < count; i++) {
    size_t votes = 0;
    for (size_t j = i; j < count; j++) {
      votes += reports[j].digest == reports[i].digest;
    }
    if (2 * votes > count) {
      return &reports[i];
    }
  }
  return NULL;
}

struct lane reports_lane(const struct sm_report *report) {
  const bool known = report->odd_lane < 4 * SCREEN_LANES;
  return known ? (struct lane){true, report->odd_lane / SCREEN_LANES,
                               .id = report->odd_lane % SCREEN_LANES}
               : (struct lane){0};
}

static void blame(struct result *result, const struct sm_report *report) {
  if (sm_set_count(&result->bad_sms) == 0) {
    result->lane = reports_lane(report);
  }
  sm_set_add(&result->bad_sms, report->sm);
  if (report->last_sm < SM_ID_LIMIT) {
    sm_set_add(&result->bad_sms, report->last_sm);
  }
}

bool reports_judge(struct run *run, const struct sm_report *reports, size_t count,
                   const uint64_t *digest) {
  const char *name = run->variant->name;
  const struct sm_report *winner = reports_vote(reports, count);
  const uint64_t expected = digest ? *digest : (winner ? winner : reports)->digest;
  size_t right = 0;
  size_t like_the_winner = 0;
  for (const struct sm_report *report = reports; report < reports + count; report++) {
    if (report->sm >= SM_ID_LIMIT) {
      run_expect(run, DECIMAL, 1, 0, "%s: reports from a block", name);
      continue;
    }
    sm_set_add(&run->result.seen_sms, report->sm);
    like_the_winner += winner && report->digest == winner->digest;
    if (run_expect(run, DIGEST, expected, report->digest, "%s", name)) {
      right++;
    } else if (digest || winner) { /* with neither, the run is wrong but no SM can be named */
      blame(&run->result, report);
    }
  }
  if (right == 0 && like_the_winner == count) {
    run_model_disagrees(run);
  }
  return right == count;
}

static int by_value(const void *a, const void *b) {
  const double left = *(const double *)a;
  const double right = *(const double *)b;
  return (left > right) - (left < right);
}

/* Cycles, unlike seconds, do not depend on the clock rate. Each SM counts with its fewest, since a
 * launch that is preempted goes on counting. */
void reports_time(struct run *run, const struct sm_report *reports, size_t count,
                  double operations) {
  double fewest[SM_ID_LIMIT] = {0};
  for (const struct sm_report *report = reports; report < reports + count; report++) {
    const double cycles = (double)report->cycles;
    if (report->sm < SM_ID_LIMIT && report->sm == report->last_sm &&
        (fewest[report->sm] == 0 || cycles < fewest[report->sm])) {
      fewest[report->sm] = cycles;
    }
  }
  double sorted[SM_ID_LIMIT];
  size_t timed = 0;
  for (unsigned sm = 0; sm < SM_ID_LIMIT; sm++) {
    if (fewest[sm] > 0) {
      sorted[timed++] = fewest[sm];
    }
  }
  if (timed == 0) {
    return;
  }
  qsort(sorted, timed, sizeof *sorted, by_value);
  const double median = sorted[(timed - 1) / 2];
  run->result.speed = operations / median;
  for (unsigned sm = 0; sm < SM_ID_LIMIT; sm++) {
    if (fewest[sm] > SLOW_FACTOR * median) {
      sm_set_add(&run->result.slow_sms, sm);
    }
  }
}
