#include "worker/probes/series.h"

const struct series *series_at(struct trial *trial, CUdeviceptr data, uint64_t count, unsigned bits,
                               uint64_t purpose) {
  struct series *series = trial_host(trial, sizeof *series);
  const struct pattern pattern = {derive_seed(trial->seed, purpose), bits};
  series->array = (struct fill_args){data, count, pattern};
  for (uint32_t column = 0; column < PATTERN_COLUMNS; column++) {
    series->columns_before[column + 1] =
        series->columns_before[column] + pattern_column(pattern, column);
  }
  return series;
}

void series_fill(struct trial *trial, const struct series *series, const char *kernel) {
  const uint64_t blocks = blocks_for(series->array.count, FILL_TILE);
  trial_launch(trial, (struct launch){kernel, blocks, .threads = FILL_THREADS}, &series->array);
}

const struct series *series_of_words(struct trial *trial, uint64_t count) {
  const struct series *series = series_at(trial, trial_array(trial, 4 * count), count, 32, 0);
  series_fill(trial, series, "fill_words");
  return series;
}

uint64_t series_sum(const struct series *series, uint64_t first, uint64_t end) {
  end = at_most(end, series->array.count);
  uint64_t sum = 0;
  while (first < end) {
    const uint64_t column = first % PATTERN_COLUMNS;
    const uint64_t width = at_most(end - first, PATTERN_COLUMNS - column);
    sum += width * pattern_row(series->array.pattern, first / PATTERN_COLUMNS) +
           series->columns_before[column + width] - series->columns_before[column];
    first += width;
  }
  return sum;
}

uint64_t series_dot(const struct series *a, const struct series *b) {
  const struct pattern p = a->array.pattern;
  const struct pattern q = b->array.pattern;
  const uint64_t rows = a->array.count / PATTERN_COLUMNS;
  /* Over whole rows, (row + column) * (row + column) expands into four sums. */
  uint64_t sum = 0;
  for (uint32_t column = 0; column < PATTERN_COLUMNS; column++) {
    sum += rows * pattern_column(p, column) * pattern_column(q, column);
  }
  for (uint64_t row = 0; row < rows; row++) {
    const uint64_t x = pattern_row(p, row);
    const uint64_t y = pattern_row(q, row);
    sum += x * y * PATTERN_COLUMNS + x * b->columns_before[PATTERN_COLUMNS] +
           y * a->columns_before[PATTERN_COLUMNS];
  }
  for (uint64_t i = rows * PATTERN_COLUMNS; i < a->array.count; i++) {
    sum += (uint64_t)pattern_element(p, i) * pattern_element(q, i);
  }
  return sum;
}

void series_check(struct trial *trial, const struct series *series, CUdeviceptr data,
                  CUdeviceptr report) {
  const struct check_args args = {{data, series->array.count, series->array.pattern}, report};
  const uint64_t blocks = blocks_for(series->array.count, CHECK_TILE);
  trial_launch(trial, (struct launch){"check_words", blocks, .threads = FILL_THREADS}, &args);
}

void series_expect_word(struct trial *trial, const struct series *series, uint64_t index,
                        uint32_t found, uint64_t offset) {
  const bool first = trial->result->outcome != OUTCOME_WRONG;
  const uint32_t wanted = pattern_element(series->array.pattern, index);
  if (!trial_expect(trial, HEXADECIMAL, wanted, found, "pattern word") && first) {
    trial->result->has_offset = true;
    trial->result->offset = offset + 4 * index + (unsigned)__builtin_ctz(wanted ^ found) / 8;
  }
}

void series_judge(struct trial *trial, const struct series *series, struct check_report report,
                  uint64_t offset) {
  if (report.first_bad) {
    series_expect_word(trial, series, ~report.first_bad >> 32, (uint32_t)~report.first_bad, offset);
  }
  trial_expect(trial, DECIMAL, series_sum(series, 0, UINT64_MAX), report.sum,
               "sum of the words read back");
  /* Left over: the device objected to a word that is right, so its comparison was wrong. */
  trial_expect(trial, HEXADECIMAL, 0, report.first_bad, "comparison of the words read back");
}
