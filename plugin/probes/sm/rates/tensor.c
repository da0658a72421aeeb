/* The host's replay of the rate in kernels/sm/rates/tensor.cuh. */
#include "kernels/sm/rates/tensor.h"
#include "probes/floats.h"
#include "probes/sm/frame/screen.h"
#include "probes/sm/rates/rates.h"

enum { RATE_STEPS = 3584, B_START = RATE_A * 4, WORDS = B_START + RATE_B * 2 };
_Static_assert((int)RATE_STEPS <= (int)RATE_STEPS_MAX, "the sums would leave their exact range");

/* Of two words that each hold two bf16 integers. */
static int dot_of_pairs(uint32_t a, uint32_t b) {
  return (int)float_of_bits(a << 16) * (int)float_of_bits(b << 16) +
         (int)float_of_bits(a & 0xffff0000) * (int)float_of_bits(b & 0xffff0000);
}

/* One warp, in the layout of kernels/sm/matrix/matrix.h. */
static void replay_warp(const struct screen_args *args, uint32_t first, uint64_t *digests) {
  uint32_t words[SCREEN_LANES][WORDS];
  for (unsigned lane = 0; lane < SCREEN_LANES; lane++) {
    uint64_t state = derive_seed(args->seed, first + lane);
    tensor_words(tensor_rate_mask(), &state, words[lane], WORDS);
  }
  for (unsigned lane = 0; lane < SCREEN_LANES; lane++) {
    digests[lane] = 0;
    for (unsigned i = 0; i < WORDS; i++) {
      digests[lane] = fold(digests[lane], words[lane][i]);
    }
    for (unsigned i = 0; i < RATE_A * RATE_B * 4; i++) {
      const unsigned a = i / 4 / RATE_B * 4 + i / 2 % 2;
      const unsigned b = B_START + i / 4 % RATE_B * 2;
      const unsigned column = lane % 4 * 2 + i % 2;
      int sum = 0;
      for (unsigned word = 0; word < 8; word++) {
        sum += dot_of_pairs(words[lane / 4 * 4 + word % 4][a + word / 4 * 2],
                            words[column * 4 + word % 4][b + word / 4]);
      }
      digests[lane] =
          fold(digests[lane], bits_of_float((float)(RATE_START + (int)args->steps * sum)));
    }
  }
}

void rates_plan_tensor(struct run *run) {
  const uint32_t usual = RATE_STEPS / screen_matrix_divisor(run->device);
  struct screen *screen = screen_plan(run, TIMED, screen_rate_steps(run, usual, RATE_UNROLL));
  const double products =
      (double)SCREEN_THREADS / SCREEN_LANES * screen->args.steps * RATE_A * RATE_B;
  screen->operations = products * 2 * 16 * 8 * 16;
  uint64_t digests[SCREEN_THREADS];
  for (uint32_t first = 0; first < SCREEN_THREADS; first += SCREEN_LANES) {
    replay_warp(&screen->args, first, digests + first);
  }
  screen_answer(screen, screen_digest(digests, SCREEN_THREADS));
}
