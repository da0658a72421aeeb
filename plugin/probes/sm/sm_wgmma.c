/* sm_wgmma: the dense rows, and the rates of kernels/sm/wgmma_rate.h. */
#include "kernels/sm/wgmma_rate.h"
#include "probes/floats.h"
#include "probes/probes.h"
#include "probes/sm/matrix.h"
#include "probes/sm/real.h"
#include "probes/sm/screen.h"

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

static void plan_exact(struct run *run) {
  struct screen *screen = plan_steps(run, UNTIMED, 1);
  screen_answer(screen, exact_answer(run, &screen->args));
}

static void plan_rate(struct run *run) {
  const bool headline = *(const enum wgmma_data *)run->variant->detail == BF16_FULL;
  const uint32_t steps = screen_steps(run, headline ? RATE_STEPS : RATE_STEPS / 2, WGMMA_STAGES);
  struct screen *screen = plan_steps(run, TIMED, steps);
  const unsigned depth = WGMMA_ROW_WORDS * layout_of(screen->args.detail)->elements;
  screen->operations = 2.0 * WGMMA_A_ROWS * WGMMA_B_ROWS * depth * screen->args.steps;
}

#define WIDE_ROW(name, type, its_plan, data, shape)                                                \
  {#type " " name,                                                                                 \
   "sm_wgmma_" #type "_rate",                                                                      \
   SCREEN(its_plan),                                                                               \
   .detail = &(const enum wgmma_data){data},                                                       \
   .since = 90,                                                                                    \
   .seen_on = 90,                                                                                  \
   .instruction = "wgmma.mma_async.sync.aligned." shape ".f32." #type "." #type},

/* clang-format off */
DEFINE_PROBE(sm_wgmma,
             WGMMA_INSTRUCTIONS(MATRIX_ROW)
             WIDE_ROW("wide", bf16, plan_exact, BF16_INTEGERS, "m64n256k16")
             WIDE_ROW("rate", bf16, plan_rate, BF16_FULL, "m64n256k16")
             WIDE_ROW("wide", e4m3, plan_exact, E4M3_INTEGERS, "m64n256k32")
             WIDE_ROW("rate", e4m3, plan_rate, E4M3_FULL, "m64n256k32"));
/* clang-format on */
