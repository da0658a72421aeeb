#include "probes/sm/programs/program.h"

#include "probes/sm/frame/screen.h"
#include "probes/sm/programs/narrowing.h"

enum { SAMPLE_THREADS = 4 };

static uint32_t rounds_of(const struct run *run) {
  const struct program_size *size = run->variant->detail;
  const unsigned slowness = run->device->fp64_ratio > 2 ? run->device->fp64_ratio / 2 : 1;
  /* An SM that holds only one full block has half the threads to share its lanes. */
  const unsigned crowding =
      run->device->sm_threads > PROGRAM_THREADS_MAX ? screen_float_divisor(run->device) : 1;
  return screen_scale(run->device,
                      size->rounds * 100 / crowding / (100 + size->doubles * (slowness - 1)));
}

static void choose_witnesses(const struct run *run, struct program *program) {
  const struct program *earlier = run->earlier ? run->earlier->state : NULL;
  struct witnesses *witnesses = &program->args.witnesses;
  if (!earlier || !earlier->clue.found) {
    const uint32_t first = run->seed % (program->threads / SAMPLE_THREADS) * SAMPLE_THREADS;
    *witnesses = (struct witnesses){
        {FIRST_BLOCK, FIRST_BLOCK}, 0, first, SAMPLE_THREADS, .traced_rounds = 1};
    return;
  }
  program->stage = earlier->stage == TRACING ? TRANSCRIBING : TRACING;
  *witnesses =
      (struct witnesses){{earlier->clue.sms[0], earlier->clue.sms[1]}, .rank = earlier->clue.rank};
  if (program->stage == TRACING) {
    program->witnessed_launch = earlier->clue.launch;
    witnesses->threads = program->threads;
    witnesses->traced_rounds = program->args.rounds;
  } else {
    program->launches = program->args.rounds = 1;
    program->args.first_round = earlier->clue.round;
    witnesses->first_thread = earlier->clue.thread / PROGRAM_TEAM * PROGRAM_TEAM;
    witnesses->threads = PROGRAM_TEAM;
  }
}

void program_plan(struct run *run) {
  struct program *program = RUN_STATE(run, struct program);
  const uint64_t threads = at_most(run->device->sm_threads / PROGRAM_RANKS, PROGRAM_THREADS_MAX);
  program->threads = threads / PROGRAM_TEAM * PROGRAM_TEAM;
  program->blocks = PROGRAM_RANKS * run->device->sms;
  program->launches = run->options.light ? 1 : FULL_LAUNCHES;
  program->args = (struct program_args){.seed = run->seed, .rounds = rounds_of(run)};
  run->result.elements = (uint64_t)program->launches * program->args.rounds;
  choose_witnesses(run, program);

  const struct witnesses *witnesses = &program->args.witnesses;
  const uint64_t columns = (uint64_t)(program->stage == SAMPLING ? 1 : 2) * witnesses->threads;
  const uint64_t rows = program->stage == TRACING ? 0 : PROGRAM_STEPS_MAX;
  program->cells = run_scratch(run, program->blocks * threads * PROGRAM_CELL_BYTES);
  program->reports =
      run_pinned(run, sizeof(struct program_report) * program->launches * program->blocks);
  program->trace = run_pinned(run, sizeof(uint32_t) * witnesses->traced_rounds * columns);
  program->transcript = run_pinned(run, sizeof(struct step_record) * rows * columns);
}

/* The seed decides which comes first, so light exams get one or the other, and full ones both. */
static const char *kernel_for(const struct run *run, uint32_t round) {
  const struct program_size *size = run->variant->detail;
  const bool other = size->other_kernel && ((run->seed >> 32) + round / rounds_of(run)) % 2;
  return other ? size->other_kernel : run->variant->kernel;
}

void program_enqueue(struct run *run) {
  const struct program *program = run->state;
  struct launch shape = {
      .blocks = program->blocks, .threads = program->threads, .shared_bytes = PROGRAM_SHARED_BYTES};
  for (unsigned launch = 0; launch < program->launches; launch++) {
    struct program_args args = program->args;
    args.first_round += launch * args.rounds;
    args.cells = program->cells->device;
    args.reports =
        program->reports->device + sizeof(struct program_report) * launch * program->blocks;
    if (launch == program->witnessed_launch) {
      args.witnesses.trace = program->trace->device;
      args.witnesses.transcript = program->stage == TRACING ? 0 : program->transcript->device;
    } else {
      args.witnesses.traced_rounds = 0;
    }
    shape.kernel = kernel_for(run, args.first_round);
    run_launch(run, shape, &args);
  }
}

/* A block that has not reported counts as of rank 0. True if all blocks of the rank agree. */
static bool judge_rank(struct run *run, struct program *program, unsigned launch, uint32_t rank) {
  const struct program_report *reports = program_reports(program, launch);
  const struct program_report *voters[PROGRAM_RANKS * SM_ID_LIMIT];
  struct sm_report votes[PROGRAM_RANKS * SM_ID_LIMIT];
  size_t count = 0;
  for (size_t i = 0; i < at_most(program->blocks, sizeof votes / sizeof *votes); i++) {
    if ((reports[i].rank == 1) == rank) {
      voters[count] = &reports[i];
      votes[count++] = reports[i].sm;
    }
  }
  if (count == 0 || reports_judge(run, votes, count, NULL)) {
    return true;
  }
  const struct sm_report *winner = reports_vote(votes, count);
  for (size_t i = 0; winner && i < count && !program->clue.found; i++) {
    if (votes[i].digest != winner->digest && votes[i].sm < SM_ID_LIMIT) {
      narrow_to_block(run, launch, voters[i], voters[winner - votes]);
    }
  }
  return false;
}

/* The thread's last step, if it is the digest of the round. */
static const struct step_record *closing_step(const struct program *program, unsigned column) {
  unsigned row = 0;
  while (row + 1 < PROGRAM_STEPS_MAX &&
         step_is_written(program_step(program, 0, row + 1, column))) {
    row++;
  }
  const struct step_record *last = program_step(program, 0, row, column);
  return last->step == STEP_term ? last : NULL;
}

/* Whether the thread's transcript is of the same steps as went into the vote. */
static bool is_tied(const struct program *program, unsigned column) {
  const struct step_record *last = closing_step(program, column);
  return last && step_result(last) == ((const uint32_t *)program->trace->host)[column];
}

/* All blocks have agreed. If a wrong step is what they all computed, only the host differs. If it
 * is not, the SM that transcribed it went wrong just then. */
static bool judge_thread(struct run *run, const struct program *program, unsigned column) {
  const struct program_report *report = program_reports(program, 0);
  const uint32_t thread =
      report->rank * PROGRAM_THREADS_MAX + program->args.witnesses.first_thread + column;
  for (unsigned row = 0; row < PROGRAM_STEPS_MAX; row++) {
    const struct step_record *record = program_step(program, 0, row, column);
    if (!step_is_written(record)) {
      break;
    }
    uint64_t expected = program_start(run->seed, 0, thread);
    if (row == 0 ? step_result(record) == expected : step_is_right(record, &expected)) {
      continue;
    }
    run_expect(run, HEXADECIMAL, expected, step_result(record), "against the host");
    step_accuse(&run->result, record, row, expected);
    if (is_tied(program, column)) {
      run_model_disagrees(run);
    } else {
      sm_set_add(&run->result.bad_sms, report->sm.sm);
      run->result.lane = lane_of_thread(report, thread % PROGRAM_THREADS_MAX);
    }
    return false;
  }
  return true;
}

/* The code that transcribes is compiled apart, and may differ where PTX leaves bits open, as in a
 * NaN. So one thread that is tied to the vote is enough. With none the sample has shown nothing,
 * but every SM agrees and every step is right, so nothing speaks against the card either. */
static void judge_sample(struct run *run, const struct program *program) {
  bool tied = false;
  for (unsigned column = 0; column < SAMPLE_THREADS; column++) {
    if (!judge_thread(run, program, column)) {
      return;
    }
    tied |= is_tied(program, column);
  }
  if (!tied) {
    run->result.outcome = OUTCOME_ERROR;
    snprintf(run->result.text, sizeof run->result.text,
             "no thread of the sample of %s went into the digest", run->result.variant);
  }
}

void program_check(struct run *run) {
  struct program *program = run->state;
  bool unanimous = true;
  for (unsigned launch = 0; launch < program->launches; launch++) {
    for (uint32_t rank = 0; rank < PROGRAM_RANKS; rank++) {
      unanimous &= judge_rank(run, program, launch, rank);
    }
  }
  if (program->stage == TRACING) {
    narrow_to_round(run);
  } else if (program->stage == TRANSCRIBING) {
    narrow_to_step(run);
  } else if (unanimous) {
    judge_sample(run, program);
  }
}
