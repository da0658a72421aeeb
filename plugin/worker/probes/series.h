/* An array in device memory that holds the pattern of kernels/pattern.h, and the host's cheap
 * answers about it. */
#ifndef WORKER_PROBES_SERIES_H
#define WORKER_PROBES_SERIES_H

#include "kernels/memory.h"
#include "worker/runner/trial.h"

struct series {
  struct fill_args array;
  uint64_t columns_before[PATTERN_COLUMNS + 1]; /* running sums of the columns' terms */
};

/* Describes the array; this writes nothing. Each `purpose` gives other data. */
const struct series *series_at(struct trial *trial, CUdeviceptr data, uint64_t count, unsigned bits,
                               uint64_t purpose);

/* `kernel` is fill_words, fill_floats or fill_doubles. */
void series_fill(struct trial *trial, const struct series *series, const char *kernel);

/* A new array of full 32-bit words, filled. */
const struct series *series_of_words(struct trial *trial, uint64_t count);

/* Of the elements from `first` up to `end`, or to the last. */
uint64_t series_sum(const struct series *series, uint64_t first, uint64_t end);

/* Of two series of one length, modulo 2^64. */
uint64_t series_dot(const struct series *a, const struct series *b);

/* Reads the series' words back from `data` into a zeroed struct check_report. */
void series_check(struct trial *trial, const struct series *series, CUdeviceptr data,
                  CUdeviceptr report);

/* Judges that report. `offset` is where the series starts in the memory under test. */
void series_judge(struct trial *trial, const struct series *series, struct check_report report,
                  uint64_t offset);

/* Compares one word, and keeps its offset as evidence. */
void series_expect_word(struct trial *trial, const struct series *series, uint64_t index,
                        uint32_t found, uint64_t offset);

#endif
