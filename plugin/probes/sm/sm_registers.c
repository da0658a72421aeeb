/* sm_registers: the register file, and the memories that lie closest to it. */
#include "kernels/sm/movement/registers.h"
#include "probes/probes.h"
#include "probes/sm/frame/screen.h"
#include "probes/sm/movement/scatter.h"

enum { ROUND_STEPS = 128, UNIFORM_STEPS = 512 };

/* Brings what one lane holds up to date, and digests it. */
static uint32_t digest_lane(uint32_t digest, const uint32_t *first, struct file_step so_far) {
  for (uint32_t i = 0; i < FILE_WORDS; i++) {
    digest = file_digest(digest, first[i] * so_far.factor + so_far.offset);
  }
  return mix32(digest);
}

static void plan_file(struct run *run) {
  const uint32_t steps = screen_steps(run, ROUND_STEPS, 2);
  struct screen *screen = screen_plan(run, UNTIMED, steps);
  screen->threads = FILE_THREADS;
  uint32_t(*first)[FILE_WORDS] = run_allocate(run, SCREEN_LANES * sizeof *first);
  for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
    const struct cargo cargo = cargo_of(run->seed, 0, lane);
    for (uint32_t i = 0; i < FILE_WORDS; i++) {
      first[lane][i] = cargo_word(cargo, i);
    }
  }
  uint32_t digests[SCREEN_LANES] = {0};
  struct file_step so_far = {1, 0};
  for (uint32_t number = 0; number < FILE_ROUNDS * steps; number++) {
    const struct file_step step = file_step_of(run->seed, number);
    so_far =
        (struct file_step){so_far.factor * step.factor, so_far.offset * step.factor + step.offset};
    for (uint32_t lane = 0; file_is_digested(steps - number % steps) && lane < SCREEN_LANES;
         lane++) {
      digests[lane] = digest_lane(digests[lane], first[lane], so_far);
    }
  }
  uint64_t sum = 0;
  for (uint32_t thread = 0; thread < FILE_THREADS; thread++) {
    sum += screen_term(digests[thread % SCREEN_LANES], thread);
  }
  screen_answer(screen, sum);
}

/* A lane's digest is linear in the lane's number, with which it starts. */
static void plan_uniform(struct run *run) {
  struct screen *screen = screen_plan(run, UNTIMED, screen_steps(run, UNIFORM_STEPS, 1));
  screen->memory = run_scratch(run, PREFETCH_BYTES);
  uint64_t state = run->seed;
  uint32_t of_lane_0 = 0;
  uint32_t per_lane = 1;
  for (uint32_t number = 0; number < screen->args.steps; number++) {
    const uint32_t x = (uint32_t)state;
    state =
        uniform_step(state, number, __builtin_bswap32(x), x ? 31U - __builtin_clz(x) : UINT32_MAX);
    of_lane_0 = of_lane_0 * 5 + (uint32_t)state;
    per_lane *= 5;
  }
  uint64_t digests[SCREEN_LANES];
  for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
    digests[lane] = state + (of_lane_0 + lane * per_lane);
  }
  screen_answer(screen, screen_digest(digests, SCREEN_LANES));
}

static uint32_t constant_word(const struct manifest *manifest, uint32_t lane, uint32_t number) {
  const uint32_t offset = constant_offset(manifest->tile, lane, number);
  const uint32_t rest = CONSTANT_WORD(offset / 4) >> 8 * (offset % 4);
  return rest & UINT32_MAX >> (32 - (8 << number % 3));
}

/* clang-format off */
DEFINE_PROBE(sm_registers,
  {"file", "sm_registers_file", SCREEN(plan_file), .seen_on = 90},
  {"uniform", "sm_registers_uniform", SCREEN(plan_uniform), .since = 90, .seen_on = 90},
  {"l1", "sm_registers_l1", ROUTE(cargo_plan_stock, "ld.global.ca.u32", cargo_stock_word, 436, 4)},
  {"l1_read_only", "sm_registers_l1_read_only",
   ROUTE(cargo_plan_stock, "ld.global.nc.v4.u32", cargo_stock_word, 436, 16)},
  {"local_4", "sm_registers_local_4",
   ROUTE(cargo_plan, "st.local.u32, ld.local.u32", scatter_local_word, 108, 4)},
  {"local_8", "sm_registers_local_8",
   ROUTE(cargo_plan, "st.local.v2.u32, ld.local.v2.u32", scatter_local_word, 108, 8)},
  {"constant", "sm_registers_constant", ROUTE(cargo_plan, "ld.const", constant_word, 28)});
/* clang-format on */
