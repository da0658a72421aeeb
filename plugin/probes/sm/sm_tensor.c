/* sm_tensor: the host's replay of kernels/sm/tensor.cuh, in the layout of kernels/tensor.h. */
#include <string.h>

#include "kernels/sm/tensor.h"
#include "probes/floats.h"
#include "probes/probes.h"
#include "probes/sm/screen.h"

enum { EXACT_STEPS = 8, FULL_STEPS = 128, RATE_STEPS = 3584, DEPTH_MAX = 32 };
_Static_assert((int)RATE_STEPS <= (int)RATE_STEPS_MAX, "the sums would leave their exact range");

static const struct format {
  unsigned bits; /* that an element takes of its word */
  unsigned exponent_bits;
} formats[TENSOR_TYPE_COUNT] = {
    [TENSOR_FP16] = {16, 5}, [TENSOR_BF16] = {16, 8}, [TENSOR_TF32] = {32, 8},
    [TENSOR_INT8] = {8, 0},  [TENSOR_FP8] = {8, 4},   [TENSOR_FP64] = {32, 11},
};

/* The exact phases use only normal numbers, of a small exponent. */
static double decode(const struct format *format, uint32_t word, unsigned element) {
  const uint32_t bits = word >> (element * format->bits) << (32 - format->bits);
  if (format->exponent_bits == 0) {
    return (int32_t)bits >> (32 - format->bits);
  }
  const int bias = (1 << (format->exponent_bits - 1)) - 1;
  const uint64_t magnitude = (uint64_t)(bits << 1) << (20 + format->exponent_bits);
  const uint64_t wide =
      (uint64_t)(bits >> 31) << 63 | (magnitude + ((uint64_t)(1023 - bias) << 52));
  return double_of_bits(wide);
}

struct fragments {
  uint32_t a[SCREEN_LANES][4];
  uint32_t b[SCREEN_LANES][2];
};

/* One warp's product, as each lane holds it. */
static void multiply(const struct format *format, const struct fragments *in,
                     double d[SCREEN_LANES][4]) {
  const unsigned per_word = 32 / format->bits;
  double a[16][DEPTH_MAX] = {0};
  double b[8][DEPTH_MAX] = {0};
  for (unsigned lane = 0; lane < SCREEN_LANES; lane++) {
    for (unsigned element = 0; element < per_word; element++) {
      for (unsigned i = 0; i < 4; i++) {
        a[lane / 4 + 8 * (i % 2)][(lane % 4 + 4 * (i / 2)) * per_word + element] =
            decode(format, in->a[lane][i], element);
      }
      for (unsigned i = 0; i < 2; i++) {
        b[lane / 4][(lane % 4 + 4 * i) * per_word + element] =
            decode(format, in->b[lane][i], element);
      }
    }
  }
  for (unsigned lane = 0; lane < SCREEN_LANES; lane++) {
    for (unsigned i = 0; i < 4; i++) {
      double sum = 0;
      for (unsigned k = 0; k < 8 * per_word; k++) {
        sum += a[lane / 4 + 8 * (i / 2)][k] * b[2 * (lane % 4) + i % 2][k];
      }
      d[lane][i] = sum;
    }
  }
}

static uint64_t sum_bits(unsigned type, double sum) {
  if (type == TENSOR_INT8) {
    return (uint32_t)(int32_t)sum;
  }
  return type == TENSOR_FP64 ? bits_of_double(sum) : bits_of_float((float)sum);
}

static uint64_t fold_words(uint64_t digest, const uint32_t *words, size_t count) {
  for (size_t i = 0; i < count; i++) {
    digest = fold(digest, words[i]);
  }
  return digest;
}

static void replay_step(unsigned type, uint64_t *states, uint64_t *digests) {
  struct fragments in;
  for (unsigned lane = 0; lane < SCREEN_LANES; lane++) {
    tensor_words(operand_mask(type, TENSOR_EXACT), &states[lane], in.a[lane], 4);
    tensor_words(operand_mask(type, TENSOR_EXACT), &states[lane], in.b[lane], 2);
  }
  double d[SCREEN_LANES][4];
  multiply(&formats[type], &in, d);
  for (unsigned lane = 0; lane < SCREEN_LANES; lane++) {
    const uint64_t addends = next_random(&states[lane]);
    digests[lane] = fold_words(fold_words(digests[lane], in.a[lane], 4), in.b[lane], 2);
    for (unsigned i = 0; i < 4; i++) {
      const double addend = tensor_addend(addends, i) * (type == TENSOR_INT8 ? 1 : 0.0625);
      digests[lane] = fold(digests[lane], sum_bits(type, d[lane][i] + addend));
    }
  }
}

static uint64_t exact_answer(unsigned type, const struct screen_args *args) {
  uint64_t states[SCREEN_THREADS];
  uint64_t digests[SCREEN_THREADS] = {0};
  for (uint32_t thread = 0; thread < SCREEN_THREADS; thread++) {
    states[thread] = derive_seed(args->seed, thread);
  }
  for (uint32_t first = 0; first < SCREEN_THREADS; first += SCREEN_LANES) {
    for (uint32_t step = 0; step < args->steps; step++) {
      replay_step(type, states + first, digests + first);
    }
  }
  return screen_digest(digests, SCREEN_THREADS);
}

static void replay_rate(const struct screen_args *args, uint32_t first, uint64_t *digests) {
  enum { B_START = RATE_A * 4, WORDS = B_START + RATE_B * 2 };
  uint32_t words[SCREEN_LANES][WORDS];
  for (unsigned lane = 0; lane < SCREEN_LANES; lane++) {
    uint64_t state = derive_seed(args->seed, first + lane);
    tensor_words(tensor_rate_mask(), &state, words[lane], WORDS);
    digests[lane] = fold_words(0, words[lane], WORDS);
  }
  for (size_t pair = 0; pair < (size_t)RATE_A * RATE_B; pair++) {
    struct fragments in;
    for (unsigned lane = 0; lane < SCREEN_LANES; lane++) {
      memcpy(in.a[lane], &words[lane][pair / RATE_B * 4], sizeof in.a[lane]);
      memcpy(in.b[lane], &words[lane][B_START + pair % RATE_B * 2], sizeof in.b[lane]);
    }
    double d[SCREEN_LANES][4];
    multiply(&formats[TENSOR_BF16], &in, d);
    for (unsigned lane = 0; lane < SCREEN_LANES; lane++) {
      for (unsigned i = 0; i < 4; i++) {
        const double sum = RATE_START + args->steps * d[lane][i];
        digests[lane] = fold(digests[lane], sum_bits(TENSOR_BF16, sum));
      }
    }
  }
}

static uint64_t rate_answer(const struct screen_args *args) {
  uint64_t digests[SCREEN_THREADS];
  for (uint32_t first = 0; first < SCREEN_THREADS; first += SCREEN_LANES) {
    replay_rate(args, first, digests + first);
  }
  return screen_digest(digests, SCREEN_THREADS);
}

static void plan_exact(struct run *run) {
  struct screen *screen = screen_plan(run, UNTIMED, screen_steps(run, EXACT_STEPS, 1));
  const struct format *format = run->variant->detail;
  screen->args.variant = TENSOR_EXACT;
  screen_answer(screen, exact_answer((unsigned)(format - formats), &screen->args));
}

static void plan_vote(struct run *run) {
  screen_plan(run, UNTIMED, screen_steps(run, FULL_STEPS, 1))->args.variant = TENSOR_FULL;
}

static void plan_rate(struct run *run) {
  struct screen *screen = screen_plan(run, TIMED, screen_steps(run, RATE_STEPS, RATE_UNROLL));
  const double products =
      (double)SCREEN_THREADS / SCREEN_LANES * screen->args.steps * RATE_A * RATE_B;
  screen->operations = products * 2 * 16 * 8 * 16;
  screen_answer(screen, rate_answer(&screen->args));
}

#define ROWS(name, type, first)                                                                    \
  {#name, "sm_tensor_" #name, SCREEN(plan_exact), .detail = &formats[type], .since = first}, {     \
#name " vote", "sm_tensor_" #name, SCREEN(plan_vote), .since = first                           \
  }

DEFINE_PROBE(sm_tensor, ROWS(fp16, TENSOR_FP16, 75), ROWS(bf16, TENSOR_BF16, 80),
             ROWS(tf32, TENSOR_TF32, 80), ROWS(int8, TENSOR_INT8, 75), ROWS(fp8, TENSOR_FP8, 89),
             ROWS(fp64, TENSOR_FP64, 80),
             {"bf16 rate", "sm_tensor_rate", SCREEN(plan_rate), .since = 80});
