/* mem_write, with the soak's pass over all memory, and mem_copy. */
#include "probes/memory/bandwidth.h"
#include "probes/memory/seeded_array.h"
#include "probes/probes.h"

/* Sets the data of a pass over all memory apart from that of any lap. */
enum { FIRST_CHUNK_PURPOSE = 128 };

/* Arrays that are written and read back: one for each lap, or for each chunk of all memory. */
struct writing {
  const struct seeded_array **arrays;
  uint64_t count;
  struct buffer *reports;
  struct bandwidth bandwidth;
};

static struct writing *plan_writing(struct run *run, uint64_t arrays) {
  struct writing *writing = RUN_STATE(run, struct writing);
  writing->arrays = run_allocate(run, arrays * sizeof(void *));
  writing->count = arrays;
  writing->reports = seeded_reports(run, arrays);
  return writing;
}

static void judge_writing(struct run *run) {
  const struct writing *writing = run->state;
  for (uint64_t i = 0; i < writing->count; i++) {
    const uint64_t offset = writing->arrays[i]->array.data - writing->arrays[0]->array.data;
    seeded_judge(run, writing->arrays[i], writing->reports, i, offset);
  }
}

/* Each lap writes other words, so the last lap's are the poison for the next. */
static void plan_write(struct run *run) {
  const uint64_t count = run_elements(run, bandwidth_bytes(run) / 4);
  const CUdeviceptr data = run_scratch(run, 4 * count)->device;
  struct writing *writing = plan_writing(run, run->laps);
  for (unsigned lap = 0; lap < run->laps; lap++) {
    writing->arrays[lap] = seeded_at(run, data, count, 32, lap);
  }
  writing->bandwidth = bandwidth_plan(run, 4 * count);
}

static void enqueue_write(struct run *run) {
  const struct writing *writing = run->state;
  const CUdeviceptr data = writing->arrays[0]->array.data;
  run_poison(run, data, writing->bandwidth.bytes);
  for (unsigned lap = 0; lap < run->laps; lap++) {
    bandwidth_start_lap(run, writing->bandwidth);
    seeded_fill(run, writing->arrays[lap], "fill_words");
    run_stop_clock(run);
    seeded_read_back(run, writing->arrays[lap], data, writing->reports, lap);
  }
}

static void check_write(struct run *run) {
  judge_writing(run);
  bandwidth_report(run, ((const struct writing *)run->state)->bandwidth);
}

/* In chunks that keep each launch short. */
static void plan_all_memory(struct run *run) {
  const uint64_t chunk = run->options.bytes / 4;
  const uint64_t count = run_elements(run, run->options.buffer / 4);
  const CUdeviceptr data = run_scratch(run, 4 * count)->device;
  struct writing *writing = plan_writing(run, count ? blocks_for(count, chunk) : 1);
  for (uint64_t i = 0; i < writing->count; i++) {
    writing->arrays[i] = seeded_at(run, data + 4 * i * chunk, at_most(count - i * chunk, chunk), 32,
                                   FIRST_CHUNK_PURPOSE + i);
  }
}

/* Everything is written before anything is read, so a write that lands elsewhere shows. */
static void enqueue_all_memory(struct run *run) {
  const struct writing *writing = run->state;
  for (uint64_t i = 0; i < writing->count; i++) {
    seeded_fill(run, writing->arrays[i], "fill_words");
  }
  for (uint64_t i = 0; i < writing->count; i++) {
    seeded_read_back(run, writing->arrays[i], writing->arrays[i]->array.data, writing->reports, i);
  }
}

DEFINE_PROBE(mem_write,
             {"mem_write", "fill_words", plan_write, enqueue_write, .check = check_write},
             {"all_memory", "fill_words", plan_all_memory, enqueue_all_memory, judge_writing,
              .on_request = true});

struct copying {
  const struct seeded_array *words;
  struct copy_args args;
  struct buffer *reports;
  struct bandwidth bandwidth;
};

static void plan_copy(struct run *run) {
  struct copying *copying = RUN_STATE(run, struct copying);
  const uint64_t count = run_elements(run, bandwidth_bytes(run) / 8);
  copying->words = seeded_words(run, count);
  copying->args =
      (struct copy_args){copying->words->array.data, run_scratch(run, 4 * count)->device, count};
  copying->reports = seeded_reports(run, run->laps);
  copying->bandwidth = bandwidth_plan(run, 8 * count);
}

static void enqueue_copy(struct run *run) {
  const struct copying *copying = run->state;
  const struct copy_args *args = &copying->args;
  const struct launch copy = {"copy_words", blocks_for(args->count, COPY_TILE),
                              .threads = COPY_THREADS};
  seeded_fill(run, copying->words, "fill_words");
  for (unsigned lap = 0; lap < run->laps; lap++) {
    run_poison(run, args->to, 4 * args->count);
    bandwidth_start_lap(run, copying->bandwidth);
    run_launch(run, copy, args);
    run_stop_clock(run);
    seeded_read_back(run, copying->words, args->to, copying->reports, lap);
  }
}

static void check_copy(struct run *run) {
  const struct copying *copying = run->state;
  for (unsigned lap = 0; lap < run->laps; lap++) {
    seeded_judge(run, copying->words, copying->reports, lap, 0);
  }
  bandwidth_report(run, copying->bandwidth);
}

DEFINE_PROBE(mem_copy, {"mem_copy", "copy_words", plan_copy, enqueue_copy, .check = check_copy});
