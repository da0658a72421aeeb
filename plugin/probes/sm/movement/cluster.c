#include "probes/sm/movement/cluster.h"

#include <string.h>

#include "kernels/sm/movement/cluster.h"
#include "probes/sm/frame/dense.h"
#include "probes/sm/frame/screen.h"
#include "probes/sm/movement/tensor_map.h"

/* In one launch at 2 GHz. */
enum { ROUND_TRIP_STEPS = 40, EXCHANGE_STEPS = 32 };

struct clusters {
  uint32_t steps;
  unsigned blocks;
  unsigned launches; /* each on the next seed */
  uint64_t digests[DENSE_FULL_LAUNCHES];
  struct buffer *reports;
  struct buffer *map; /* only in an exchange */
};

static uint64_t block_digest(uint64_t seed, uint32_t steps) {
  uint64_t digests[DENSE_GROUPS][SCREEN_LANES] = {0};
  for (uint32_t tile = 0; tile < steps * DENSE_GROUPS; tile++) {
    for (uint32_t lane = 0; lane < SCREEN_LANES; lane++) {
      uint64_t *digest = &digests[tile % DENSE_GROUPS][lane];
      *digest = cluster_digest(*digest, cargo_word(cargo_of(seed, tile, lane), 0), 0);
    }
  }
  uint64_t sum = 0;
  for (uint32_t thread = 0; thread < SCREEN_THREADS; thread++) {
    sum += screen_term(digests[thread / DENSE_LANES][thread % SCREEN_LANES], thread);
  }
  return sum;
}

static struct clusters *plan(struct run *run, uint32_t steps, unsigned launches) {
  struct clusters *clusters = RUN_STATE(run, struct clusters);
  clusters->steps = steps;
  clusters->blocks = blocks_for(run->device->sms, CLUSTER_BLOCKS) * CLUSTER_BLOCKS;
  clusters->launches = launches;
  clusters->reports = run_pinned(run, sizeof(struct sm_report) * clusters->blocks * launches);
  run->result.elements = (uint64_t)steps * launches;
  for (unsigned launch = 0; launch < launches; launch++) {
    clusters->digests[launch] = block_digest(run->seed + launch, steps);
  }
  return clusters;
}

void cluster_plan_round_trips(struct run *run) {
  plan(run, screen_scale(run->device, ROUND_TRIP_STEPS),
       run->options.light ? 1 : DENSE_FULL_LAUNCHES);
}

void cluster_plan_exchange(struct run *run) {
  struct clusters *clusters = plan(run, screen_steps(run, EXCHANGE_STEPS, 1), 1);
  const struct tensor tensor = {2, CU_TENSOR_MAP_DATA_TYPE_UINT32,
                                .box_rows = PARCEL_BYTES / BOX_ROW_BYTES};
  const struct buffer *parcels = tensor_plan(run, tensor, clusters->blocks);
  clusters->map = run_input(run, TENSOR_MAP_BYTES + sizeof parcels->device);
  tensor_encode(run, tensor, parcels, clusters->map->host);
  memcpy((char *)clusters->map->host + TENSOR_MAP_BYTES, &parcels->device, sizeof parcels->device);
}

void cluster_enqueue(struct run *run) {
  const struct clusters *clusters = run->state;
  const struct launch shape = {run->variant->kernel, clusters->blocks, .threads = SCREEN_THREADS,
                               .shared_bytes = run->device->shared_bytes};
  for (unsigned launch = 0; launch < clusters->launches; launch++) {
    const struct screen_args args = {
        .seed = run->seed + launch,
        .reports = clusters->reports->device + sizeof(struct sm_report) * clusters->blocks * launch,
        .memory = clusters->map ? clusters->map->device : 0,
        .steps = clusters->steps};
    run_launch(run, shape, &args);
  }
}

void cluster_check(struct run *run) {
  const struct clusters *clusters = run->state;
  const struct sm_report *reports = clusters->reports->host;
  for (size_t launch = 0; launch < clusters->launches; launch++) {
    reports_judge(run, reports + launch * clusters->blocks, clusters->blocks,
                  &clusters->digests[launch]);
  }
  if (clusters->map) { /* the SM that got a wrong word need not be the one that spoiled it */
    memset(&run->result.bad_sms, 0, sizeof run->result.bad_sms);
  }
}
