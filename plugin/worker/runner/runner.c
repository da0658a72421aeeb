#include "worker/runner/runner.h"

#include <string.h>

#include "protocol/clock.h"
#include "worker/runner/buffers.h"

#define POLL_SECONDS 50e-6

/* Runs before `judged` are reported, and those from there to `queued` are on the device. */
struct batch {
  struct runner *runner;
  struct mailbox *mailbox;
  struct run *runs;
  size_t count;
  size_t queued;
  size_t judged;
  bool jammed; /* a run has halted on its way to the device, so no other may follow it */
};

#define TELL(runner, callback, argument)                                                           \
  ((runner)->listener.callback ? (runner)->listener.callback((runner)->listener.context, argument) \
                               : (void)0)

/* Charges the time since `start` to the run. */
static void charge(struct run *run, double start) {
  run->result.seconds += clock_steady() - start;
}

static bool is_supported(struct run *run) {
  const struct variant *variant = run->variant;
  char *why = run->result.text;
  if (run->device->capability < variant->since) {
    snprintf(why, TEXT_SIZE, "it needs compute capability %u.%u", variant->since / 10,
             variant->since % 10);
  } else if (variant->cooperative && !run->device->cooperative) {
    snprintf(why, TEXT_SIZE, "the device lacks cooperative launches");
  } else if (!run_kernel(run, variant->kernel) && !run->halted) {
    snprintf(why, TEXT_SIZE, "this build has no such kernel for the device");
  }
  return !why[0];
}

void runner_plan_ahead(struct run *run) {
  if (run->device->capability >= run->variant->since && !run->options.sized &&
      !run->options.injection) {
    const double start = clock_steady();
    run->planned_ahead = true;
    run->variant->plan(run);
    charge(run, start);
  }
}

/* A run that cannot take place here is settled now, and passes through the batch without work. */
static void plan(struct runner *runner, struct run *run) {
  const double start = clock_steady();
  run->lifeline = runner->lifeline;
  TELL(runner, on_start, run);
  if (!is_supported(run)) {
    run->result.outcome = OUTCOME_UNSUPPORTED;
    run->halted = true;
  } else if (run->options.sized &&
             run->options.elements > at_most(run->device->arena_bytes, UINT32_MAX)) {
    run_elements(run, 0);
    run->halted = !problem_set(&run->problem, PROBLEM_SKIP, "too many elements");
  } else if (run->planned_ahead) {
    buffers_find_arena(run);
  } else if (!run->halted) {
    if (run->options.injection) {
      run->injection = run_zeroed(run, sizeof(struct injection));
      memcpy(run->injection->host, run->options.injection, sizeof(struct injection));
    }
    run->variant->plan(run);
  }
  /* A size that does not fit is this run's own matter. A refusal by the driver ends the exam. */
  if (run->halted && run->problem.text[0] && run->problem.kind == PROBLEM_SKIP &&
      !run->problem.from_cuda) {
    run->result.outcome = OUTCOME_SKIPPED;
    memcpy(run->result.text, run->problem.text, TEXT_SIZE);
  }
  charge(run, start);
}

static bool is_settled(const struct run *run) {
  return run->result.outcome == OUTCOME_UNSUPPORTED || run->result.outcome == OUTCOME_SKIPPED;
}

static bool prepare(struct batch *batch) {
  for (struct run *run = batch->runs; run < batch->runs + batch->count; run++) {
    plan(batch->runner, run);
    if (run->halted && !is_settled(run)) {
      batch->runner->problem = run->problem;
      return false;
    }
  }
  TELL(batch->runner, on_start, batch->runs); /* and not the last, which is far from its turn */
  return buffers_place(batch->runs, batch->count, batch->mailbox, &batch->runner->problem);
}

static bool reports_by_itself(const struct run *run) {
  return run->variant->has_reported && !is_settled(run) && !run->injection && !run->options.heater;
}

/* Two runs that overlap may be charged with each other's faults, so they are of one probe. */
static bool may_go_unstamped(const struct batch *batch, const struct run *run) {
  return batch->runner->window > 1 && run + 1 < batch->runs + batch->count &&
         reports_by_itself(run) && reports_by_itself(run + 1) &&
         run[1].result.probe == run->result.probe;
}

static void enqueue_next(struct batch *batch) {
  struct run *run = &batch->runs[batch->queued++];
  if (!is_settled(run)) {
    TELL(batch->runner, on_start, run);
    TELL(batch->runner, on_enqueue, run);
    const double start = clock_steady();
    struct stored *stored = &run->device->stored;
    if (run->scratch_bytes > stored->scratch_bytes) {
      stored->scratch_bytes = run->scratch_bytes;
    }
    run->variant->enqueue(run);
    if (may_go_unstamped(batch, run)) {
      run[1].follows_closely = true;
    } else {
      buffers_send_back(run, batch->mailbox, (uint32_t)batch->queued);
    }
    batch->jammed = run->halted;
    charge(run, start);
  }
}

static bool next_is_over(const struct batch *batch) {
  const struct run *run = &batch->runs[batch->judged];
  const bool unstamped = batch->judged + 1 < batch->count && run[1].follows_closely;
  return is_settled(run) || buffers_finished(batch->mailbox) > batch->judged ||
         (unstamped && run->variant->has_reported(run));
}

/* After a fault every call fails, whichever run caused it. The stamps tell those that had ended. */
static bool await_next(struct batch *batch) {
  struct run *run = &batch->runs[batch->judged];
  while (!next_is_over(batch) && run_may_call(run)) {
    TELL(batch->runner, on_start, run);
    const CUresult state = run->device->cuda.cuStreamQuery(NULL);
    if (state == CUDA_ERROR_NOT_READY) {
      const struct timespec pause = clock_timespec(POLL_SECONDS);
      nanosleep(&pause, NULL);
    } else if (!next_is_over(batch) && run_called(run, state, "cuStreamQuery")) {
      run->halted = !problem_set(&run->problem, PROBLEM_ERROR,
                                 "the device is idle, yet its writes have not reached the host");
    }
  }
  return next_is_over(batch);
}

/* A fault of the device, or a request to stop, that came after the run had ended costs it only its
 * speed. Its outputs were in host memory. */
static void conclude(struct run *run, bool over) {
  struct result *result = &run->result;
  const bool stands = over && (!run->problem.text[0] || run->problem.kind == PROBLEM_FAULT);
  if (result->outcome != OUTCOME_WRONG && !stands) {
    result->outcome = run->problem.kind == PROBLEM_SKIP ? OUTCOME_SKIPPED : OUTCOME_ERROR;
    memcpy(result->text, run->problem.text, TEXT_SIZE);
  }
  if (result->outcome != OUTCOME_PASS || run->halted) {
    result->bytes_per_second = result->operations_per_second = 0;
    result->peak_bytes_per_second = result->launch_seconds = result->speed = 0;
  }
  result->rerun_failed = result->outcome == OUTCOME_WRONG; /* until one has answered */
}

/* False if the batch ends here. */
static bool judge_next(struct batch *batch) {
  struct run *run = &batch->runs[batch->judged];
  const double start = clock_steady();
  const bool over = await_next(batch);
  const bool settled = is_settled(run);
  if (!settled) {
    if (over) {
      run->variant->check(run);
    }
    if (over && run->injection) {
      memcpy(run->options.injection, run->injection->host, sizeof(struct injection));
    }
    conclude(run, over);
    charge(run, start);
  }
  if (run->problem.text[0] && !settled) {
    batch->runner->problem = run->problem;
    batch->jammed = true;
  }
  batch->judged++;
  run->result.more = batch->judged < batch->count && run[1].result.probe == run->result.probe;
  if (over || run->problem.text[0]) {
    TELL(batch->runner, on_result, &run->result);
  }
  return over;
}

/* Runs the variant of `earlier` alone, in the second mailbox: the first is still in use. */
static bool run_again(struct runner *runner, const struct run *earlier, struct run *again) {
  struct run_options options = earlier->options;
  options.injection = NULL;
  run_start(again, earlier->device, earlier->result.probe, earlier->variant, &options);
  again->earlier = earlier;
  struct runner alone = {
      1, runner->lifeline, {runner->listener.context, .on_start = runner->listener.on_start}, {0}};
  struct batch batch = {&alone, &earlier->device->mailboxes[1], again, .count = 1};
  if (prepare(&batch)) {
    enqueue_next(&batch);
    judge_next(&batch);
  }
  if (alone.problem.text[0] && alone.problem.kind != PROBLEM_SKIP) {
    runner->problem = alone.problem;
  }
  return !runner->problem.text[0];
}

/* The second run tells whether the mismatch repeats. A third, if it asks for one, narrows it. */
static bool rerun(struct runner *runner, struct run *wrong) {
  struct result *result = &wrong->result;
  struct run second;
  struct run third = {0};
  bool sound = run_again(runner, wrong, &second);
  result->repeatable = second.result.outcome == OUTCOME_WRONG;
  result->rerun_failed = !result->repeatable && second.result.outcome != OUTCOME_PASS;
  if (sound && second.once_more) {
    sound = run_again(runner, &second, &third);
    if (third.result.question.operands[0]) {
      result->question = third.result.question;
      result->lane = third.result.lane;
      memcpy(result->instruction, third.result.instruction, sizeof result->instruction);
    }
  }
  if (sound || !result->rerun_failed) {
    TELL(runner, on_rerun, result);
  }
  run_free(&third);
  run_free(&second);
  return sound;
}

/* The first wrong run from `first` on that is also the first of its probe, or else `judged`. */
static size_t find_rerun(const struct batch *batch, size_t first, probe_set done) {
  while (first < batch->judged && (batch->runs[first].result.outcome != OUTCOME_WRONG ||
                                   done & PROBE_BIT(batch->runs[first].result.probe))) {
    first++;
  }
  return first;
}

bool runner_run(struct runner *runner, struct run *runs, size_t count) {
  if (count == 0) {
    return true;
  }
  struct batch batch = {runner, &runs->device->mailboxes[0], runs, .count = count};
  probe_set rerun_done = runner->listener.on_rerun ? 0 : KNOWN_PROBES;
  size_t wrong = 0;
  bool going = prepare(&batch);
  while (going) {
    wrong = find_rerun(&batch, wrong, rerun_done);
    const bool rerun_due = wrong < batch.judged;
    const size_t in_flight = batch.queued - batch.judged;
    const bool may_queue =
        !batch.jammed && !rerun_due && batch.queued < count && in_flight < runner->window;
    if (in_flight > 0 && (!may_queue || next_is_over(&batch))) {
      going = judge_next(&batch);
    } else if (may_queue) {
      enqueue_next(&batch);
    } else if (rerun_due && !batch.jammed) { /* only now, so that a hang in it loses nothing */
      rerun_done |= PROBE_BIT(runs[wrong].result.probe);
      going = rerun(runner, &runs[wrong]);
    } else {
      return !batch.jammed;
    }
  }
  return false;
}
