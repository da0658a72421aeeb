/* An array in device memory that holds the pattern of kernels/memory/pattern.h, and the host's
 * cheap answers about it. */
#ifndef PROBES_MEMORY_SEEDED_ARRAY_H
#define PROBES_MEMORY_SEEDED_ARRAY_H

#include "kernels/memory/memory.h"
#include "worker/runner/run.h"

struct seeded_array {
  struct fill_args array;
  uint64_t columns_before[PATTERN_COLUMNS + 1]; /* running sums of the columns' terms */
};

/* Describes the array; this writes nothing. Each `purpose` gives other data. */
const struct seeded_array *seeded_at(struct run *run, CUdeviceptr data, uint64_t count,
                                     unsigned bits, uint64_t purpose);

/* The same for full 32-bit words, in new scratch memory. */
const struct seeded_array *seeded_words(struct run *run, uint64_t count);

/* `kernel` is fill_words, fill_floats or fill_doubles. */
void seeded_fill(struct run *run, const struct seeded_array *seeded, const char *kernel);

/* Of the elements from `first` up to `end`, or to the last. */
uint64_t seeded_sum(const struct seeded_array *seeded, uint64_t first, uint64_t end);

/* Of two arrays of one length, modulo 2^64. */
uint64_t seeded_dot(const struct seeded_array *a, const struct seeded_array *b);

/* An output for `count` reports of seeded_read_back(). */
struct buffer *seeded_reports(struct run *run, uint64_t count);

/* Queues a comparison of the words at `data` with the array's, into one of those reports. */
void seeded_read_back(struct run *run, const struct seeded_array *seeded, CUdeviceptr data,
                      const struct buffer *reports, uint64_t number);

/* Judges that report. `offset` is where the array starts in the memory under test. */
void seeded_judge(struct run *run, const struct seeded_array *seeded, const struct buffer *reports,
                  uint64_t number, uint64_t offset);

/* Compares one word, and keeps its offset as evidence. */
void seeded_expect_word(struct run *run, const struct seeded_array *seeded, uint64_t index,
                        uint32_t found, uint64_t offset);

#endif
