/* How often a sound card raises an alarm.
 *
 *   alarms full|light RUNS SEED [PROBE]
 *
 * It runs whole exams, of all probes or of one probe or group, each on a fresh seed, until RUNS
 * variants have run. They are queued as a worker queues them, so a job on the card preempts them in
 * mid-launch. Several of these on different seeds can share a card. */
#include <stdlib.h>
#include <string.h>

#include "kernels/mix.h"
#include "tests/gpu/rig.h"
#include "worker/runner/runner.h"

struct tally {
  unsigned long runs[PROBE_COUNT];
  unsigned long total;
  unsigned long alarms;
  unsigned long partial; /* passes of the group sm that left an SM out */
  unsigned sms;
};

static void count(void *context, struct result *result) {
  struct tally *tally = context;
  if (result->outcome == OUTCOME_UNSUPPORTED) {
    return;
  }
  tally->runs[result->probe]++;
  tally->total++;
  tally->partial += probe_catalog[result->probe].group == GROUP_SM &&
                    result->outcome == OUTCOME_PASS && sm_set_count(&result->seen_sms) < tally->sms;
  if (result->outcome != OUTCOME_PASS && ++tally->alarms <= 20) {
    printf("%s: %s, %s, seed %llu, %s%s: expected %s, got %s; %s %s\n",
           outcome_names[result->outcome], probe_catalog[result->probe].name, result->variant,
           (unsigned long long)result->seed, result->text, result->case_name, result->expected,
           result->got, result->instruction, result->question.operands);
  }
}

int main(int argc, char **argv) {
  static struct rig rig;
  const probe_set chosen = argc == 5 ? probe_select(argv[4]) : ALL_PROBES;
  if (argc < 4 || argc > 5 || !chosen) {
    fputs("usage: alarms full|light RUNS SEED [PROBE]\n", stderr);
    return EXIT_FAILURE;
  }
  const bool light = strcmp(argv[1], "light") == 0;
  const unsigned long wanted = strtoul(argv[2], NULL, 10);
  uint64_t random = mix64(strtoull(argv[3], NULL, 10));
  if (!rig_open(&rig, 2048 * MEBIBYTE)) {
    fprintf(stderr, "this benchmark needs a GPU: %s\n", rig.problem.text);
    return EXIT_FAILURE;
  }
  struct tally tally = {.sms = rig.device.sms};
  struct runner runner = {LIGHT_WINDOW, .listener = {&tally, .on_result = count}};
  struct run *runs = calloc(probes_variant_count(), sizeof *runs);
  bool going = runs != NULL;
  while (going && tally.total < wanted) {
    const struct run_options options = rig_options(&rig, next_random(&random) >> 24, light);
    const size_t started = probes_start(runs, &rig.device, chosen, "", &options);
    going = runner_run(&runner, runs, started) && tally.total > 0;
    for (size_t i = 0; i < started; i++) {
      run_free(&runs[i]);
    }
  }
  free(runs);
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    if (tally.runs[probe]) {
      printf("%s %lu; ", probe_catalog[probe].name, tally.runs[probe]);
    }
  }
  printf("\n%s, %s: %lu alarms in %lu runs; %lu left an SM out %s\n", rig.gpu.name, argv[1],
         tally.alarms, tally.total, tally.partial, runner.problem.text);
  device_leave(&rig.device);
  return going && tally.alarms == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
