/* peer: seeded words go from a sender's memory to a receiver's, which checks them where they lie.
 *
 * The run's device is the receiver. With no sender in its options the card is its own. The data
 * crosses the link once, so a mismatch belongs to one direction. */
#include "protocol/peer.h"
#include "kernels/peer/reduction.h"
#include "probes/memory/seeded_array.h"
#include "probes/probes.h"

/* A shorter transfer measures latency, and is no ground for calling a link slow. */
#define TIMED_SECONDS_MIN 100e-6

struct crossing {
  struct device *sender;
  struct device *receiver;
  uint64_t count;
  CUdeviceptr source;                /* in the sender's memory */
  CUdeviceptr target;                /* in the receiver's */
  const struct seeded_array **words; /* that each lap sends */
  const struct seeded_array *own;    /* the receiver's part of a reduction */
  struct buffer *reports;
};

static struct crossing *plan_crossing(struct run *run) {
  struct crossing *crossing = RUN_STATE(run, struct crossing);
  crossing->receiver = run->device;
  crossing->sender = run->options.sender ? run->options.sender : run->device;
  crossing->count = run_elements(run, at_most(run->options.bytes / 2, PEER_BYTES_MAX) / 4);
  /* The two arenas have one size, and each card leaves the other's part unused. */
  const uint64_t bytes = 4 * crossing->count;
  crossing->source = run_scratch(run, bytes)->device - run->device->arena + crossing->sender->arena;
  crossing->target = run_scratch(run, bytes)->device;
  crossing->words = run_allocate(run, run->laps * sizeof(void *));
  for (unsigned lap = 0; lap < run->laps; lap++) {
    crossing->words[lap] = seeded_at(run, crossing->source, crossing->count, 32, lap);
  }
  return crossing;
}

static void report_rate(struct run *run, uint64_t count) {
  struct result *result = &run->result;
  result->bytes_per_second = 4.0 * (double)count / run_fastest_lap(run);
  const bool long_enough =
      4 * count >= PEER_BYTES_MAX || result->launch_seconds >= TIMED_SECONDS_MIN;
  result->speed = run->options.sender && long_enough ? result->bytes_per_second : 0;
}

static void plan_transfer(struct run *run) {
  struct crossing *crossing = plan_crossing(run);
  crossing->reports = seeded_reports(run, run->laps);
}

static void move_by_kernel(struct run *run, const struct crossing *crossing) {
  const uint64_t blocks = blocks_for(crossing->count, COPY_TILE);
  run_launch(run, (struct launch){"copy_words", blocks, .threads = COPY_THREADS},
             &(struct copy_args){crossing->source, crossing->target, crossing->count});
}

static void move_by_engine(struct run *run, const struct crossing *crossing) {
  (void)RUN_CALL(run, cuMemcpyPeerAsync, crossing->target, crossing->receiver->context,
                 crossing->source, crossing->sender->context, 4 * crossing->count, NULL);
}

struct mover {
  void (*move)(struct run *run, const struct crossing *crossing);
  bool on_receiver;
};

static void enqueue_transfer(struct run *run) {
  const struct crossing *crossing = run->state;
  const struct mover *mover = run->variant->detail;
  for (unsigned lap = 0; lap < run->laps; lap++) {
    run_poison(run, crossing->target, 4 * crossing->count);
    run_hand_over(run, crossing->sender);
    seeded_fill(run, crossing->words[lap], "fill_words");
    run_hand_over(run, mover->on_receiver ? crossing->receiver : crossing->sender);
    run_start_clock(run);
    mover->move(run, crossing);
    run_stop_clock(run);
    run_hand_over(run, crossing->receiver);
    seeded_read_back(run, crossing->words[lap], crossing->target, crossing->reports, lap);
  }
}

static void check_transfer(struct run *run) {
  const struct crossing *crossing = run->state;
  for (unsigned lap = 0; lap < run->laps; lap++) {
    seeded_judge(run, crossing->words[lap], crossing->reports, lap, 0);
  }
  report_rate(run, crossing->count);
}

static void plan_reduction(struct run *run) {
  struct crossing *crossing = plan_crossing(run);
  crossing->own = seeded_at(run, crossing->target, crossing->count, 32, UINT32_MAX);
  crossing->reports = run_zeroed(run, run->laps * sizeof(uint64_t));
}

static void enqueue_reduction(struct run *run) {
  const struct crossing *crossing = run->state;
  const struct launch launch = {"peer_reduce", blocks_for(crossing->count, PEER_TILE),
                                .threads = PEER_THREADS};
  seeded_fill(run, crossing->own, "fill_words");
  for (unsigned lap = 0; lap < run->laps; lap++) {
    run_hand_over(run, crossing->sender);
    seeded_fill(run, crossing->words[lap], "fill_words");
    run_hand_over(run, crossing->receiver);
    run_start_clock(run);
    run_launch(run, launch,
               &(struct peer_reduce_args){crossing->target, crossing->source, crossing->count,
                                          crossing->reports->device + lap * sizeof(uint64_t)});
    run_stop_clock(run);
  }
}

static void check_reduction(struct run *run) {
  const struct crossing *crossing = run->state;
  const uint64_t *totals = crossing->reports->host;
  const uint64_t own = seeded_sum(crossing->own, 0, crossing->count);
  for (unsigned lap = 0; lap < run->laps; lap++) {
    run_expect(run, DECIMAL, own + seeded_sum(crossing->words[lap], 0, crossing->count),
               totals[lap], "sum of both cards' words");
  }
  report_rate(run, crossing->count);
}

static const struct mover writer = {move_by_kernel, .on_receiver = false};
static const struct mover reader = {move_by_kernel, .on_receiver = true};
static const struct mover engine = {move_by_engine, .on_receiver = false};

/* The rows are those of protocol/peer.h. A pair's baselines have one revision, the highest here. */
DEFINE_PROBE(
    peer,
    {"write", "copy_words", plan_transfer, enqueue_transfer, check_transfer, .detail = &writer},
    {"read", "copy_words", plan_transfer, enqueue_transfer, check_transfer, .detail = &reader},
    {"copy", "check_words", plan_transfer, enqueue_transfer, check_transfer, .detail = &engine},
    {"reduce", "peer_reduce", plan_reduction, enqueue_reduction, .check = check_reduction});
