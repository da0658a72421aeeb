/* h2d and d2h. */
#include <string.h>

#include "probes/memory/seeded_array.h"
#include "probes/probes.h"

enum { WORDS_MAX = 4 << 20, LIGHT_DIVISOR = 8 };

struct transfer {
  uint64_t count;
  CUdeviceptr data;
  struct buffer *pinned;
  const struct seeded_array **words; /* of each lap */
  struct buffer *reports;
};

/* Beside a job a rate would measure the job's traffic, so a light cycle only checks the data. */
static struct transfer *plan_transfer(struct run *run, bool fresh_words_each_lap) {
  struct transfer *transfer = RUN_STATE(run, struct transfer);
  run->laps = run->options.light ? 1 : run->laps;
  const uint64_t usual =
      at_most(run->options.bytes / 4, WORDS_MAX) / (run->options.light ? LIGHT_DIVISOR : 1);
  const uint64_t count = run->result.elements = at_most(run_elements(run, usual), WORDS_MAX);
  transfer->count = count;
  transfer->data = run_scratch(run, 4 * count)->device;
  transfer->pinned = run_pinned(run, 4 * blocks_for(count, PATTERN_COLUMNS) * PATTERN_COLUMNS);
  transfer->words = run_allocate(run, run->laps * sizeof(void *));
  for (unsigned lap = 0; lap < run->laps; lap++) {
    transfer->words[lap] =
        seeded_at(run, transfer->data, count, 32, fresh_words_each_lap ? lap : 0);
  }
  transfer->reports = seeded_reports(run, run->laps);
  return transfer;
}

/* `first` starts a row. Whole rows are made, which `words` must have room for. */
static void make_words(const struct seeded_array *seeded, uint64_t first, uint64_t count,
                       uint32_t *restrict words) {
  uint32_t columns[PATTERN_COLUMNS];
  for (size_t i = 0; i < PATTERN_COLUMNS; i++) {
    columns[i] = (uint32_t)(seeded->columns_before[i + 1] - seeded->columns_before[i]);
  }
  for (uint64_t done = 0; done < count; done += PATTERN_COLUMNS) {
    const uint32_t row = pattern_row(seeded->array.pattern, (first + done) / PATTERN_COLUMNS);
    for (size_t i = 0; i < PATTERN_COLUMNS; i++) {
      words[done + i] = row + columns[i];
    }
  }
}

static void compare_words(struct run *run, const struct seeded_array *seeded, uint64_t count,
                          const uint32_t *words) {
  uint32_t wanted[32 * PATTERN_COLUMNS];
  uint64_t done = 0;
  while (done < count) {
    const uint64_t length = at_most(count - done, sizeof wanted / sizeof *wanted);
    make_words(seeded, done, length, wanted);
    if (memcmp(wanted, words + done, 4 * length) != 0) {
      for (uint64_t i = done; i < done + length; i++) {
        seeded_expect_word(run, seeded, i, words[i], 0);
      }
      break;
    }
    done += length;
  }
  run_expect(run, DECIMAL, count, done, "words that arrived");
}

static void report_rate(struct run *run, uint64_t count) {
  struct result *result = &run->result;
  result->bytes_per_second = 4.0 * (double)count / run_fastest_lap(run);
  /* A short transfer measures latency, and is no ground for calling the link slow. */
  result->speed =
      count == WORDS_MAX || result->launch_seconds >= 200e-6 ? result->bytes_per_second : 0;
}

static void plan_h2d(struct run *run) {
  plan_transfer(run, false);
}

static void enqueue_h2d(struct run *run) {
  const struct transfer *transfer = run->state;
  const uint64_t bytes = 4 * transfer->count;
  make_words(transfer->words[0], 0, transfer->count, transfer->pinned->host);
  for (unsigned lap = 0; lap < run->laps; lap++) {
    /* Beside a job this would cost it a turn, and only a rerun can find its words there. */
    if (!run->options.light || run->earlier) {
      run_poison(run, transfer->data, bytes);
    }
    run_start_clock(run);
    (void)RUN_CALL(run, cuMemcpyHtoDAsync, transfer->data, transfer->pinned->host, bytes, NULL);
    run_stop_clock(run);
    seeded_read_back(run, transfer->words[lap], transfer->data, transfer->reports, lap);
  }
}

static void check_h2d(struct run *run) {
  const struct transfer *transfer = run->state;
  for (unsigned lap = 0; lap < run->laps; lap++) {
    seeded_judge(run, transfer->words[lap], transfer->reports, lap, 0);
  }
  report_rate(run, transfer->count);
}

DEFINE_PROBE(h2d, {"h2d", "check_words", plan_h2d, enqueue_h2d, .check = check_h2d});

/* Each lap sends other words, so the last lap's are the poison for the next. */
static void plan_d2h(struct run *run) {
  plan_transfer(run, true);
}

/* The host compares what the last lap leaves. The others are overwritten before it can look, so the
 * device reads them back across the link. */
static void enqueue_d2h(struct run *run) {
  const struct transfer *transfer = run->state;
  for (unsigned lap = 0; lap < run->laps; lap++) {
    seeded_fill(run, transfer->words[lap], "fill_words");
    run_start_clock(run);
    (void)RUN_CALL(run, cuMemcpyDtoHAsync, transfer->pinned->host, transfer->data,
                   4 * transfer->count, NULL);
    run_stop_clock(run);
    if (lap + 1 < run->laps) {
      seeded_read_back(run, transfer->words[lap], transfer->pinned->device, transfer->reports, lap);
    }
  }
}

static void check_d2h(struct run *run) {
  const struct transfer *transfer = run->state;
  const unsigned last = run->laps - 1;
  for (unsigned lap = 0; lap < last; lap++) {
    seeded_judge(run, transfer->words[lap], transfer->reports, lap, 0);
  }
  compare_words(run, transfer->words[last], transfer->count, transfer->pinned->host);
  report_rate(run, transfer->count);
}

DEFINE_PROBE(d2h, {"d2h", "fill_words", plan_d2h, enqueue_d2h, .check = check_d2h});
