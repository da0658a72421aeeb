/* The GPU time of a default and of a light cycle: device events around every launch, transfer and
 * memset. The events also catch some of the host's delays, so the figures err on the high side. */
#include <stdlib.h>

#include "tests/gpu/rig.h"
#include "tests/gpu/watch.h"

enum { CALLS_MAX = 1024 };

struct timeline {
  CUevent events[2 * CALLS_MAX];
  size_t count;
};

static void must(CUresult result) {
  if (result != CUDA_SUCCESS) {
    fprintf(stderr, "an event failed with status %d\n", (int)result);
    exit(EXIT_FAILURE);
  }
}

static void mark(struct call call, void *context) {
  (void)call;
  struct timeline *timeline = context;
  must(watch_driver()->cuEventRecord(timeline->events[timeline->count++], NULL));
}

static bool mark_first(struct call call, void *context) {
  mark(call, context);
  return true;
}

static void measure(struct rig *rig, struct timeline *timeline, bool light) {
  const struct trial_options options = rig_options(rig, 1, light);
  double total = 0;
  float longest = 0;
  size_t calls = 0;
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    rig_run(rig, probe, &options); /* loads the kernels, which is the host's time */
    timeline->count = 0;
    watch_start(&rig->device, (struct watcher){mark_first, mark, timeline});
    rig_run(rig, probe, &options);
    watch_stop();
    for (size_t i = 0; i < timeline->count; i += 2, calls++) {
      float milliseconds = 0;
      must(rig->device.cuda.cuEventElapsedTime(&milliseconds, timeline->events[i],
                                               timeline->events[i + 1]));
      total += milliseconds;
      longest = milliseconds > longest ? milliseconds : longest;
    }
  }
  printf("%s cycle: %.1f ms of GPU time in %zu calls, the longest %.2f ms\n",
         light ? "light" : "default", total, calls, longest);
}

int main(void) {
  static struct rig rig;
  static struct timeline timeline;
  if (!rig_open(&rig, 1024 * MEBIBYTE + SPARE_BYTES)) {
    fprintf(stderr, "this benchmark needs a GPU: %s\n", rig.problem.text);
    return EXIT_FAILURE;
  }
  for (size_t i = 0; i < sizeof timeline.events / sizeof(CUevent); i++) {
    must(rig.device.cuda.cuEventCreate(&timeline.events[i], CU_EVENT_DEFAULT));
  }
  measure(&rig, &timeline, false);
  measure(&rig, &timeline, true);
  device_leave(&rig.device);
  return EXIT_SUCCESS;
}
