/* monoid. The host makes a few tiles and knows each one's answer; the device repeats them to any
 * length. Their number is odd, so a tile read from a power of two away is a different tile. */
#include "kernels/memory/memory.h"
#include "probes/memory/bandwidth.h"
#include "probes/probes.h"
#include "probes/reductions/monoid_data.h"

enum {
  PALETTE = 5,
  TILES_PER_SM = 2,
  TILES_MAX = 400, /* 25 MiB at most, which even the smallest arena holds */
  CASES = 6,
  CASE_STRIDE = 503, /* shares no factor with the number of cases, and changes all three choices */
  VALUES = 0,
  MARKS = 1,
};

/* One case: `whole` tiles that repeat the palette, and then a ragged one. */
struct reduction {
  struct monoid_case chosen;
  uint64_t count;
  uint64_t whole;
  uint64_t tiles;
  uint64_t tile_bytes[2];
  struct buffer *palettes[2]; /* each with the ragged tile last */
  struct monoid_tile answers[PALETTE + 1];
  struct buffer *reports; /* of each tile in each lap */
  struct buffer *totals;
};

struct reductions {
  struct reduction cases[CASES];
  unsigned count;
  struct buffer *arrays; /* the cases use it in turn */
};

static uint64_t array_bytes(const struct reduction *reduction, unsigned which) {
  return (reduction->whole + 1) * reduction->tile_bytes[which];
}

static void plan_case(struct run *run, struct reduction *reduction, uint64_t seed) {
  const struct monoid_case *chosen = &reduction->chosen;
  const uint64_t entries = monoid_tile_entries(chosen);
  const uint64_t usual_tiles = at_most((uint64_t)run->device->sms * TILES_PER_SM, TILES_MAX);
  const uint64_t count = reduction->count =
      run_elements(run, usual_tiles * entries + seed % entries);
  reduction->whole = count / entries;
  reduction->tiles = count ? blocks_for(count, entries) : 1;
  reduction->tile_bytes[VALUES] = entries * chosen->monoid->input.bytes;
  reduction->tile_bytes[MARKS] = entries * chosen->layout->mark_bytes;
  for (unsigned which = VALUES; which <= MARKS; which++) {
    reduction->palettes[which] = run_input(run, (PALETTE + 1) * reduction->tile_bytes[which]);
  }
  for (unsigned i = 0; i <= PALETTE; i++) {
    if (i < reduction->whole || i == PALETTE) {
      reduction->answers[i] = monoid_make_tile(
          chosen, seed, i, i < PALETTE ? entries : count % entries,
          (uint8_t *)reduction->palettes[VALUES]->host + i * reduction->tile_bytes[VALUES],
          (uint8_t *)reduction->palettes[MARKS]->host + i * reduction->tile_bytes[MARKS]);
    }
  }
  reduction->reports = run_output(run, run->laps * reduction->tiles * sizeof(struct monoid_tile));
  reduction->totals = bandwidth_totals(run);
  const uint64_t identity = monoid_identity(chosen->monoid);
  *(uint64_t *)reduction->totals->host =
      chosen->combine == COMBINE_PARTIALS ? UINT64_MAX : identity;
}

/* The cases differ from cycle to cycle, so their speeds would make no series. A variant whose
 * `detail` is a case's number runs that case alone. */
static void plan(struct run *run) {
  struct reductions *all = RUN_STATE(run, struct reductions);
  const unsigned *only = run->variant->detail;
  const unsigned wanted = only || run->options.light ? 1 : CASES;
  run->laps = run->options.laps ? run->options.laps : 1;
  uint64_t bytes = 0;
  uint64_t number = only ? *only : run->seed % monoid_case_limit;
  for (; all->count < wanted; number = (number + CASE_STRIDE) % monoid_case_limit) {
    struct reduction *reduction = &all->cases[all->count];
    if (monoid_case((unsigned)number, &reduction->chosen)) {
      plan_case(run, reduction, derive_seed(run->seed, number));
      const uint64_t needed = array_bytes(reduction, VALUES) + array_bytes(reduction, MARKS);
      bytes = needed > bytes ? needed : bytes;
      all->count++;
    }
  }
  all->arrays = run_scratch(run, bytes);
}

static void copy(struct run *run, CUdeviceptr from, CUdeviceptr to, uint64_t bytes) {
  if (bytes > 0) {
    const struct launch launch = {"copy_words", blocks_for(bytes / 4, COPY_TILE),
                                  .threads = COPY_THREADS};
    run_launch(run, launch, &(struct copy_args){from, to, bytes / 4});
  }
}

/* Repeats the palette over the whole tiles, doubling what is there, and adds the ragged tile. */
static void spread(struct run *run, const struct reduction *reduction, unsigned which,
                   CUdeviceptr array) {
  const CUdeviceptr palette = reduction->palettes[which]->device;
  const uint64_t tile_bytes = reduction->tile_bytes[which];
  const uint64_t whole = reduction->whole;
  copy(run, palette, array, at_most(whole, PALETTE) * tile_bytes);
  for (uint64_t done = PALETTE; done < whole; done *= 2) {
    copy(run, array, array + done * tile_bytes, at_most(whole - done, done) * tile_bytes);
  }
  copy(run, palette + PALETTE * tile_bytes, array + whole * tile_bytes, tile_bytes);
}

static void launch_step(struct run *run, const struct monoid_case *chosen, const char *step,
                        uint64_t blocks, const struct monoid_args *args) {
  char kernel[CASE_SIZE];
  snprintf(kernel, sizeof kernel, "monoid_%s_%s", chosen->monoid->name, step);
  run_launch(run, (struct launch){kernel, blocks, .threads = MONOID_THREADS}, args);
}

static void enqueue_case(struct run *run, const struct reduction *reduction, CUdeviceptr arrays) {
  const struct monoid_case *chosen = &reduction->chosen;
  struct monoid_args args = {arrays, arrays + array_bytes(reduction, VALUES), reduction->count,
                             .combine = chosen->combine, .tile_count = reduction->tiles};
  spread(run, reduction, VALUES, args.values);
  spread(run, reduction, MARKS, args.marks);
  for (unsigned lap = 0; lap < run->laps; lap++) {
    args.tiles = reduction->reports->device + lap * reduction->tiles * sizeof(struct monoid_tile);
    args.total = reduction->totals->device + lap * sizeof(uint64_t);
    launch_step(run, chosen, chosen->layout->kernel, reduction->tiles, &args);
    if (chosen->combine == COMBINE_PARTIALS) {
      launch_step(run, chosen, "finish", 1, &args);
    }
  }
}

static void enqueue(struct run *run) {
  const struct reductions *all = run->state;
  for (unsigned i = 0; i < all->count; i++) {
    enqueue_case(run, &all->cases[i], all->arrays->device);
  }
}

static void check_lap(struct run *run, const struct reduction *reduction, unsigned lap) {
  const struct monoid *monoid = reduction->chosen.monoid;
  const char *name = reduction->chosen.name;
  const struct monoid_tile *got =
      (const struct monoid_tile *)reduction->reports->host + lap * reduction->tiles;
  uint64_t total = monoid_identity(monoid);
  for (uint64_t tile = 0; tile < reduction->tiles; tile++) {
    const struct monoid_tile answer =
        reduction->answers[tile < reduction->whole ? tile % PALETTE : PALETTE];
    run_expect(run, HEXADECIMAL, answer.value, got[tile].value, "%s", name);
    run_expect(run, HEXADECIMAL, answer.witness, got[tile].witness, "%s witness", name);
    total = monoid_apply(monoid, total, answer.value);
  }
  const uint64_t got_total = ((const uint64_t *)reduction->totals->host)[lap];
  run_expect(run, HEXADECIMAL, total, got_total & monoid_mask(monoid->result), "%s total", name);
}

static void check(struct run *run) {
  const struct reductions *all = run->state;
  for (unsigned i = 0; i < all->count; i++) {
    for (unsigned lap = 0; lap < run->laps; lap++) {
      check_lap(run, &all->cases[i], lap);
    }
  }
}

DEFINE_PROBE(monoid, {"monoid", "copy_words", plan, enqueue, .check = check});
