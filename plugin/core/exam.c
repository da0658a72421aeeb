#include "core/exam.h"

#include <math.h>
#include <string.h>

#include "core/quantity.h"
#include "core/text.h"

static void take_result(struct exam *exam, const struct result *result) {
  enum probe_id probe = result->probe;
  exam->running = exam->rerunning = false;
  if (result->drill) {
    exam->drilled = true;
    exam->drill = *result;
    return;
  }
  /* In a soak, a later pass must not hide an earlier wrong result or error. */
  enum outcome kept = exam->results[probe].outcome;
  if (kept != OUTCOME_WRONG && (kept != OUTCOME_ERROR || result->outcome == OUTCOME_WRONG)) {
    exam->results[probe] = *result;
  }
  exam->reported |= PROBE_BIT(probe);
  exam->completed[probe] += result->outcome == OUTCOME_PASS || result->outcome == OUTCOME_WRONG;
  exam->wrong[probe] += result->outcome == OUTCOME_WRONG;
}

void exam_take(struct exam *exam, const struct record *record) {
  if (!record) {
    exam->garbled = true;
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
  case RECORD_PLAN:
    exam->planned = true;
    exam->plan = record->plan;
    exam->plan.busy |= busy;
    break;
  case RECORD_START:
    exam->running = true;
    exam->running_probe = record->start;
    break;
  case RECORD_MISMATCH:
    exam->rerunning = true;
    exam->mismatch = record->mismatch;
    break;
  case RECORD_RESULT:
    take_result(exam, &record->result);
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

static void find_fault(struct exam *exam, const struct job *job) {
  char where[CASE_SIZE] = "outside any probe";
  if (exam->running) {
    TEXT_SET(where, "in %s", probe_catalog[exam->running_probe].name);
  }
  exam->fault =
      exam->has_problem ? fault_in_problem(&exam->problem, &job->request.gpu) : FAULT_NONE;
  if (exam->fault) {
    TEXT_SET(exam->reason, "%s: %s", exam->fault == FAULT_LOST ? "lost" : "device fault",
             exam->problem.text);
  } else if (job->ending == ENDING_BLOCKED) {
    exam->fault = FAULT_HUNG;
    TEXT_SET(exam->reason, "hung: its last worker is stuck in the driver and cannot be killed");
  } else if (job->ending == ENDING_TIMED_OUT && !exam->finished) {
    exam->fault = FAULT_HUNG;
    TEXT_SET(exam->reason, "hung %s: no answer within %s", where,
             quantity_spell(QUANTITY_DURATION, job->timeout).text);
  } else if (job->ending == ENDING_EXITED && exam->answered && !exam->finished && !exam->stopped) {
    exam->fault = FAULT_CRASHED;
    TEXT_SET(exam->reason, "worker crashed %s", where);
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

static enum attempt find_attempt(struct exam *exam, const struct job *job, const char *worker) {
  if (job->ending == ENDING_UNSTARTED) {
    TEXT_SET(exam->reason, "cannot start %s: %s", worker, strerror(job->start_error));
    return ATTEMPT_ERROR;
  }
  if (!exam->finished && (exam->stopped || job->ending == ENDING_STOPPED)) {
    return because(exam, ATTEMPT_NONE, "stopped before the end");
  }
  if (exam->has_problem) {
    bool on_purpose = exam->problem.kind == PROBLEM_SKIP || exam->problem.kind == PROBLEM_ABSENT;
    return because(exam, on_purpose ? ATTEMPT_SKIPPED : ATTEMPT_ERROR, exam->problem.text);
  }
  if (exam->garbled || !exam->answered) {
    TEXT_SET(exam->reason, "%s %s", worker,
             exam->garbled ? "sent a line that is no record; is it of another version?"
                           : "exited without an answer");
    return ATTEMPT_ERROR;
  }
  return weigh_results(exam, job->request.task == TASK_EXAM ? job->request.probes : 0);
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

void exam_conclude(struct exam *exam, const struct job *job, const char *worker) {
  exam->seconds = job->seconds;
  find_fault(exam, job);
  exam->attempt = exam->fault ? ATTEMPT_FAILED : find_attempt(exam, job, worker);
  if (exam->running && (exam->fault || exam->attempt == ATTEMPT_ERROR)) {
    fill_in(exam, PROBE_BIT(exam->running_probe),
            exam->fault == FAULT_HUNG ? OUTCOME_TIMEOUT : OUTCOME_ERROR, exam->reason);
  }
  if (job->request.task == TASK_EXAM) {
    fill_in(exam, job->request.probes, OUTCOME_SKIPPED,
            exam->attempt == ATTEMPT_SKIPPED ? exam->reason : "not reached");
  }
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    exam->attempt = exam->wrong[probe] ? ATTEMPT_FAILED : exam->attempt;
  }
}

void exam_forgo(struct exam *exam, probe_set probes, enum attempt attempt, const char *reason) {
  exam->attempt = because(exam, attempt, reason);
  fill_in(exam, probes, OUTCOME_SKIPPED, reason);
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
