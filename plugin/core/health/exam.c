#include "core/health/exam.h"

#include <math.h>
#include <string.h>

#include "core/config/quantity.h"
#include "core/config/text.h"
#include "core/health/evidence.h"

/* Seconds. A launch takes about a millisecond, and some tens of them beside a job. */
static const double LONG_SILENCE = 0.5;

static bool ran(enum outcome outcome) {
  return outcome == OUTCOME_PASS || outcome == OUTCOME_WRONG;
}

/* Of a probe's variants, the one with the highest rank speaks for the run. */
static const int ranks[OUTCOME_COUNT] = {
    [OUTCOME_UNSUPPORTED] = 0, [OUTCOME_SKIPPED] = 1, [OUTCOME_PASS] = 2,
    [OUTCOME_TIMEOUT] = 3,     [OUTCOME_ERROR] = 3,   [OUTCOME_WRONG] = 4,
};

static bool has_rate(const struct result *result) {
  return result->bytes_per_second > 0 || result->operations_per_second > 0;
}

static void add_variant(struct exam *exam, const struct result *variant) {
  struct result *run = &exam->run;
  const struct result before = *run;
  if (ranks[variant->outcome] > ranks[run->outcome] ||
      (variant->outcome == OUTCOME_PASS && run->outcome == OUTCOME_PASS && !has_rate(run) &&
       has_rate(variant))) {
    *run = *variant;
  }
  run->more = variant->more;
  run->seconds = before.seconds + variant->seconds;
  run->bad_sms = before.bad_sms;
  run->slow_sms = before.slow_sms;
  run->seen_sms = before.seen_sms;
  sm_set_unite(&run->bad_sms, &variant->bad_sms);
  sm_set_unite(&run->slow_sms, &variant->slow_sms);
  if (ran(variant->outcome)) {
    (exam->run_saw_sms ? sm_set_intersect : sm_set_unite)(&run->seen_sms, &variant->seen_sms);
    exam->run_saw_sms = true;
  }
  exam->run_wrong += variant->outcome == OUTCOME_WRONG;
}

/* A run that was cut short counts only for what went wrong in it. */
static void end_run(struct exam *exam) {
  struct result *run = &exam->run;
  bool cut_short = run->more;
  run->more = false;
  if (cut_short && ranks[run->outcome] <= ranks[OUTCOME_PASS]) {
    return;
  }
  /* In a soak, a later pass must not hide an earlier wrong result or error. */
  enum outcome kept = exam->results[run->probe].outcome;
  if (kept != OUTCOME_WRONG && (kept != OUTCOME_ERROR || run->outcome == OUTCOME_WRONG)) {
    exam->results[run->probe] = *run;
  }
  sm_set_unite(&exam->results[run->probe].bad_sms, &run->bad_sms);
  exam->reported |= PROBE_BIT(run->probe);
  exam->completed[run->probe] += ran(run->outcome);
  exam->wrong[run->probe] += run->outcome == OUTCOME_WRONG;
}

static void take_reading(struct exam *exam, const struct result *result) {
  const char *variant = result->variant[0] ? result->variant : probe_catalog[result->probe].name;
  size_t at = 0;
  while (at < exam->reading_count && (exam->readings[at].probe != result->probe ||
                                      strcmp(exam->readings[at].variant, variant) != 0)) {
    at++;
  }
  if (at == TIMED_VARIANTS_MAX) {
    exam->readings_overflowed = true;
    return;
  }
  exam->reading_count += at == exam->reading_count;
  exam->readings[at] = (struct reading){
      .probe = result->probe,
      .revision = result->revision,
      .elements = result->elements,
      .speed = result->speed,
      .peak = result->peak_bytes_per_second,
      .slow_sms = result->slow_sms,
  };
  TEXT_SET(exam->readings[at].variant, "%s", variant);
}

static void take_result(struct exam *exam, const struct result *result) {
  exam->running &= result->more;
  if (result->drill) {
    if (!exam->drilled || ranks[result->outcome] > ranks[exam->drill.outcome]) {
      exam->drill = *result;
    }
    exam->drilled = true;
    return;
  }
  if (exam->run.more && exam->run.probe != result->probe) {
    end_run(exam);
  }
  if (!exam->run.more) {
    exam->run = *result;
    exam->run.seconds = 0;
    exam->run_wrong = 0;
    exam->run_saw_sms = false;
  }
  add_variant(exam, result);
  variant_outcomes_take(&exam->outcomes, result);
  if (result->outcome == OUTCOME_PASS && result->speed > 0) {
    take_reading(exam, result);
  }
  if (!result->more) {
    end_run(exam);
  }
}

static void take_rerun(struct exam *exam, const struct result *rerun) {
  exam->running = false;
  evidence_amend(&exam->drill, rerun);
  evidence_amend(&exam->run, rerun);
  evidence_amend(&exam->results[rerun->probe], rerun);
}

static void take_job(struct exam *exam, const struct job *job) {
  size_t at = 0;
  while (at < exam->job_count && exam->jobs[at].pid != job->pid) {
    at++;
  }
  exam->jobs_overflowed |= at == EXAM_JOBS_MAX;
  /* By the second look it may have gone, and taken its name with it. */
  if (at < EXAM_JOBS_MAX && (at == exam->job_count || job->name[0])) {
    exam->jobs[at] = *job;
    exam->job_count += at == exam->job_count;
  }
}

void exam_take(struct exam *exam, const struct record *record) {
  if (!record) {
    exam->garbled = true;
    return;
  }
  if (record->kind == RECORD_DRIVER) {
    exam->driver_started = true;
    return;
  }
  exam->answered = true;
  bool busy = exam->plan.busy;
  switch (record->kind) {
  case RECORD_PROPERTIES:
    for (enum property which = 0; which < PROPERTY_COUNT; which++) {
      if (record->properties.known[which]) {
        property_set(&exam->properties, which, record->properties.value[which]);
      }
    }
    break;
  case RECORD_OCCUPANCY:
    exam->occupancy = record->occupancy;
    break;
  case RECORD_JOB:
    take_job(exam, &record->job);
    break;
  case RECORD_PLAN:
    exam->planned = true;
    exam->plan = record->plan;
    exam->plan.busy |= busy;
    break;
  case RECORD_START:
    exam->running = true;
    exam->running_probe = record->start;
    break;
  case RECORD_RESULT:
    take_result(exam, &record->result);
    break;
  case RECORD_RERUN:
    take_rerun(exam, &record->rerun);
    break;
  case RECORD_PROBLEM:
    if (!exam->has_problem || record->problem.kind > exam->problem.kind) {
      exam->problem = record->problem;
    }
    exam->has_problem = true;
    exam->plan.busy |= record->problem.busy;
    break;
  case RECORD_PROGRESS:
    exam->progress = record->progress;
    break;
  case RECORD_WINDOW:
    coverage_take(&exam->memory, &record->window);
    break;
  case RECORD_ECC_RISE:
    exam->ecc_rise = record->ecc_rise;
    break;
  case RECORD_END:
    exam->finished = !record->stopped;
    exam->stopped = record->stopped;
    break;
  default:
    exam->garbled = true;
  }
}

static enum fault fault_in_problem(const struct problem *problem, const struct gpu_identity *gpu) {
  switch (problem->kind) {
  case PROBLEM_RESET:
  case PROBLEM_FAULT:
    return FAULT_DEVICE;
  case PROBLEM_LOST:
    return FAULT_LOST;
  case PROBLEM_ABSENT: /* MIG instances come and go */
    return gpu->parent_uuid[0] ? FAULT_NONE : FAULT_LOST;
  default:
    return FAULT_NONE;
  }
}

static void find_fault(struct exam *exam, const struct request *request,
                       const struct worker_end *end) {
  char where[CASE_SIZE] = "outside any probe";
  if (exam->running) {
    TEXT_SET(where, "in %s", probe_catalog[exam->running_probe].name);
  }
  bool cut_short = exam->plan.yielded || exam->stopped || end->ending == ENDING_STOPPED;
  if (cut_short && !exam->completed[exam->running_probe] && end->silence >= LONG_SILENCE) {
    exam->waited = end->silence;
  }
  exam->fault = exam->has_problem ? fault_in_problem(&exam->problem, &request->gpu) : FAULT_NONE;
  if (exam->fault) {
    const char *fault = exam->problem.kind == PROBLEM_RESET ? "needs a reset" : "device fault";
    TEXT_SET(exam->reason, "%s: %s", exam->fault == FAULT_LOST ? "lost" : fault,
             exam->problem.text);
    exam->fault_outside = !exam->problem.from_cuda;
  } else if (end->ending == ENDING_BLOCKED) {
    exam->fault = FAULT_HUNG;
    TEXT_SET(exam->reason, "hung: its last worker is stuck in the driver and cannot be killed");
  } else if (end->ending == ENDING_TIMED_OUT && !exam->answered) {
    exam->fault = FAULT_HUNG;
    exam->fault_outside = true;
    TEXT_SET(exam->reason, "hung: the driver %s within %s%s",
             exam->driver_started ? "said nothing of the card" : "did not start",
             quantity_spell(QUANTITY_DURATION, end->timeout).text,
             exam->driver_started ? "" : "; is persistence mode on?");
  } else if (end->ending == ENDING_TIMED_OUT && !exam->finished) {
    exam->fault = FAULT_HUNG;
    TEXT_SET(exam->reason, "hung %s: no answer within %s", where,
             quantity_spell(QUANTITY_DURATION, end->timeout).text);
  } else if (exam->waited > 0 && end->waited + exam->waited >= end->timeout) {
    exam->fault = FAULT_HUNG;
    TEXT_SET(exam->reason, "hung in %s: no answer within %s, over exams that had to give way",
             probe_catalog[exam->running_probe].name,
             quantity_spell(QUANTITY_DURATION, end->timeout).text);
  } else if (end->ending == ENDING_EXITED && exam->answered && !exam->garbled && !exam->finished &&
             !exam->stopped) {
    exam->fault = FAULT_CRASHED;
    TEXT_SET(exam->reason, "worker crashed %s", where);
  }
}

/* As against what the driver says of the card, or does before we have asked anything of it. A
 * worker that cannot be killed holds the card against jobs too, whatever it was doing. */
static bool could_be_our_mistake(const struct exam *exam, const struct worker_end *end) {
  switch (exam->fault) {
  case FAULT_HUNG:
    return exam->planned && end->ending != ENDING_BLOCKED;
  case FAULT_DEVICE:
    return exam->problem.kind == PROBLEM_FAULT && exam->problem.from_cuda &&
           !exam->problem.of_hardware;
  default:
    return exam->fault == FAULT_CRASHED;
  }
}

static enum attempt because(struct exam *exam, enum attempt attempt, const char *reason) {
  TEXT_SET(exam->reason, "%s", reason);
  return attempt;
}

static enum attempt weigh_results(struct exam *exam, probe_set expected) {
  bool passed = false;
  const char *excuse = "no probe ran";
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    const struct result *result = &exam->results[probe];
    bool reported = exam->reported & PROBE_BIT(probe);
    if (reported ? result->outcome == OUTCOME_ERROR : (expected & PROBE_BIT(probe)) != 0) {
      TEXT_SET(exam->reason, "%s: %s", probe_catalog[probe].name,
               reported ? result->text : "the worker sent no result");
      return ATTEMPT_ERROR;
    }
    passed |= exam->completed[probe] > 0;
    excuse = result->text[0] ? result->text : excuse;
  }
  return passed ? ATTEMPT_PASSED : because(exam, ATTEMPT_SKIPPED, excuse);
}

/* The probes that were asked for and have no variant left. */
static probe_set probes_excluded(const struct request *request) {
  return request->variant[0] ? 0 : request->probes & variant_set_emptied(&request->excluded);
}

/* The probes for which the worker must send a result. */
static probe_set probes_owed(const struct request *request) {
  return request->task == TASK_EXAM && !request->variant[0]
             ? request->probes & ~probes_excluded(request)
             : 0;
}

static enum attempt find_attempt(struct exam *exam, const struct request *request,
                                 const struct worker_end *end) {
  if (end->ending == ENDING_UNSTARTED) {
    TEXT_SET(exam->reason, "cannot start %s: %s", end->program, strerror(end->start_error));
    return ATTEMPT_ERROR;
  }
  if (end->ending == ENDING_FOREIGN) {
    TEXT_SET(exam->reason, "%s is of another release; restart collectd after an upgrade",
             end->program);
    return ATTEMPT_ERROR;
  }
  if (!exam->finished && (exam->stopped || end->ending == ENDING_STOPPED)) {
    return because(exam, ATTEMPT_NONE, "stopped before the end");
  }
  if (exam->has_problem) {
    bool on_purpose = exam->problem.kind == PROBLEM_SKIP || exam->problem.kind == PROBLEM_ABSENT;
    return because(exam, on_purpose ? ATTEMPT_SKIPPED : ATTEMPT_ERROR, exam->problem.text);
  }
  if (exam->garbled || !exam->answered) {
    TEXT_SET(exam->reason, "%s %s", end->program,
             exam->garbled ? "sent a line that is no record; is it of another version?"
                           : "exited without an answer; is it of another release?");
    return ATTEMPT_ERROR;
  }
  if (exam->readings_overflowed) {
    return because(exam, ATTEMPT_ERROR, "the worker timed more variants than TIMED_VARIANTS_MAX");
  }
  if (!exam->reported && request->probes && request->probes == probes_excluded(request)) {
    exam->ran_through = true;
    return because(exam, ATTEMPT_SKIPPED, "every variant is excluded in the configuration");
  }
  exam->ran_through = exam->reported && !(probes_owed(request) & ~exam->reported);
  return weigh_results(exam, probes_owed(request));
}

static enum skip find_skip(const struct exam *exam) {
  if (exam->attempt != ATTEMPT_SKIPPED) {
    return exam->attempt == ATTEMPT_ERROR ? SKIP_ERROR : SKIP_NONE;
  }
  if (exam->has_problem) {
    enum skip usual = exam->problem.kind == PROBLEM_ABSENT ? SKIP_ABSENT : SKIP_BUSY;
    return exam->problem.skip ? exam->problem.skip : usual;
  }
  /* No probe ran. A worker skips a single one only if its size does not fit. */
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    if (exam->results[probe].outcome == OUTCOME_SKIPPED) {
      return SKIP_NO_MEMORY;
    }
  }
  return SKIP_UNSUPPORTED;
}

static void fill_in(struct exam *exam, probe_set probes, enum outcome outcome, const char *text) {
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    if (probes & ~exam->reported & PROBE_BIT(probe)) {
      exam->results[probe] = (struct result){.probe = probe, .outcome = outcome};
      TEXT_SET(exam->results[probe].text, "%s", text);
    }
  }
  exam->reported |= probes;
}

void exam_conclude(struct exam *exam, const struct request *request, const struct worker_end *end) {
  if (exam->run.more) {
    end_run(exam);
  }
  exam->seconds = end->seconds;
  find_fault(exam, request, end);
  exam->fault_ours = could_be_our_mistake(exam, end);
  exam->attempt = exam->fault ? ATTEMPT_FAILED : find_attempt(exam, request, end);
  exam->card_answers =
      exam->finished && !exam->fault &&
      (exam->planned || ((exam->attempt == ATTEMPT_SKIPPED || exam->problem.from_cuda) &&
                         exam->properties.known[PROPERTY_COMPUTE_MAJOR]));
  if (exam->running && (exam->fault || exam->attempt == ATTEMPT_ERROR)) {
    /* In a soak, the probe's earlier passes must not hide how its last run ended. */
    if (request->task == TASK_SOAK && exam->results[exam->running_probe].outcome == OUTCOME_PASS) {
      exam->reported &= ~PROBE_BIT(exam->running_probe);
    }
    fill_in(exam, PROBE_BIT(exam->running_probe),
            exam->fault == FAULT_HUNG ? OUTCOME_TIMEOUT : OUTCOME_ERROR, exam->reason);
  }
  fill_in(exam, probes_owed(request), OUTCOME_SKIPPED,
          exam->attempt == ATTEMPT_SKIPPED ? exam->reason : "not reached");
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    exam->attempt = exam->wrong[probe] ? ATTEMPT_FAILED : exam->attempt;
  }
  exam->skip = find_skip(exam);
  if (request->task == TASK_EXAM) {
    fill_in(exam, probes_excluded(request), OUTCOME_EXCLUDED, "in the configuration");
  }
  exam->excluded = variants_left_out(request);
  exam->reach = (struct reach){variants_count(&exam->outcomes, request),
                               capability_of(&exam->properties), exam->plan.no_dense_exam};
}

void exam_add(struct exam *exam, const struct result *result, enum skip skip) {
  bool blank = exam->attempt == ATTEMPT_SKIPPED && !exam->has_problem && !exam->reported;
  take_result(exam, result);
  if (ran(result->outcome)) {
    exam->attempt =
        because(exam, result->outcome == OUTCOME_PASS ? ATTEMPT_PASSED : ATTEMPT_FAILED, "");
    exam->skip = SKIP_NONE;
    exam->ran_through = true;
  } else if (ranks[result->outcome] > ranks[OUTCOME_PASS]) {
    exam->attempt = ATTEMPT_ERROR;
    exam->skip = SKIP_ERROR;
    TEXT_SET(exam->reason, "%s: %s", probe_catalog[result->probe].name, result->text);
  } else if (blank) {
    exam->attempt = because(exam, skip ? ATTEMPT_SKIPPED : ATTEMPT_NONE, result->text);
    exam->skip = skip;
  }
}

void exam_forgo(struct exam *exam, probe_set probes, enum skip skip, const char *reason) {
  exam->skip = skip;
  exam->attempt = because(exam, skip == SKIP_ERROR ? ATTEMPT_ERROR : ATTEMPT_SKIPPED, reason);
  fill_in(exam, probes, OUTCOME_SKIPPED, reason);
  exam->reach.variants =
      variants_count(&exam->outcomes, &(struct request){TASK_EXAM, .probes = probes});
}

double exam_coverage(const struct exam *exam, struct sm_set *seen) {
  bool any = false;
  memset(seen, 0, sizeof *seen);
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    if (probe_catalog[probe].group == GROUP_SM && exam->completed[probe]) {
      (any ? sm_set_intersect : sm_set_unite)(seen, &exam->results[probe].seen_sms);
      any = true;
    }
  }
  double sms = exam->properties.value[PROPERTY_SMS];
  return any && sms > 0 ? fmin(100, 100 * sm_set_count(seen) / sms) : -1;
}
