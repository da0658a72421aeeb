#include "worker/probes/screen.h"

#include <math.h>
#include <stdlib.h>

/* Healthy SMs agree within 1%. */
#define SLOW_FACTOR 1.1

enum { LIGHT_DIVISOR = 4 };

uint32_t screen_steps(const struct trial *trial, uint32_t usual, uint32_t unit) {
  const double share = fmin(1, trial->device->kilohertz / 2e6);
  const uint32_t steps = (uint32_t)(usual * share) / (trial->options->light ? LIGHT_DIVISOR : 1);
  return steps < unit ? unit : steps - steps % unit;
}

uint64_t screen_digest(const uint64_t *digests, unsigned period) {
  uint64_t sum = 0;
  for (uint32_t thread = 0; thread < SCREEN_THREADS; thread++) {
    sum += screen_term(digests[thread % period], thread);
  }
  return sum;
}

/* A block that asks for all the shared memory there is has an SM to itself. */
static void launch_phase(struct trial *trial, const struct phase *phase, CUdeviceptr reports) {
  const struct device *device = trial->device;
  struct screen_args args = phase->args;
  args.reports = reports;
  trial_launch(trial,
               (struct launch){phase->kernel, device->sms, .threads = SCREEN_THREADS,
                               .shared_bytes = device->shared_bytes},
               &args);
}

/* The most common digest; `majority` tells whether over half of the reports hold it. */
static uint64_t vote(const struct sm_report *reports, size_t count, bool *majority) {
  uint64_t winner = 0;
  size_t most = 0;
  for (size_t i = 0; i < count && 2 * most <= count; i++) {
    size_t votes = 0;
    for (size_t j = 0; j < count; j++) {
      votes += reports[j].digest == reports[i].digest;
    }
    if (votes > most) {
      most = votes;
      winner = reports[i].digest;
    }
  }
  *majority = 2 * most > count;
  return winner;
}

static void blame(struct result *result, uint32_t sm) {
  if (sm < SM_ID_LIMIT) {
    sm_set_add(&result->bad_sms, sm);
  }
}

static bool judge(struct trial *trial, struct phase *phase, const struct sm_report *reports,
                  size_t count, struct sm_set *seen) {
  bool trusted = true; /* without a majority the phase is wrong, but no SM can be named */
  if (!phase->answer) {
    phase->digest = vote(reports, count, &trusted);
  }
  bool right = true;
  for (size_t i = 0; i < count; i++) {
    const struct sm_report *report = &reports[i];
    if (report->sm >= SM_ID_LIMIT) {
      right &= trial_expect(trial, DECIMAL, 1, 0, "%s: reports from a block", phase->name);
      continue;
    }
    sm_set_add(seen, report->sm);
    if (!trial_expect(trial, HEXADECIMAL, phase->digest, report->digest, "%s", phase->name)) {
      right = false;
      if (trusted) {
        blame(trial->result, report->sm);
        blame(trial->result, report->last_sm);
      }
    }
  }
  return right;
}

static int by_value(const void *a, const void *b) {
  const double left = *(const double *)a;
  const double right = *(const double *)b;
  return (left > right) - (left < right);
}

/* Cycles, unlike seconds, do not depend on the clock rate. Each SM counts with its fewest, since a
 * launch that is preempted goes on counting. */
static void time_sms(struct trial *trial, const struct sm_report *reports, size_t count,
                     double operations) {
  double fewest[SM_ID_LIMIT] = {0};
  for (const struct sm_report *report = reports; report < reports + count; report++) {
    const double cycles = (double)report->cycles;
    if (report->sm < SM_ID_LIMIT && report->sm == report->last_sm &&
        (fewest[report->sm] == 0 || cycles < fewest[report->sm])) {
      fewest[report->sm] = cycles;
    }
  }
  double sorted[SM_ID_LIMIT];
  size_t timed = 0;
  for (unsigned sm = 0; sm < SM_ID_LIMIT; sm++) {
    if (fewest[sm] > 0) {
      sorted[timed++] = fewest[sm];
    }
  }
  if (timed == 0) {
    return;
  }
  qsort(sorted, timed, sizeof *sorted, by_value);
  const double median = sorted[(timed - 1) / 2];
  trial->result->speed = operations / median;
  for (unsigned sm = 0; sm < SM_ID_LIMIT; sm++) {
    if (fewest[sm] > SLOW_FACTOR * median) {
      sm_set_add(&trial->result->slow_sms, sm);
    }
  }
}

/* Launches each phase before the last once, and the last in laps. */
static void launch_all(struct trial *trial, struct phase *phases, unsigned count,
                       CUdeviceptr reports) {
  const uint64_t row_bytes = trial->device->sms * sizeof(struct sm_report);
  for (unsigned i = 0; i < count; i++) {
    phases[i].args.seed = derive_seed(trial->seed, i);
    if (phases[i].kernel && i + 1 < count) {
      launch_phase(trial, &phases[i], reports + i * row_bytes);
    }
  }
  const struct phase *last = &phases[count - 1];
  for (unsigned lap = 0; last->kernel && trial_lap(trial, lap); lap++) {
    trial_start_clock(trial);
    launch_phase(trial, last, reports + (count - 1 + lap) * row_bytes);
    trial_stop_clock(trial);
  }
}

void screen_run(struct trial *trial, struct phase *phases, unsigned count) {
  struct result *result = trial->result;
  const size_t sms = trial->device->sms;
  const unsigned laps = trial->laps;
  const uint64_t bytes = (count - 1 + laps) * sms * sizeof(struct sm_report);
  const CUdeviceptr address = trial_output(trial, bytes);
  launch_all(trial, phases, count, address);
  trial_all_queued(trial);
  for (struct phase *phase = phases; phase < phases + count; phase++) {
    if (phase->kernel && phase->answer) {
      phase->digest = phase->answer(phase);
    }
  }

  const struct sm_report *reports = trial_fetch(trial, address, bytes);
  bool first = true;
  for (unsigned i = 0; i < count; i++) {
    struct part *part = &result->parts[result->part_count++];
    snprintf(part->name, sizeof part->name, "%s", phases[i].name);
    part->outcome = OUTCOME_UNSUPPORTED;
    if (!phases[i].kernel) {
      continue;
    }
    struct sm_set seen = {0};
    const size_t launches = i + 1 < count ? 1 : laps;
    part->outcome = judge(trial, &phases[i], reports + i * sms, launches * sms, &seen)
                        ? OUTCOME_PASS
                        : OUTCOME_WRONG;
    (first ? sm_set_unite : sm_set_intersect)(&result->seen_sms, &seen);
    first = false;
  }

  const struct phase *last = &phases[count - 1];
  if (last->kernel) {
    result->elements = last->args.steps;
    result->operations_per_second = last->operations * (double)sms / trial_fastest_lap(trial);
    result->parts[count - 1].operations_per_second = result->operations_per_second;
    time_sms(trial, reports + (count - 1) * sms, laps * sms, last->operations);
  }
}
