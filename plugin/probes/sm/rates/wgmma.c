/* The plans for kernels/sm/rates/wgmma_rate.h, and the host's replay of its exact form. */
#include "kernels/sm/rates/wgmma_rate.h"
#include "probes/floats.h"
#include "probes/sm/frame/screen.h"
#include "probes/sm/model/real.h"
#include "probes/sm/rates/rates.h"

enum { RATE_STEPS = 704, DEPTH_MAX = 4 * WGMMA_ROW_WORDS };

static const struct layout *layout_of(uint32_t data) {
  return &layouts[data == BF16_INTEGERS || data == BF16_FULL ? BF16X2 : E4M3X4];
}

/* Of one step. The swizzle permutes the 16-byte vectors of a row by the row's number. */
static uint64_t exact_answer(struct run *run, const struct screen_args *args) {
  const struct layout *layout = layout_of(args->detail);
  int16_t(*rows)[DEPTH_MAX] = run_allocate(run, (WGMMA_A_ROWS + WGMMA_B_ROWS) * sizeof *rows);
  for (uint32_t index = 0; index < WGMMA_STAGE_WORDS; index++) {
    const uint32_t row = index / WGMMA_ROW_WORDS;
    const uint32_t place = index % WGMMA_ROW_WORDS ^ row % 8 * 4;
    const uint32_t word = wgmma_word(args->seed, args->detail, index);
    for (unsigned i = 0; i < layout->elements; i++) {
      const struct real x = real_decode(layout, element_of(layout, word, i));
      rows[row][place * layout->elements + i] =
          (int16_t)((x.negative ? -1 : 1) * (int)((uint64_t)x.mantissa >> -x.exponent));
    }
  }
  uint64_t total = 0;
  for (uint32_t thread = 0; thread < WGMMA_THREADS; thread++) {
    const uint32_t lane = thread % SCREEN_LANES;
    uint64_t digest = 0;
    for (uint32_t i = 0; i < WGMMA_SUMS; i++) {
      const int16_t *a = rows[thread / SCREEN_LANES * 16 + lane / 4 + i / 2 % 2 * 8];
      const int16_t *b = rows[WGMMA_A_ROWS + i / 4 * 8 + lane % 4 * 2 + i % 2];
      int32_t sum = 0;
      for (unsigned k = 0; k < DEPTH_MAX; k++) {
        sum += a[k] * b[k];
      }
      digest = fold(digest, bits_of_float((float)sum));
    }
    total += screen_term(digest, thread);
  }
  return total;
}

static struct screen *plan_steps(struct run *run, enum timing timing, uint32_t steps) {
  struct screen *screen = screen_plan(run, timing, steps);
  screen->threads = WGMMA_THREADS;
  screen->args.detail = *(const enum wgmma_data *)run->variant->detail;
  return screen;
}

void rates_plan_wgmma_exact(struct run *run) {
  struct screen *screen = plan_steps(run, UNTIMED, 1);
  screen_answer(screen, exact_answer(run, &screen->args));
}

void rates_plan_wgmma(struct run *run) {
  const bool headline = *(const enum wgmma_data *)run->variant->detail == BF16_FULL;
  const uint32_t steps =
      screen_rate_steps(run, headline ? RATE_STEPS : RATE_STEPS / 2, WGMMA_STAGES);
  struct screen *screen = plan_steps(run, TIMED, steps);
  const unsigned depth = WGMMA_ROW_WORDS * layout_of(screen->args.detail)->elements;
  screen->operations = 2.0 * WGMMA_A_ROWS * WGMMA_B_ROWS * depth * screen->args.steps;
}
