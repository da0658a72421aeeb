#include "core/cycle/cycle.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "core/cycle/pairs.h"
#include "core/health/soak.h"
#include "core/state/events.h"
#include "core/state/exam_log.h"
#include "core/state/job_log.h"
#include "protocol/clock.h"

/* What `headroom: auto` leaves free, except at the smallest size. */
#define AUTO_HEADROOM (UINT64_C(4) << 30)

/* How long the memory test leaves data alone before it reads it, where there is time for that. */
#define HOLD_SECONDS 1.0

/* One card's part in a cycle. */
struct cycle_card {
  size_t place;
  struct card *card;
  bool quiet;     /* known to have no job */
  bool undecided; /* its worker may yet say whether it has one */
  bool concluded; /* and not judged yet */
  struct exam exam;
  double wrong_since[PROBE_COUNT]; /* the time of the event for each probe's latest wrong run */
  struct soak_watch soak;          /* in the command's soak only */
};

struct cycle {
  struct host *host;
  const struct cycle_options *options;
  const struct cycle_listener *listener;
  struct cycle_card *cards; /* one for each card of the roster */
  struct pairs *pairs;
};

static bool is_link_quiet(const struct cycle *cycle) {
  bool quiet = true;
  for (size_t i = 0; cycle->cards && i < cycle->host->roster.count; i++) {
    quiet &= cycle->cards[i].quiet;
  }
  return quiet;
}

static bool is_soak(const struct cycle_options *options, bool scheduled) {
  return options->task == TASK_SOAK && options->scheduled == scheduled;
}

static enum exam_kind kind_of(const struct cycle_options *options,
                              const struct circumstances *circumstances) {
  if (options->task != TASK_EXAM) {
    return options->task == TASK_SOAK ? EXAM_SOAK : EXAM_SWEEP;
  }
  if (circumstances->replay || (options->seeded && circumstances->partial)) {
    return EXAM_REPLAY;
  }
  if (circumstances->partial) {
    return EXAM_PARTIAL;
  }
  return options->whole_card && !options->buffer ? EXAM_ALL_MEMORY : EXAM_WHOLE;
}

static void judge(const struct cycle *cycle, size_t place, const struct exam *exam) {
  const struct cycle_options *options = cycle->options;
  struct store *store = &cycle->host->store;
  struct card *card = cycle->host->roster.cards[place];
  if (options->task != TASK_DESCRIBE) {
    /* A soak between cycles has only some of the probes, and may give way at any moment. */
    bool replay = options->variant || options->elements || is_soak(options, true);
    struct circumstances circumstances = {
        .judge_speed = options->task == TASK_EXAM && !replay,
        .speed = {is_link_quiet(cycle), .other_sizes = options->light || options->buffer},
        .replay = replay,
        .partial = options->task == TASK_SWEEP ||
                   (options->probes && (settings_probes(&card->settings) & ~options->probes)),
        .drill_hold = options->drill_hold,
    };
    circumstances.whole_exam = options->task == TASK_EXAM && !replay && !circumstances.partial;
    store_begin(store, card);
    circumstances.now = clock_now().wall;
    card->account.disabled = !card->settings.enabled;
    account_take(&card->account, exam, &card->settings, &circumstances);
    if (is_soak(options, false) && !replay && exam->progress.rounds > 0) {
      soak_watch_conclude(&cycle->cards[place].soak, &card->account);
    }
    pairs_release_departed(cycle->host, card, options->probes);
    /* The soaks between cycles would crowd a journal, unless they find something. */
    const bool failed = exam->attempt == ATTEMPT_FAILED;
    const bool soaked = options->task == TASK_SOAK && (exam->progress.rounds || failed);
    if (soaked && (failed || !options->scheduled)) {
      events_add_soak(card, exam, circumstances.now);
    }
    if (!card->forgotten) {
      events_add_verdict(card, circumstances.now);
    }
    job_log_look(card, exam, is_whole_pass(exam, &circumstances), circumstances.now);
    if (options->task != TASK_SOAK || (soaked && options->scheduled)) {
      exam_log_note(card, exam, kind_of(options, &circumstances), circumstances.now);
    }
    store_commit(store, card);
    card->figures = is_soak(options, true) ? card->figures : figures_of(exam);
    roster_compare_links(&cycle->host->roster);
  }
  if (cycle->listener->on_exam) {
    cycle->listener->on_exam(cycle->listener->context, place, exam);
  }
}

static bool has_link_reading(const struct exam *exam) {
  bool found = false;
  for (enum probe_id probe = 0; probe < PROBE_COUNT; probe++) {
    found |= probe_catalog[probe].bound == BOUND_LINK && exam->results[probe].speed > 0;
  }
  return found && exam->attempt == ATTEMPT_PASSED;
}

/* Link speed is judged only if no card had a job, so a pass with a link reading waits until every
 * worker has said. Anything else is judged as soon as it is concluded. */
static void judge_concluded(const struct cycle *cycle) {
  const struct cycle_card *end = cycle->cards + cycle->host->roster.count;
  bool undecided = false;
  for (const struct cycle_card *each = cycle->cards; each < end; each++) {
    undecided |= each->undecided;
  }
  for (struct cycle_card *each = cycle->cards; each < end; each++) {
    if (each->concluded && !(undecided && has_link_reading(&each->exam))) {
      judge(cycle, each->place, &each->exam);
      each->concluded = false;
    }
  }
}

/* So that nothing that happens later in the cycle can lose a finding. */
static void save_now(const struct cycle *cycle, const struct cycle_card *each) {
  store_begin(&cycle->host->store, each->card);
  store_commit(&cycle->host->store, each->card);
}

static void latch(const struct cycle *cycle, struct cycle_card *each, const struct result *result) {
  store_refresh(&cycle->host->store, each->card);
  double now = each->wrong_since[result->probe] = clock_now().wall;
  events_add_wrong(each->card, &(struct evidence){now, each->exam.plan, .result = *result}, false);
  job_log_look(each->card, &each->exam, false, now);
  if (cycle->listener->on_latch) {
    cycle->listener->on_latch(cycle->listener->context, each->place);
  }
  save_now(cycle, each);
}

static void on_record(void *context, struct worker_call *worker, const struct record *record) {
  const struct cycle *cycle = context;
  struct cycle_card *each = worker->subject;
  struct exam *exam = &each->exam;
  exam_take(exam, record);
  if (!record) {
    return;
  }
  each->quiet = exam->planned && !exam->plan.busy;
  if (is_soak(cycle->options, false)) {
    soak_watch_take(&each->soak, exam, record, &each->card->settings, is_link_quiet(cycle));
  }
  if (record->kind == RECORD_PLAN) {
    each->undecided = false;
    judge_concluded(cycle);
  }
  bool rerun = record->kind == RECORD_RERUN;
  bool wrong = (rerun || record->kind == RECORD_RESULT) &&
               record->result.outcome == OUTCOME_WRONG && !record->result.drill;
  /* A dead SM makes hundreds of variants wrong, and only the first of a run is worth a write. */
  bool first = wrong && !rerun && exam->run_wrong == 1;
  if (first) {
    latch(cycle, each, &record->result);
  } else if (wrong && each->wrong_since[record->result.probe] > 0) {
    enum probe_id probe = record->result.probe;
    const struct result *run = exam->run.probe == probe ? &exam->run : &exam->results[probe];
    events_add_wrong(
        each->card, &(struct evidence){each->wrong_since[probe], exam->plan, .result = *run}, true);
    if (rerun) { /* which has the question */
      save_now(cycle, each);
    }
  }
  if (cycle->listener->on_record) {
    cycle->listener->on_record(cycle->listener->context, each->place, exam, record);
  }
}

/* "Unknown Error" is also what a driver in trouble says of every card, once or for ever. It counts
 * against this one if it keeps coming while the driver answers for others, or has no other. */
static bool stays_unanswered(const struct host *host, const struct card *card) {
  if (!card->listed) {
    return card->account.unanswered >= 1 && host->inventory.driver_answered &&
           (host->inventory.count > 0 || host->roster.count == 1);
  }
  bool other_works = false;
  for (size_t i = 0; i < host->roster.count; i++) {
    const struct card *other = host->roster.cards[i];
    other_works |= other->account.attempt == ATTEMPT_PASSED &&
                   strcmp(other->account.gpu.pci, card->account.gpu.pci) != 0;
  }
  return card->account.unanswered >= 2 && other_works;
}

static probe_set probes_for(const struct cycle_options *options, const struct card *card) {
  return options->probes ? options->probes : card->settings.probes;
}

static bool wants_pairs(const struct cycle_options *options, const struct card *card) {
  return options->task == TASK_EXAM && probes_for(options, card) & PROBE_BIT(PROBE_peer) &&
         (options->variant
              ? peer_way_named(options->variant) < PEER_WAYS
              : !(variant_set_emptied(&card->settings.exclude) & PROBE_BIT(PROBE_peer)));
}

/* A variant that an operator names is run all the same, as a disabled card is. */
static struct variant_set exclusions_for(const struct cycle_options *options,
                                         const struct card *card) {
  struct variant_set set = card->settings.exclude;
  for (enum probe_id probe = 0; options->variant && probe < PROBE_COUNT; probe++) {
    variant_set_put(&set, variant_find(probe, options->variant), false);
  }
  return set;
}

static void on_end(void *context, struct worker_call *worker) {
  const struct cycle *cycle = context;
  struct cycle_card *each = worker->subject;
  struct problem *problem = &each->exam.problem;
  if (problem->kind == PROBLEM_UNANSWERED && stays_unanswered(cycle->host, each->card)) {
    problem->kind = PROBLEM_LOST;
  } else if (problem->kind == PROBLEM_ABSENT && each->card->listed) {
    /* It went a moment ago, and only the next survey can tell where to. */
    problem->kind = PROBLEM_SKIP;
    problem->skip = SKIP_ABSENT;
  }
  worker->end.waited = each->card->account.probes[each->exam.running_probe].waited;
  exam_conclude(&each->exam, &worker->request, &worker->end);
  each->quiet |= each->exam.fault == FAULT_LOST;
  each->undecided = false;
  each->concluded = !wants_pairs(cycle->options, each->card) ||
                    !pairs_admit(cycle->pairs, &cycle->host->roster,
                                 (struct entrant){each->card, worker, .exam = &each->exam});
  judge_concluded(cycle);
}

/* The cards that waited for their pairs are judged only now. */
static void examine_pairs(const struct cycle *cycle) {
  const struct cycle_options *options = cycle->options;
  struct pairs *pairs = cycle->pairs;
  pairs->variant = options->variant;
  pairs->every_pair = options->probes & PROBE_BIT(PROBE_peer);
  pairs->judge_speed = !options->elements && !options->light && !options->buffer;
  pairs->link_quiet = is_link_quiet(cycle);
  pairs_examine(pairs, cycle->host);
  for (size_t i = 0; i < pairs->count; i++) {
    struct cycle_card *each = pairs->entrants[i].call->subject;
    const struct record record = {RECORD_RESULT, .result = each->exam.results[PROBE_peer]};
    if (pairs->entrants[i].latches) {
      latch(cycle, each, &record.result);
    }
    if (pairs->entrants[i].latches && cycle->listener->on_record) {
      cycle->listener->on_record(cycle->listener->context, each->place, &each->exam, &record);
    }
    judge(cycle, each->place, &each->exam);
  }
}

static void forgo(const struct cycle *cycle, size_t place, enum skip skip, const char *reason) {
  struct exam exam = {0};
  exam.card_answers = cycle->host->roster.cards[place]->away[0];
  exam_forgo(&exam, probes_for(cycle->options, cycle->host->roster.cards[place]), skip, reason);
  judge(cycle, place, &exam);
}

/* Short enough for a notification, and for an operator to type. */
static uint64_t fresh_seed(void) {
  uint32_t seed = 0;
  if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) != sizeof seed) {
    seed = (uint32_t)(uint64_t)(clock_wall() * 1e6); /* early in boot there is no entropy yet */
  }
  return seed;
}

static void ask_for_memory(const struct cycle_options *options, const struct card *card,
                           struct request *request) {
  const struct settings *settings = &card->settings;
  request->hold = fmin(HOLD_SECONDS, settings->timeout / 4);
  if (options->scheduled) {
    request->extent = EXTENT_WINDOW;
    request->window = card->account.coverage.next;
    if (options->task == TASK_EXAM) {
      request->hold = fmin(request->hold, settings->interval / 10);
    }
  } else if (options->task == TASK_SOAK || (options->whole_card && !options->buffer)) {
    request->extent = EXTENT_ALL;
  }
}

static struct worker_call worker_for(const struct cycle_options *options, struct cycle_card *each) {
  const struct card *card = each->card;
  const struct settings *settings = &card->settings;
  /* A sweep or a soak means nothing beside a job. */
  bool may_share = options->task == TASK_EXAM && !options->idle_only && !options->emptied;
  enum when_busy when_busy = may_share ? settings->when_busy : WHEN_BUSY_SKIP;
  bool automatic = settings->headroom == QUANTITY_AUTO;
  /* A replay must not pass on other data than it asks for. */
  bool exact = options->buffer > SMALLEST_BUFFER || options->elements;
  struct worker_call worker = {
      .request =
          {
              .task = options->task,
              .gpu = card->account.gpu,
              .probes = probes_for(options, card) & ~PROBE_BIT(PROBE_peer),
              .excluded = exclusions_for(options, card),
              .elements = options->elements,
              .seed = options->seeded ? options->seed : fresh_seed(),
              .buffer = options->buffer ? options->buffer : (uint64_t)settings->buffer,
              .headroom = automatic ? AUTO_HEADROOM : (uint64_t)settings->headroom,
              .may_squeeze = automatic && !exact,
              .emptied = options->emptied,
              .yields = !options->force && !is_soak(options, false),
              .when_busy = options->force ? WHEN_BUSY_FULL : when_busy,
              .light = options->light,
              .patience = is_soak(options, true) ? 0 : fmin(settings->timeout / 3, 10),
              .duration = options->duration,
              .scheduled = is_soak(options, true),
              .one_seed = options->seeded && options->variant,
              .drill = options->drill_hold > 0 && card->account.drill.requested &&
                       !variant_set_names(&settings->exclude, PROBE_sm_int, DRILL_VARIANT),
              .drill_sm = card->account.drill.sm,
          },
      .timeout = settings->timeout,
      .subject = each,
  };
  if (options->scheduled) {
    const struct account *account = &card->account;
    courtesy_ask(&account->courtesy, settings, fmax(account->last_pass, account->watched_since),
                 clock_now().wall, &worker.request);
  }
  ask_for_memory(options, card, &worker.request);
  TEXT_SET(worker.request.user, "%s", settings->user);
  TEXT_SET(worker.request.variant, "%s", options->variant ? options->variant : "");
  /* With nothing to run, the worker still shows that the card is idle and admits a context. */
  if (wants_pairs(options, card) && (options->variant || !worker.request.probes)) {
    worker.request.probes = 0;
    worker.request.variant[0] = '\0';
    worker.request.when_busy = WHEN_BUSY_SKIP;
  }
  return worker;
}

bool cycle_covers(const struct cycle_options *options, const struct card *card) {
  bool covered = options->selector_count == 0;
  for (size_t i = 0; i < options->selector_count; i++) {
    covered |= selector_matches(&options->selectors[i], &card->account.gpu);
  }
  return covered;
}

/* False if the card gets no worker; it has then had its exam, if it is to have one. */
static bool needs_worker(const struct cycle *cycle, struct cycle_card *each) {
  const struct host *host = cycle->host;
  struct card *card = each->card;
  bool asleep = host_card_is_asleep(host, card);
  each->quiet = asleep || card->account.retired;
  if (!cycle_covers(cycle->options, card)) {
    return false;
  }
  card->settings.enabled |= cycle->options->selector_count > 0 && !cycle->options->idle_only;
  if (card->account.retired) {
    forgo(cycle, each->place, SKIP_ABSENT, "no longer present");
  } else if (!card->settings.enabled && cycle->options->task != TASK_DESCRIBE) {
    forgo(cycle, each->place, SKIP_DISABLED, "disabled in the configuration");
  } else if (card->away[0]) {
    forgo(cycle, each->place, SKIP_ABSENT, card->away);
  } else if (asleep) {
    forgo(cycle, each->place, SKIP_SUSPENDED, "runtime-suspended, and a test would wake it");
  } else if (host->inventory.status == INVENTORY_NO_DRIVER) {
    forgo(cycle, each->place, SKIP_ERROR, host->inventory.reason);
  } else {
    return true;
  }
  return false;
}

/* Zeroed, or NULL. Mapped, because malloc would keep these large structures between cycles. */
static struct cycle_card *map_cards(size_t bytes) {
  void *cards = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return cards == MAP_FAILED ? NULL : cards;
}

void cycle_examine(struct host *host, const struct cycle_options *options,
                   const struct cycle_listener *listener) {
  size_t count = host->roster.count;
  size_t cards_bytes = (count + 1) * sizeof(struct cycle_card);
  struct cycle_card *cards = map_cards(cards_bytes);
  struct worker_call *workers = calloc(count + 1, sizeof *workers);
  struct cycle cycle = {host, options, listener, cards, &(struct pairs){0}};
  size_t worker_count = 0;
  for (size_t place = 0; place < count; place++) {
    if (!cards || !workers) {
      forgo(&cycle, place, SKIP_ERROR, "out of memory");
      continue;
    }
    cards[place].place = place;
    cards[place].card = host->roster.cards[place];
    if (needs_worker(&cycle, &cards[place])) {
      cards[place].undecided = true;
      if (is_soak(options, false)) {
        soak_watch_start(&cards[place].soak, &cards[place].card->account);
      }
      struct worker_call *worker = &workers[worker_count++];
      *worker = worker_for(options, &cards[place]);
      /* A driver that hung for the inventory has had its time to start. */
      worker->driver_patience = host->inventory.status == INVENTORY_HUNG
                                    ? 0
                                    : DRIVER_PATIENCE(host->config->host.timeout);
    }
  }
  supervisor_run(&host->supervisor, workers, worker_count,
                 &(struct worker_listener){&cycle, on_record, on_end});
  examine_pairs(&cycle);
  free(workers);
  if (cards) {
    munmap(cards, cards_bytes);
  }
}

void cycle_skip_paused(struct host *host, const struct cycle_listener *listener) {
  struct cycle cycle = {host, &(struct cycle_options){.task = TASK_EXAM}, listener, NULL, NULL};
  for (size_t place = 0; place < host->roster.count; place++) {
    forgo(&cycle, place, SKIP_PAUSED, "paused");
  }
}
