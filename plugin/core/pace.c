#include "core/pace.h"

#include <math.h>
#include <string.h>

/* Traffic that NVML cannot show shares the link: network cards, disks, other tenants' GPUs. Plain
 * copies on a sound card in a shared host ranged from 38% to 83% of the peak, so a link reading is
 * low only under this part of each limit. */
static const double LINK_LENIENCE = 0.5;

static bool is_excused(enum speed_bound kind, const struct exam *exam, bool link_quiet) {
  const bool *known = exam->properties.known;
  const double *value = exam->properties.value;
  bool clocks_set = value[PROPERTY_THROTTLE_SETTING] > 0;
  bool capped = known[PROPERTY_POWER_LIMIT] &&
                value[PROPERTY_POWER_LIMIT] < value[PROPERTY_POWER_LIMIT_DEFAULT];
  switch (kind) {
  case BOUND_MEMORY: /* SMs that are held back cannot keep the memory busy either */
    return exam->plan.busy || clocks_set || (capped && value[PROPERTY_THROTTLE_POWER] > 0);
  case BOUND_CLOCKED:
    return exam->plan.busy || clocks_set || capped;
  case BOUND_LINK:
    return exam->plan.busy || !link_quiet;
  case BOUND_CYCLES:
    return false;
  default:
    return true;
  }
}

/* Moves the baseline of this size to the front, in place of the least recently used if it is new.
 */
static struct baseline *baseline_for(struct pace_history *history, uint64_t elements) {
  struct baseline *baselines = history->baselines;
  size_t at = 0;
  while (at < BASELINE_SIZES - 1 && baselines[at].elements != elements) {
    at++;
  }
  struct baseline found =
      baselines[at].elements == elements ? baselines[at] : (struct baseline){.elements = elements};
  memmove(baselines + 1, baselines, at * sizeof *baselines);
  baselines[0] = found;
  return baselines;
}

static void learn(struct baseline *baseline, double pace) {
  baseline->lowest = baseline->readings ? fmin(baseline->lowest, pace) : pace;
  if (++baseline->readings >= BASELINE_READINGS) {
    baseline->pace = fmax(baseline->pace, baseline->lowest);
    baseline->readings = 0;
  }
}

/* The same SM must be slow each time. */
static void judge_sms(struct pace_history *history, const struct result *result) {
  sm_set_intersect(&history->slow_sms, &result->slow_sms);
  if (sm_set_count(&history->slow_sms) > 0) {
    history->slow_sm_readings++;
  } else {
    history->slow_sms = result->slow_sms;
    history->slow_sm_readings = sm_set_count(&result->slow_sms) > 0;
  }
}

void pace_judge(struct pace_history *history, const struct exam *exam, enum probe_id probe,
                const struct settings *settings, bool link_quiet) {
  const struct result *result = &exam->results[probe];
  enum speed_bound kind = probe_catalog[probe].bound;
  judge_sms(history, result);
  if (result->speed <= 0 || is_excused(kind, exam, link_quiet)) {
    return;
  }
  struct baseline *baseline = baseline_for(history, result->elements);
  double peak = kind == BOUND_MEMORY || kind == BOUND_LINK ? result->peak_bytes_per_second : 0;
  double credited = 100 * result->speed / (kind == BOUND_LINK ? LINK_LENIENCE : 1);
  bool under_floor = credited < settings->below_peak * peak;
  if (under_floor || credited < settings->below_baseline * baseline->pace) {
    history->low_readings++;
    history->under_floor = under_floor;
    history->share = result->speed / (under_floor ? peak : baseline->pace);
    baseline->readings = 0;
  } else if (!exam->plan.busy) {
    history->low_readings = 0;
    learn(baseline, result->speed);
  } else if (baseline->pace > 0) {
    history->low_readings = 0;
  }
}

bool pace_is_slow(const struct pace_history *history, const struct settings *settings) {
  return history->low_readings >= settings->slow_cycles ||
         history->slow_sm_readings >= settings->slow_cycles;
}
