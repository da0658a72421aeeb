/* mem_read, mem_write, mem_copy, l2_read, and the soak's pass over all memory. */
#include "worker/probes/bandwidth.h"
#include "worker/probes/probes.h"
#include "worker/probes/series.h"

enum { L2_PASSES_MAX = 128 };

/* With a small `buffer` the launch is mostly overhead, and too noisy to judge. */
#define L2_JUDGED_SECONDS_MIN 50e-6

static void expect_totals(struct trial *trial, CUdeviceptr totals, uint64_t expected) {
  const uint64_t *got = trial_fetch(trial, totals, trial->laps * sizeof *got);
  for (unsigned lap = 0; lap < trial->laps; lap++) {
    trial_expect(trial, DECIMAL, expected, got[lap], "sum of words");
  }
}

/* The figure that fleets compare, so even a light cycle reads all the memory that it has. */
void probe_mem_read(struct trial *trial) {
  const uint64_t count = trial_elements(trial, trial->options->bytes / 4);
  const struct series *words = series_of_words(trial, count);
  const CUdeviceptr totals = trial_zeroed(trial, trial->laps * sizeof(uint64_t));
  for (unsigned lap = 0; bandwidth_lap(trial, lap, 4 * count); lap++) {
    trial_start_clock(trial);
    bandwidth_read(trial, words->array.data, count, 1, totals + lap * sizeof(uint64_t));
    trial_stop_clock(trial);
  }
  expect_totals(trial, totals, series_sum(words, 0, count));
  bandwidth_report(trial, 4 * count);
}

/* A quarter of L2, since some cards keep a copy of a line in each half of it. */
void probe_l2_read(struct trial *trial) {
  const uint64_t bytes = bandwidth_bytes(trial);
  const uint64_t set = at_most(trial->device->l2_bytes / 4, bytes);
  const uint64_t count = trial_elements(trial, set / 4);
  const uint64_t wanted = bytes / (4 * count + 1) + 1;
  const unsigned passes = at_most(wanted, L2_PASSES_MAX);
  const struct series *words = series_of_words(trial, count);
  const CUdeviceptr totals = trial_zeroed(trial, trial->laps * sizeof(uint64_t));
  for (unsigned lap = 0; trial_lap(trial, lap); lap++) {
    trial_start_clock(trial);
    bandwidth_read(trial, words->array.data, count, passes, totals + lap * sizeof(uint64_t));
    trial_stop_clock(trial);
  }
  expect_totals(trial, totals, passes * series_sum(words, 0, count));
  struct result *result = trial->result;
  result->elements = passes * count;
  result->bytes_per_second = 4.0 * (double)result->elements / trial_fastest_lap(trial);
  result->speed = result->launch_seconds >= L2_JUDGED_SECONDS_MIN ? result->bytes_per_second : 0;
}

/* Each lap writes other words, so the last lap's are the poison for the next. */
void probe_mem_write(struct trial *trial) {
  const uint64_t count = trial_elements(trial, bandwidth_bytes(trial) / 4);
  const CUdeviceptr data = trial_array(trial, 4 * count);
  const uint64_t report_bytes = trial->laps * sizeof(struct check_report);
  const CUdeviceptr reports = trial_zeroed(trial, report_bytes);
  const struct series *written[LAPS_MAX];
  unsigned laps = 0;
  trial_poison(trial, data, 4 * count);
  for (; bandwidth_lap(trial, laps, 4 * count); laps++) {
    written[laps] = series_at(trial, data, count, 32, laps);
    trial_start_clock(trial);
    series_fill(trial, written[laps], "fill_words");
    trial_stop_clock(trial);
    series_check(trial, written[laps], data, reports + laps * sizeof(struct check_report));
  }
  const struct check_report *found = trial_fetch(trial, reports, report_bytes);
  for (unsigned lap = 0; lap < laps; lap++) {
    series_judge(trial, written[lap], found[lap], 0);
  }
  bandwidth_report(trial, 4 * count);
}

void probe_mem_copy(struct trial *trial) {
  const uint64_t count = trial_elements(trial, bandwidth_bytes(trial) / 8);
  const struct series *words = series_of_words(trial, count);
  const struct copy_args args = {words->array.data, trial_array(trial, 4 * count), count};
  const uint64_t report_bytes = trial->laps * sizeof(struct check_report);
  const CUdeviceptr reports = trial_zeroed(trial, report_bytes);
  const struct launch copy = {"copy_words", blocks_for(count, COPY_TILE), .threads = COPY_THREADS};
  trial_poison(trial, args.to, 4 * count);
  for (unsigned lap = 0; bandwidth_lap(trial, lap, 8 * count); lap++) {
    trial_start_clock(trial);
    trial_launch(trial, copy, &args);
    trial_stop_clock(trial);
    series_check(trial, words, args.to, reports + lap * sizeof(struct check_report));
    if (lap + 1 < trial->laps) {
      trial_poison(trial, args.to, 4 * count);
    }
  }
  const struct check_report *found = trial_fetch(trial, reports, report_bytes);
  for (unsigned lap = 0; lap < trial->laps; lap++) {
    series_judge(trial, words, found[lap], 0);
  }
  bandwidth_report(trial, 8 * count);
}

void probe_all_memory(struct trial *trial) {
  const uint64_t chunk = trial->options->bytes / 4;
  const uint64_t count = trial_elements(trial, chunk);
  const uint64_t chunks = blocks_for(count, chunk);
  const CUdeviceptr data = trial_array(trial, 4 * count);
  const CUdeviceptr reports = trial_zeroed(trial, chunks * sizeof(struct check_report));
  const struct series **written = trial_host(trial, chunks * sizeof(void *));
  for (uint64_t i = 0; i < chunks; i++) {
    const uint64_t length = i + 1 < chunks ? chunk : count - i * chunk;
    written[i] = series_at(trial, data + 4 * i * chunk, length, 32, LAPS_MAX + i);
    series_fill(trial, written[i], "fill_words");
  }
  for (uint64_t i = 0; i < chunks; i++) {
    series_check(trial, written[i], written[i]->array.data,
                 reports + i * sizeof(struct check_report));
  }
  const struct check_report *found = trial_fetch(trial, reports, chunks * sizeof *found);
  for (uint64_t i = 0; i < chunks; i++) {
    series_judge(trial, written[i], found[i], 4 * i * chunk);
  }
}
