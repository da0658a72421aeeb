/* Races the product's probes against CUB, cuBLAS and the runtime's own copies.
 *
 * The probe runs as it does in a cycle, and verifies every lap. This program stands between it and
 * the driver. Around each of its timed calls it runs every form of the peer on the same input, in
 * an order that rotates from lap to lap, and checks their answers. L2 is emptied before each
 * runner, all are timed by the same kind of events, and each figure is the median of the laps after
 * the first. The ratio is to the fastest form.
 *
 * With the argument "peer" it races only the probe of that name, with the card as its own partner,
 * and fails if a variant is under PEER_RATIO_MIN. */
#include <stdlib.h>
#include <string.h>

#include "kernels/memory/memory.h"
#include "kernels/reductions/monoid.h"
#include "kernels/reductions/sums.h"
#include "protocol/peer.h"
#include "tests/bench/peers.h"
#include "tests/gpu/rig.h"
#include "tests/gpu/watch.h"
#include "worker/tasks.h"

enum { LAPS = 61, OURS = PEERS_MAX };

#define PEER_RATIO_MIN 0.95

struct race {
  enum probe_id probe;
  unsigned bytes_each; /* moved for one element */
  uint64_t count;
  const char *case_name;
  const struct variant *variant; /* NULL for the probe's first, or the case's */

  CUdeviceptr arena;
  struct peer peers[PEERS_MAX];
  unsigned peer_count;
  struct peer_input input;
  unsigned lap;
  CUevent events[2];
  float milliseconds[PEERS_MAX + 1][LAPS];
};

static void must(bool holds, const char *what) {
  if (!holds) {
    fprintf(stderr, "%s\n", what);
    exit(EXIT_FAILURE);
  }
}

/* Finds the peer's input, if this is the call that the probe times. */
static bool is_timed(const struct race *race, struct call call, struct peer_input *input) {
  const bool kernel = call.args != NULL;
  *input = (struct peer_input){race->arena, .count = race->count};
  if (kernel && strcmp(call.name, "read_words") == 0) {
    const struct read_args *args = call.args;
    input->our_total = args->total;
    return race->probe == PROBE_mem_read && args->words == race->arena;
  }
  if (kernel && strcmp(call.name, "sum_shuffle") == 0) {
    input->our_total = ((const struct shuffle_args *)call.args)->total;
    return true;
  }
  if (kernel && strcmp(call.name, "dot") == 0) {
    const struct dot_args *args = call.args;
    *input = (struct peer_input){args->a, args->b, args->count, args->total};
    return args->a == race->arena;
  }
  if (kernel && strncmp(call.name, "monoid", strlen("monoid")) == 0) {
    const struct monoid_args *args = call.args;
    *input = (struct peer_input){args->values, args->marks, args->count, args->total};
    return true;
  }
  if (kernel && race->probe == PROBE_peer) {
    return strcmp(call.name, "copy_words") == 0 || strcmp(call.name, "peer_reduce") == 0;
  }
  if (call.pinned) {
    input->first = call.source;
    return true;
  }
  return (race->probe == PROBE_mem_write && strcmp(call.name, "fill_words") == 0) ||
         (race->probe == PROBE_mem_copy && strcmp(call.name, "copy_words") == 0);
}

/* The eviction also keeps the device busy while the host queues the runner behind it. A delay of
 * the host's then counts against nobody. */
static void start_runner(const struct race *race) {
  peers_evict();
  must(!watch_driver()->cuEventRecord(race->events[0], NULL), "cannot record an event");
}

static void stop_runner(struct race *race, unsigned runner) {
  const struct cuda_api *cuda = watch_driver();
  must(!cuda->cuEventRecord(race->events[1], NULL) && !cuda->cuEventSynchronize(race->events[1]) &&
           !cuda->cuEventElapsedTime(&race->milliseconds[runner][race->lap], race->events[0],
                                     race->events[1]),
       "cannot read an event");
}

/* Ours comes after this many peers. */
static unsigned our_turn(const struct race *race) {
  return race->lap % (race->peer_count + 1);
}

static void run_peers(struct race *race, unsigned first, unsigned end, bool ours_has_run) {
  for (unsigned peer = first; peer < end; peer++) {
    start_runner(race);
    race->peers[peer].run(&race->input);
    stop_runner(race, peer);
    /* Before ours has run in this lap, the total to compare with is that of the lap before. */
    struct peer_input checked = race->input;
    checked.our_total -= ours_has_run ? 0 : sizeof(uint64_t);
    must(race->peers[peer].is_right(&checked), "a peer's answer is wrong");
  }
}

static bool before(struct call call, void *context) {
  struct race *race = context;
  if (is_timed(race, call, &race->input)) {
    run_peers(race, 0, our_turn(race), false);
    start_runner(race);
  }
  return true;
}

static void after(struct call call, void *context) {
  struct race *race = context;
  if (is_timed(race, call, &race->input)) {
    stop_runner(race, OURS);
    run_peers(race, our_turn(race), race->peer_count, true);
    race->lap++;
  }
}

static int by_value(const void *a, const void *b) {
  const float left = *(const float *)a;
  const float right = *(const float *)b;
  return (left > right) - (left < right);
}

static double median_rate(struct race *race, unsigned runner) {
  float *milliseconds = race->milliseconds[runner] + 1;
  qsort(milliseconds, LAPS - 1, sizeof *milliseconds, by_value);
  return (double)race->count * race->bytes_each / (milliseconds[(LAPS - 1) / 2] * 1e-3);
}

/* Returns the ratio. */
static double print_row(const struct rig *rig, struct race *race, const char *name) {
  const double ours = median_rate(race, OURS);
  unsigned best = 0;
  for (unsigned peer = 1; peer < race->peer_count; peer++) {
    best = median_rate(race, peer) > median_rate(race, best) ? peer : best;
  }
  char share[VALUE_SIZE] = "";
  if (probe_catalog[race->probe].bound != BOUND_LINK) {
    snprintf(share, sizeof share, "%.1f%%", 100 * ours / rig->device.peak);
  }
  const double theirs = median_rate(race, best);
  printf("%-40s %9.2f %7.1f %6s %7.1f %6.3f  %s", name,
         (double)race->count * race->bytes_each / MEBIBYTE, ours / 1e9, share, theirs / 1e9,
         ours / theirs, race->peers[best].name);
  for (unsigned peer = 0; peer < race->peer_count; peer++) {
    if (peer != best) {
      printf("; %.3f %s", ours / median_rate(race, peer), race->peers[peer].name);
    }
  }
  putchar('\n');
  return ours / theirs;
}

static double run(struct rig *rig, struct race race) {
  const char *name = race.case_name ? race.case_name : probe_catalog[race.probe].name;
  const struct variant *variant =
      race.case_name ? rig_monoid_case(name) : probes[race.probe]->variants;
  variant = race.variant ? race.variant : variant;
  struct run_options options = rig_options(rig, race.count, false);
  options.laps = LAPS;
  options.sized = true;
  options.elements = race.count;
  race.arena = rig->device.arena;
  race.peer_count = peers_for(race.probe == PROBE_peer ? "mem_copy" : name, race.peers);
  for (size_t i = 0; i < 2; i++) {
    must(!rig->device.cuda.cuEventCreate(&race.events[i], CU_EVENT_DEFAULT),
         "cannot make an event");
  }
  watch_start(&rig->device, (struct watch_hooks){before, after, &race});
  const struct result result = rig_run(rig, race.probe, variant, &options);
  watch_stop();
  must(result.outcome == OUTCOME_PASS && race.lap == LAPS, "the probe did not pass");
  char row[2 * CASE_SIZE];
  snprintf(row, sizeof row, "%s %s", name, race.variant ? variant->name : "");
  return print_row(rig, &race, row);
}

/* At the size of a cycle. The reduction reads two words where a copy reads one and writes one. */
static bool run_own_partner(struct rig *rig) {
  bool fast = true;
  for (size_t i = 0; i < probe_peer.count; i++) {
    const struct race race = {PROBE_peer, 8, PEER_BYTES_MAX / 4,
                              .variant = &probe_peer.variants[i]};
    fast &= run(rig, race) >= PEER_RATIO_MIN;
  }
  return fast;
}

static void run_sized(struct rig *rig, enum probe_id probe, unsigned bytes_each, uint64_t bytes) {
  run(rig, (struct race){probe, bytes_each, .count = bytes / bytes_each});
}

static void run_monoids(struct rig *rig) {
  static const struct {
    const char *name;
    unsigned bytes;
  } types[] = {{"u8_u32", 1}, {"u32_u32", 4}, {"f32_f32", 4}, {"u64_u64", 8}, {"f64_f64", 8}};
  static const struct {
    const char *operation;
    const char *layout;
    unsigned bytes;
  } shapes[] = {
      {"plus", "full atomic", 0},
      {"max", "full swap", 0},
      {"plus", "bitmap atomic", 1},
      {"plus", "sparse_deleted atomic", 4},
      {"plus", "hypersparse_deleted atomic", 8},
  };
  for (size_t shape = 0; shape < sizeof shapes / sizeof *shapes; shape++) {
    for (size_t type = 0; type < sizeof types / sizeof *types; type++) {
      char name[CASE_SIZE];
      snprintf(name, sizeof name, "%s_%s %s", shapes[shape].operation, types[type].name,
               shapes[shape].layout);
      const unsigned each = types[type].bytes + shapes[shape].bytes;
      const uint64_t whole_vectors = 256 * MEBIBYTE / each / 16 * 16;
      run(rig, (struct race){PROBE_monoid, each, whole_vectors, .case_name = name});
    }
  }
}

int main(int argc, char **argv) {
  static struct rig rig;
  if (!rig_open(&rig, 4608 * MEBIBYTE)) {
    fprintf(stderr, "this benchmark needs a GPU: %s\n", rig.problem.text);
    return EXIT_FAILURE;
  }
  peers_start();
  printf("%s, driver %s, peak %.0f GB/s\n%-40s %9s %7s %6s %7s %6s\n", rig.gpu.name, rig.gpu.driver,
         rig.device.peak / 1e9, "probe", "MiB", "GB/s", "peak", "peer", "ratio");
  if (argc > 1 && strcmp(argv[1], "peer") == 0) {
    const bool fast = run_own_partner(&rig);
    device_leave(&rig.device);
    must(fast, "a variant is too far behind cudaMemcpyAsync");
    return EXIT_SUCCESS;
  }
  for (uint64_t mebibytes = 256; mebibytes <= 4096; mebibytes *= 4) {
    run_sized(&rig, PROBE_mem_read, 4, mebibytes * MEBIBYTE);
  }
  uint64_t sizes[SWEEP_SIZES];
  sweep_sizes(1, sizes);
  for (size_t i = 0; i < SWEEP_SIZES; i++) {
    run_sized(&rig, PROBE_sum_shuffle, 4, 4 * sizes[i]);
  }
  run_sized(&rig, PROBE_dot, 16, 1024 * MEBIBYTE);
  run_sized(&rig, PROBE_mem_write, 4, 1024 * MEBIBYTE);
  run_sized(&rig, PROBE_mem_copy, 8, 1024 * MEBIBYTE);
  run_sized(&rig, PROBE_mem_copy, 8, 2048 * MEBIBYTE);
  run_sized(&rig, PROBE_h2d, 4, 16 * MEBIBYTE);
  run_sized(&rig, PROBE_d2h, 4, 16 * MEBIBYTE);
  run_monoids(&rig);
  device_leave(&rig.device);
  return EXIT_SUCCESS;
}
