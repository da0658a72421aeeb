/* h2d and d2h. A case larger than the pinned buffer goes in pieces, and is not timed. */
#include <string.h>

#include "worker/probes/probes.h"
#include "worker/probes/series.h"

enum { PIECE_WORDS = PINNED_BYTES / 4, LIGHT_DIVISOR = 8 };

/* Beside a job a rate would measure the job's traffic, so a light cycle only checks the data. */
static uint64_t plan_transfer(struct trial *trial) {
  trial->laps = trial->options->light ? 1 : trial->laps;
  const uint64_t bytes = at_most(trial->options->bytes, PINNED_BYTES);
  return trial_elements(trial, bytes / 4 / (trial->options->light ? LIGHT_DIVISOR : 1));
}

/* `first` starts a row. Whole rows are made, which the pinned buffer has room for. */
static void make_words(const struct series *series, uint64_t first, uint64_t count,
                       uint32_t *restrict words) {
  uint32_t columns[PATTERN_COLUMNS];
  for (size_t i = 0; i < PATTERN_COLUMNS; i++) {
    columns[i] = (uint32_t)(series->columns_before[i + 1] - series->columns_before[i]);
  }
  for (uint64_t done = 0; done < count; done += PATTERN_COLUMNS) {
    const uint32_t row = pattern_row(series->array.pattern, (first + done) / PATTERN_COLUMNS);
    for (size_t i = 0; i < PATTERN_COLUMNS; i++) {
      words[done + i] = row + columns[i];
    }
  }
}

static void compare_words(struct trial *trial, const struct series *series, uint64_t first,
                          uint64_t count, const uint32_t *words) {
  uint32_t wanted[32 * PATTERN_COLUMNS];
  uint64_t done = 0;
  while (done < count) {
    const uint64_t length = at_most(count - done, sizeof wanted / sizeof *wanted);
    make_words(series, first + done, length, wanted);
    if (memcmp(wanted, words + done, 4 * length) != 0) {
      for (uint64_t i = done; i < done + length; i++) {
        series_expect_word(trial, series, first + i, words[i], 0);
      }
      break;
    }
    done += length;
  }
  trial_expect(trial, DECIMAL, count, done, "words that arrived");
}

static void report_rate(struct trial *trial, uint64_t count) {
  if (count <= PIECE_WORDS) {
    struct result *result = trial->result;
    result->bytes_per_second = 4.0 * (double)count / trial_fastest_lap(trial);
    /* A short transfer measures latency, and is no ground for calling the link slow. */
    result->speed =
        count == PIECE_WORDS || result->launch_seconds >= 200e-6 ? result->bytes_per_second : 0;
  }
}

void probe_h2d(struct trial *trial) {
  const uint64_t count = plan_transfer(trial);
  const CUdeviceptr data = trial_array(trial, 4 * count);
  const struct series *words = series_at(trial, data, count, 32, 0);
  const uint64_t report_bytes = trial->laps * sizeof(struct check_report);
  const CUdeviceptr reports = trial_zeroed(trial, report_bytes);
  uint32_t *pinned = trial_pinned(trial);
  make_words(words, 0, at_most(count, PIECE_WORDS), pinned);
  for (unsigned lap = 0; trial_lap(trial, lap); lap++) {
    trial_poison(trial, data, 4 * count);
    trial_start_clock(trial);
    for (uint64_t first = 0; first < count; first += PIECE_WORDS) {
      const uint64_t length = at_most(count - first, PIECE_WORDS);
      if (count > PIECE_WORDS) {
        trial_wait(trial);
        make_words(words, first, length, pinned);
      }
      TRIAL_CALL(trial, cuMemcpyHtoDAsync, data + 4 * first, pinned, 4 * length, NULL);
    }
    trial_stop_clock(trial);
    series_check(trial, words, data, reports + lap * sizeof(struct check_report));
  }
  const struct check_report *found = trial_fetch(trial, reports, report_bytes);
  for (unsigned lap = 0; lap < trial->laps; lap++) {
    series_judge(trial, words, found[lap], 0);
  }
  report_rate(trial, count);
}

/* Each lap sends other words, so the last lap's are the poison for the next. */
void probe_d2h(struct trial *trial) {
  const uint64_t count = plan_transfer(trial);
  const CUdeviceptr data = trial_array(trial, 4 * count);
  uint32_t *pinned = trial_pinned(trial);
  memset(pinned, 0xff, 4 * at_most(count, PIECE_WORDS));
  for (unsigned lap = 0; trial_lap(trial, lap); lap++) {
    const struct series *words = series_at(trial, data, count, 32, lap);
    series_fill(trial, words, "fill_words");
    trial_start_clock(trial);
    uint64_t first = 0;
    do {
      const uint64_t length = at_most(count - first, PIECE_WORDS);
      TRIAL_CALL(trial, cuMemcpyDtoHAsync, pinned, data + 4 * first, 4 * length, NULL);
      if (first + length == count) {
        trial_stop_clock(trial);
      }
      trial_wait(trial);
      compare_words(trial, words, first, length, pinned);
      first += length;
    } while (first < count);
  }
  report_rate(trial, count);
}
