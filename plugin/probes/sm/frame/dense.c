#include "probes/sm/frame/dense.h"

#include <inttypes.h>
#include <math.h>

#include "probes/sm/frame/heater.h"
#include "probes/sm/frame/screen.h"

/* An instruction that a light exam can afford few questions of is where defects stay hidden. A full
 * exam has the time to make up for that: so many times as much, up to so many thousand a launch.
 * With 10 a soak of 10 s asks over two million, and nine times in ten meets a defect that fires
 * once in a million. Matrix instructions are slow, and each has several results. */
enum { FULL_BOOST = 3, FULL_THOUSANDS = 10, FULL_MATRIX_THOUSANDS = 4 };

static unsigned spelled_lanes(const struct subject *subject) {
  return subject->same_in_every_lane ? 1 : SCREEN_LANES;
}

static uint64_t lane_words(const struct subject *subject) {
  return (uint64_t)subject->questions * subject->result_words;
}

static uint64_t result_at(const struct subject *subject, const uint32_t *words, uint64_t question) {
  return subject->result_words == 1 ? words[question]
                                    : (uint64_t)words[2 * question + 1] << 32 | words[2 * question];
}

uint32_t dense_tiles(const struct run *run, double thousands, unsigned in_a_tile, bool doubles) {
  const unsigned slowness =
      doubles && run->device->fp64_ratio > 2 ? run->device->fp64_ratio / 2 : 1;
  const bool matrix = run->result.probe == PROBE_sm_tensor || run->result.probe == PROBE_sm_wgmma;
  const double enough = matrix ? FULL_MATRIX_THOUSANDS : FULL_THOUSANDS;
  const double least = run->options.light ? 0 : fmin(FULL_BOOST * thousands, enough);
  return (uint32_t)(fmax(thousands, least) * 1024 / in_a_tile / slowness) + 1;
}

/* So that no group of warps idles while the others finish. */
static uint32_t even_tiles(uint32_t tiles) {
  return tiles < DENSE_GROUPS ? tiles : (tiles + DENSE_GROUPS / 2) / DENSE_GROUPS * DENSE_GROUPS;
}

static void plan_sample(struct run *run, struct dense *dense) {
  const struct subject *subject = &dense->subject;
  const uint32_t tiles = at_most(subject->sample_tiles, dense->args.tiles);
  const uint64_t per_tile = (uint64_t)spelled_lanes(subject) * subject->questions;
  dense->args.sample_tiles = tiles;
  dense->sample = run_pinned(run, 4 * per_tile * tiles * subject->result_words);
  dense->expected = run_allocate(run, tiles * per_tile * sizeof *dense->expected);
  for (uint32_t tile = 0; tile < tiles; tile++) {
    subject->expect(run, tile, dense->expected + tile * per_tile);
    dense->args.tied_tiles |= UINT32_C(1) << tile & ~dense->loose_tiles;
  }
}

/* A second run repeats the first with a trace of the launch that failed. A third runs one tile. */
static void follow_clue(struct run *run, struct dense *dense, const struct dense *earlier) {
  dense->args.watched[0] = earlier->clue.sms[0];
  dense->args.watched[1] = earlier->clue.sms[1];
  if (earlier->trace) {
    dense->launches = 1;
    dense->args.first_tile = earlier->clue.tile;
    dense->args.tiles = 1;
    dense->transcript =
        run_output(run, sizeof(uint32_t) * 2 * DENSE_LANES * lane_words(&dense->subject));
  } else {
    dense->traced_launch = earlier->clue.launch;
    dense->trace = run_output(run, sizeof(uint32_t) * 2 * DENSE_LANES * dense->args.tiles);
  }
}

void dense_plan(struct run *run, struct subject subject, void *detail) {
  struct dense *dense = RUN_STATE(run, struct dense);
  dense->subject = subject;
  dense->detail = detail;
  dense->launches = run->options.light ? 1 : DENSE_FULL_LAUNCHES;
  dense->args = (struct dense_args){.seed = run->seed,
                                    .table_bytes = (uint32_t)subject.table_bytes,
                                    .tiles = even_tiles(screen_scale(run->device, subject.tiles)),
                                    .watched = {SM_ID_LIMIT, SM_ID_LIMIT}};
  run->result.elements = (uint64_t)dense->launches * dense->args.tiles * subject.questions;
  dense->table = run_input(run, subject.table_bytes);
  dense->memory = run_scratch(run, subject.memory_bytes);
  if (subject.make_table) {
    subject.make_table(run, dense->table->host);
  }
  const struct dense *earlier = run->earlier ? run->earlier->state : NULL;
  if (earlier && earlier->clue.found) {
    follow_clue(run, dense, earlier);
  }
  if (subject.expect && !dense->transcript) {
    plan_sample(run, dense);
  }
  dense->reports = reports_plan(run, dense->launches);
}

void dense_enqueue(struct run *run) {
  const struct dense *dense = run->state;
  struct dense_args args = dense->args;
  args.table = dense->table->device;
  args.memory = dense->memory->device;
  args.has_scratch = run->scratch_bytes > 0;
  args.transcript = dense->transcript ? dense->transcript->device : 0;
  struct launch on_each_sm = heater_start(run, SCREEN_THREADS);
  args.shared_bytes = on_each_sm.shared_bytes;
  for (unsigned launch = 0; launch < dense->launches; launch++) {
    args.reports = reports_address(run, dense->reports, launch);
    args.sample = dense->sample && launch == 0 ? dense->sample->device : 0;
    args.trace = dense->trace && launch == dense->traced_launch ? dense->trace->device : 0;
    on_each_sm.early = launch > 0 || run->follows_closely;
    run_launch(run, on_each_sm, &args);
    args.first_tile += args.tiles;
  }
  heater_stop(run);
}

bool dense_has_reported(const struct run *run) {
  const struct dense *dense = run->state;
  return reports_have_arrived(dense->reports);
}

/* True if all SMs agree. */
static bool judge_votes(struct run *run, struct dense *dense) {
  const unsigned sms = run->device->sms;
  bool unanimous = true;
  for (unsigned launch = 0; launch < dense->launches; launch++) {
    const struct sm_report *reports = reports_of(run, dense->reports, launch);
    if (reports_judge(run, reports, sms, NULL)) {
      continue;
    }
    unanimous = false;
    const struct sm_report *winner = reports_vote(reports, sms);
    for (unsigned i = 0; winner && i < sms && !dense->clue.found; i++) {
      dense->clue.found = reports[i].digest != winner->digest && reports[i].sm < SM_ID_LIMIT;
      dense->clue.launch = launch;
      dense->clue.sms[0] = reports[i].sm;
      dense->clue.sms[1] = winner->sm;
    }
  }
  return unanimous;
}

static void set_question(struct run *run, struct question_place place, uint64_t expected,
                         uint64_t got) {
  const struct dense *dense = run->state;
  struct question *question = &run->result.question;
  const int digits = 8 * (int)dense->subject.result_words;
  dense->subject.describe(run, place, question->operands);
  snprintf(question->expected, sizeof question->expected, "0x%0*" PRIx64, digits, expected);
  snprintf(question->got, sizeof question->got, "0x%0*" PRIx64, digits, got);
}

/* What a block must report as the digest of these results. */
static uint32_t sample_digest(const struct dense *dense) {
  const unsigned lanes = spelled_lanes(&dense->subject);
  const uint32_t *word = dense->sample->host;
  uint32_t sum = 0;
  for (uint32_t tile = 0; tile < dense->args.sample_tiles; tile++) {
    for (unsigned spelled = 0; spelled < lanes; spelled++) {
      struct tile_digest digest = {0};
      for (uint64_t left = lane_words(&dense->subject); left > 0; left--) {
        tile_take(&digest, *word++);
      }
      const uint32_t term = dense->args.tied_tiles >> tile & 1 ? tile_term(digest, tile) : 0;
      for (unsigned lane = spelled; lane < SCREEN_LANES; lane += lanes) {
        sum += sample_term(term, lane);
      }
    }
  }
  return sum * (DENSE_LANES / SCREEN_LANES);
}

/* All SMs have agreed. If the sample is what they computed and yet is wrong, only the host differs.
 * If it is not, the SM that spelled a wrong result out went wrong just then. */
static void judge_sample(struct run *run, const struct dense *dense) {
  const struct subject *subject = &dense->subject;
  const struct sm_report *reports = reports_of(run, dense->reports, 0);
  const uint32_t spelled = sample_digest(dense);
  const uint64_t per_tile = (uint64_t)spelled_lanes(subject) * subject->questions;
  for (uint64_t i = 0; i < dense->args.sample_tiles * per_tile; i++) {
    const uint64_t got = result_at(subject, dense->sample->host, i);
    if (got == dense->expected[i]) {
      continue;
    }
    const struct question_place place = {i / per_tile, i % per_tile / subject->questions,
                                         i % subject->questions};
    if (!subject->allows || !subject->allows(run, place, dense->expected[i], got)) {
      run_expect(run, HEXADECIMAL, dense->expected[i], got, "against the host");
      set_question(run, place, dense->expected[i], got);
      if (spelled == reports->sample) { /* as it always is in a tile that is not tied */
        run_model_disagrees(run);
      } else {
        sm_set_add(&run->result.bad_sms, reports[place.tile % run->device->sms].sm);
      }
      return;
    }
  }
  if (!run_expect(run, DIGEST, spelled, reports->sample, "digest of the sample")) {
    run_model_disagrees(run);
  }
}

/* The first of `count` words in which the two watched SMs differ; `count` if there is none. */
static uint64_t first_difference(const struct buffer *halves, uint64_t count) {
  const uint32_t *words = halves->host;
  uint64_t i = 0;
  while (i < count && words[i] == words[count + i]) {
    i++;
  }
  return i;
}

/* The suspect's report in this launch, if both watched SMs took part and only it lost the vote. */
static const struct sm_report *suspect_report(const struct run *run, const struct dense *dense,
                                              unsigned launch) {
  const struct sm_report *reports = reports_of(run, dense->reports, launch);
  const struct sm_report *winner = reports_vote(reports, run->device->sms);
  const struct sm_report *suspect = NULL;
  bool witnessed = false;
  for (const struct sm_report *report = reports; winner && report < reports + run->device->sms;
       report++) {
    const bool won = report->digest == winner->digest;
    suspect = report->sm == dense->args.watched[0] && !won ? report : suspect;
    witnessed |= report->sm == dense->args.watched[1] && won;
  }
  return witnessed ? suspect : NULL;
}

static void find_tile(struct run *run, struct dense *dense) {
  const uint64_t count = (uint64_t)dense->args.tiles * DENSE_LANES;
  const uint64_t at = first_difference(dense->trace, count);
  run->once_more = at < count && suspect_report(run, dense, dense->traced_launch);
  dense->clue.found = run->once_more;
  dense->clue.tile = dense->traced_launch * dense->args.tiles + (uint32_t)(at / DENSE_LANES);
  dense->clue.sms[0] = dense->args.watched[0];
  dense->clue.sms[1] = dense->args.watched[1];
}

static void find_question(struct run *run, const struct dense *dense) {
  const struct subject *subject = &dense->subject;
  const uint64_t count = DENSE_LANES * lane_words(subject);
  const uint64_t at = first_difference(dense->transcript, count);
  const struct sm_report *suspect = suspect_report(run, dense, 0);
  if (at < count && suspect) {
    const uint32_t *words = dense->transcript->host;
    const uint64_t question = at / subject->result_words;
    const struct question_place place = {dense->args.first_tile,
                                         question / subject->questions % spelled_lanes(subject),
                                         question % subject->questions};
    set_question(run, place, result_at(subject, words + count, question),
                 result_at(subject, words, question));
    run->result.lane = reports_lane(suspect);
  }
}

void dense_check(struct run *run) {
  struct dense *dense = run->state;
  if (judge_votes(run, dense) && dense->sample) {
    judge_sample(run, dense);
  }
  if (dense->trace) {
    find_tile(run, dense);
  } else if (dense->transcript) {
    find_question(run, dense);
  }
}
