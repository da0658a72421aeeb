/* What the dense exam asks, and that the host's checks of it can fail. It only plans. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "probes/probes.h"
#include "probes/sm/instructions/instruction.h"
#include "probes/sm/matrix/matrix.h"

enum { SEEDS = 4 };

static void plan(struct run *run, enum probe_id probe, const struct variant *variant,
                 uint64_t seed) {
  static struct device device = {.sms = 132,
                                 .capability = 90,
                                 .shared_bytes = 227 << 10,
                                 .kilohertz = 1980000,
                                 .fp64_ratio = 2,
                                 .arena_bytes = 1 << 30};
  run_start(run, &device, probe, variant, &(struct run_options){.seed = seed, .light = true});
  run->halted = true; /* so that nothing calls the driver */
  variant->plan(run);
}

static void for_each_dense_plan(unsigned seeds, void (*examine)(struct run *)) {
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    for (size_t i = 0; i < probes[probe]->count * seeds; i++) {
      const struct variant *variant = &probes[probe]->variants[i / seeds];
      if (variant->check == dense_check) {
        struct run run;
        plan(&run, probe, variant, i % seeds);
        examine(&run);
        run_free(&run);
      }
    }
  }
}

static void require(const struct run *run, bool holds, const char *what) {
  if (!holds) {
    fail_msg("%s, seed %d: %s", run->variant->kernel, (int)run->options.seed, what);
  }
}

/* With no tile tied, the digest of the sample would be compared as 0 with 0. */
static void examine_sample(struct run *run) {
  const struct dense *dense = run->state;
  const struct subject *subject = &dense->subject;
  if (!subject->expect) {
    return;
  }
  require(run, dense->args.tied_tiles & 1, "the first tile is not tied to the digest");
  const unsigned count = subject->questions * (subject->same_in_every_lane ? 1 : SCREEN_LANES);
  bool varied = false;
  for (unsigned i = 0; i < count; i++) {
    varied |= dense->expected[i] != dense->expected[0];
  }
  require(run, varied, "every answer of the first tile is the same");
  for (uint32_t i = 0; subject->allows && i < subject->questions; i += 7) {
    const uint64_t expected = dense->expected[i];
    const struct question_place place = {.number = i};
    require(run, subject->allows(run, place, expected, expected), "a right answer is refused");
    for (unsigned bit = 14; bit < 32 * subject->result_words; bit += 16) {
      const bool approximate = run->result.probe == PROBE_sm_special;
      require(run,
              (approximate && bit != 30) ||
                  !subject->allows(run, place, expected, expected ^ UINT64_C(1) << bit),
              "a wrong answer is allowed");
    }
  }
}

static void every_sample_is_tied_to_its_digest_and_refuses_a_wrong_answer(void **state) {
  (void)state;
  for_each_dense_plan(SEEDS, examine_sample);
}

/* PTX reads only the low byte of some counts, and the models take a count whole. */
static void examine_counts(struct run *run) {
  const struct instruction *row = run->variant->detail;
  for (uint32_t tile = 0; run->variant->plan == instruction_plan && tile < SEGMENTS; tile++) {
    uint64_t questions[TILE_QUESTIONS][OPERANDS];
    instruction_questions(run, tile, questions);
    for (unsigned i = 0; i < TILE_QUESTIONS * OPERANDS; i++) {
      const uint64_t value = questions[i / OPERANDS][i % OPERANDS];
      require(run, row->operands[i % OPERANDS] != SHIFT || value < 256, "a count is too large");
    }
  }
}

static void a_count_of_bits_fits_in_a_byte_in_every_kind_of_segment(void **state) {
  (void)state;
  for_each_dense_plan(1, examine_counts);
}

/* Each of one light exam's questions gives a number under 256, or -1. Fails unless each from
 * `least` to `most` comes at least `times` times. */
static void expect_each(const char *ptx, int (*measure)(const struct layout *, const uint64_t *),
                        int least, int most, unsigned times) {
  unsigned counts[256] = {0};
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    for (size_t i = 0; i < probes[probe]->count; i++) {
      const struct variant *variant = &probes[probe]->variants[i];
      if (variant->plan != instruction_plan || strcmp(variant->name, ptx) != 0) {
        continue;
      }
      const struct instruction *row = variant->detail;
      struct run run;
      plan(&run, probe, variant, 1);
      for (uint32_t tile = 0; tile < run.result.elements / TILE_QUESTIONS; tile++) {
        uint64_t questions[TILE_QUESTIONS][OPERANDS];
        instruction_questions(&run, tile, questions);
        for (unsigned question = 0; question < TILE_QUESTIONS; question++) {
          counts[(uint8_t)measure(&layouts[row->operands[0]], questions[question])]++;
        }
      }
      run_free(&run);
    }
  }
  for (int i = least; i <= most; i++) {
    if (counts[i] < times) {
      fail_msg("%s: %d comes %u times", ptx, i, counts[i]);
    }
  }
}

static double number(const struct layout *layout, uint64_t bits) {
  return real_to_double(real_decode(layout, bits & low_bits(layout->bits)));
}

static int depth(double term, double sum) {
  const bool counts = isnormal(term) && isnormal(sum) && abs(ilogb(term) - ilogb(sum)) < 128;
  return counts ? ilogb(term) - ilogb(sum) : -1;
}

static int bits_cancelled_by_fma(const struct layout *layout, const uint64_t *x) {
  const double c = number(layout, x[2]);
  return depth(c, fma(number(layout, x[0]), number(layout, x[1]), c));
}

static int bits_cancelled_by_add(const struct layout *layout, const uint64_t *x) {
  return depth(number(layout, x[0]), number(layout, x[0]) + number(layout, x[1]));
}

static void sums_cancel_to_every_depth(void **state) {
  (void)state;
  expect_each("fma.rn.f32", bits_cancelled_by_fma, 1, 40, 1);
  expect_each("fma.rn.f64", bits_cancelled_by_fma, 1, 64, 1);
  expect_each("fma.rn.f16x2", bits_cancelled_by_fma, 1, 16, 1);
  expect_each("add.rn.f32", bits_cancelled_by_add, 1, 20, 1);
}

static int addend_under_product(const struct layout *layout, const uint64_t *x) {
  const int places = depth(number(layout, x[0]) * number(layout, x[1]), number(layout, x[2]));
  return places + 128;
}

static void addends_come_at_every_alignment(void **state) {
  (void)state;
  expect_each("fma.rn.f32", addend_under_product, 128 - 26, 128 + 50, 10);
  expect_each("fma.rn.f64", addend_under_product, 128 - 55, 128 + 108, 1);
}

static int is_square(const struct layout *layout, const uint64_t *x) {
  return x[0] == x[1] && fabs(number(layout, x[0])) < 8 && __builtin_popcountll(x[0]) > 12;
}

static int is_widened(const struct layout *layout, const uint64_t *x) {
  const double size = fabs(number(layout, x[0]));
  return size > 1e-6 && size < 8 && (x[0] & 0x1fff) == 0 && __builtin_popcount(x[0] << 9) > 2;
}

static void squares_and_widened_values_are_common(void **state) {
  (void)state;
  expect_each("mul.rn.f32", is_square, 1, 1, 200);
  expect_each("fma.rn.f32", is_square, 1, 1, 200);
  expect_each("mul.rn.f32", is_widened, 1, 1, 2250);
}

static int length_of_carry(const struct layout *layout, const uint64_t *x) {
  (void)layout;
  uint64_t passing = (x[0] ^ x[1]) & ~(x[0] + x[1]);
  int length = 0;
  for (; passing; passing &= passing << 1) {
    length++;
  }
  return length / 4;
}

static int first_difference(const struct layout *layout, const uint64_t *x) {
  (void)layout;
  return x[0] == x[1] ? 0 : (67 - __builtin_clzll(x[0] ^ x[1])) / 4;
}

/* Both count in fours of bits. */
static void integers_carry_far_and_differ_late(void **state) {
  (void)state;
  expect_each("add.s64", length_of_carry, 0, 15, 1);
  expect_each("setp.lt.s32", first_difference, 0, 8, 1);
}

static int is_tie_for_bf16(const struct layout *layout, const uint64_t *x) {
  return isnormal(number(layout, x[0])) && (x[0] & 0xffff) == 0x8000 ? (int)(x[0] >> 16 & 1) : -1;
}

static void conversions_meet_ties_that_round_each_way(void **state) {
  (void)state;
  expect_each("cvt.rn.bf16.f32", is_tie_for_bf16, 0, 1, 10);
}

/* Reads the question as the evidence would give it. True if the sum is under 2^-10 of a term. */
static bool cancels(const struct run *run, struct question_place place) {
  const struct matrix *matrix = run->variant->detail;
  char text[TEXT_SIZE];
  ((const struct dense *)run->state)->subject.describe(run, place, text);
  char *row = text + strlen("row");
  char *column = strstr(text, "column") + strlen("column");
  double sum = number(&layouts[matrix->formats[2]], strtoull(strstr(text, "0x"), NULL, 16));
  double most = 0;
  while (*row != ',') {
    const double term = number(&layouts[matrix->formats[0]], strtoull(row, &row, 16)) *
                        number(&layouts[matrix->formats[1]], strtoull(column, &column, 16));
    sum += term;
    most = fmax(most, fabs(term));
  }
  return fabs(sum) < most / 1024;
}

static void examine_matrix(struct run *run) {
  const struct matrix *matrix = run->variant->detail;
  if (run->variant->plan != matrix_plan || !layouts[matrix->formats[0]].exponent_bits) {
    return;
  }
  unsigned cancelling = 0;
  for (uint32_t i = 0; i < 32 * SEGMENTS; i++) {
    cancelling +=
        cancels(run, (struct question_place){i % SEGMENTS, i / SEGMENTS, i / 32 * 5 % 48});
  }
  require(run, cancelling >= 4, "too few sums cancel"); /* by chance about one would */
}

static void sums_of_matrix_products_cancel(void **state) {
  (void)state;
  for_each_dense_plan(1, examine_matrix);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_sample_is_tied_to_its_digest_and_refuses_a_wrong_answer),
      cmocka_unit_test(a_count_of_bits_fits_in_a_byte_in_every_kind_of_segment),
      cmocka_unit_test(sums_cancel_to_every_depth),
      cmocka_unit_test(addends_come_at_every_alignment),
      cmocka_unit_test(squares_and_widened_values_are_common),
      cmocka_unit_test(integers_carry_far_and_differ_late),
      cmocka_unit_test(conversions_meet_ties_that_round_each_way),
      cmocka_unit_test(sums_of_matrix_products_cancel),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
