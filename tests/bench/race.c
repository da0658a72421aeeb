/* Races the product's probes against CUB, cuBLAS and the runtime's own copies.
 *
 * The probe runs as it does in a cycle, and verifies every lap. Before each lap the peer runs once
 * on the same arrays. L2 is emptied before both, both are timed by device events, and each figure
 * is the median of the laps after the first. */
#include <stdlib.h>

#include "tests/bench/peers.h"
#include "tests/gpu/rig.h"
#include "worker/probes/bandwidth.h"
#include "worker/runner/tasks.h"

enum { LAPS = 102 };

struct race {
  enum probe_id probe;
  peer_function *peer;
  unsigned bytes_each; /* moved for one element */
  uint64_t count;
  const char *case_name;
  CUevent events[LAPS][2];
  unsigned lap;
};

static void run_peer(struct trial *trial, void *context) {
  struct race *race = context;
  const struct peer_input input = {trial->arrays[0], trial->arrays[1], trial->device->pinned,
                                   race->count};
  CUevent *events = race->events[race->lap++];
  TRIAL_CALL(trial, cuEventCreate, &events[0], CU_EVENT_DEFAULT);
  TRIAL_CALL(trial, cuEventCreate, &events[1], CU_EVENT_DEFAULT);
  if (probe_catalog[race->probe].bound == BOUND_LINK) {
    race->peer(&input); /* untimed, so that the timed copy follows a copy, as ours does */
  }
  bandwidth_evict(trial);
  TRIAL_CALL(trial, cuEventRecord, events[0], NULL);
  race->peer(&input);
  TRIAL_CALL(trial, cuEventRecord, events[1], NULL);
  if (race->probe == PROBE_mem_copy) {
    peer_poison_second(&input); /* or the peer's copy would pass for ours */
  }
  bandwidth_evict(trial);
}

static int by_value(const void *a, const void *b) {
  const float left = *(const float *)a;
  const float right = *(const float *)b;
  return (left > right) - (left < right);
}

static double median_seconds(const struct cuda_api *cuda, const CUevent *pairs) {
  float milliseconds[LAPS - 1];
  for (size_t lap = 1; lap < LAPS; lap++) {
    if (cuda->cuEventElapsedTime(&milliseconds[lap - 1], pairs[2 * lap], pairs[2 * lap + 1])) {
      fputs("cannot read an event\n", stderr);
      exit(EXIT_FAILURE);
    }
  }
  qsort(milliseconds, LAPS - 1, sizeof *milliseconds, by_value);
  return milliseconds[(LAPS - 1) / 2] * 1e-3;
}

static void run(struct rig *rig, struct race race, const char *peer_name) {
  struct trial_options options = rig_options(rig, race.count, false);
  options.laps = LAPS;
  options.sized = true;
  options.elements = race.count;
  options.case_name = race.case_name;
  options.before_lap = run_peer;
  options.context = &race;
  const char *name = race.case_name ? race.case_name : probe_catalog[race.probe].name;
  const struct result result = rig_run(rig, race.probe, &options);
  if (result.outcome != OUTCOME_PASS) {
    fprintf(stderr, "%s: %s %s\n", name, outcome_names[result.outcome], result.text);
    exit(EXIT_FAILURE);
  }
  const double bytes = (double)race.count * race.bytes_each;
  const double ours = bytes / median_seconds(&rig->device.cuda, rig->device.events);
  const double theirs = bytes / median_seconds(&rig->device.cuda, race.events[0]);
  char share[VALUE_SIZE] = "";
  if (probe_catalog[race.probe].bound != BOUND_LINK) {
    snprintf(share, sizeof share, "%.1f%%", 100 * ours / rig->device.peak);
  }
  printf("%-40s %9.2f %7.1f %6s %7.1f %6.3f  %s\n", name, bytes / MEBIBYTE, ours / 1e9, share,
         theirs / 1e9, ours / theirs, peer_name);
}

static void run_sized(struct rig *rig, enum probe_id probe, peer_function *peer,
                      const char *peer_name, unsigned bytes_each, uint64_t bytes) {
  run(rig, (struct race){probe, peer, bytes_each, .count = bytes / bytes_each}, peer_name);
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
      run(rig,
          (struct race){PROBE_monoid, peer_for_monoid(name), each, 256 * MEBIBYTE / each,
                        .case_name = name},
          shapes[shape].bytes ? "CUB TransformReduce" : "CUB Reduce");
    }
  }
}

int main(void) {
  static struct rig rig;
  if (!rig_open(&rig, 4608 * MEBIBYTE)) {
    fprintf(stderr, "this benchmark needs a GPU: %s\n", rig.problem.text);
    return EXIT_FAILURE;
  }
  peers_start();
  printf("%s, driver %s, peak %.0f GB/s\n%-40s %9s %7s %6s %7s %6s\n", rig.gpu.name, rig.gpu.driver,
         rig.device.peak / 1e9, "probe", "MiB", "GB/s", "peak", "peer", "ratio");
  for (uint64_t mebibytes = 256; mebibytes <= 4096; mebibytes *= 4) {
    run_sized(&rig, PROBE_mem_read, peer_sum_words, "CUB Sum", 4, mebibytes * MEBIBYTE);
  }
  uint64_t sizes[SWEEP_SIZES];
  sweep_sizes(1, sizes);
  for (size_t i = 0; i < SWEEP_SIZES; i++) {
    run_sized(&rig, PROBE_sum_shuffle, peer_sum_floats, "CUB Sum", 4, 4 * sizes[i]);
  }
  run_sized(&rig, PROBE_dot, peer_dot, "cublasDdot", 16, 1024 * MEBIBYTE);
  run_sized(&rig, PROBE_mem_write, peer_memset, "cudaMemsetAsync", 4, 1024 * MEBIBYTE);
  run_sized(&rig, PROBE_mem_copy, peer_copy, "cudaMemcpyAsync", 8, 1024 * MEBIBYTE);
  run_sized(&rig, PROBE_mem_copy, peer_copy, "cudaMemcpyAsync", 8, 2048 * MEBIBYTE);
  run_sized(&rig, PROBE_h2d, peer_upload, "cudaMemcpyAsync", 4, PINNED_BYTES);
  run_sized(&rig, PROBE_d2h, peer_download, "cudaMemcpyAsync", 4, PINNED_BYTES);
  run_monoids(&rig);
  device_leave(&rig.device);
  return EXIT_SUCCESS;
}
