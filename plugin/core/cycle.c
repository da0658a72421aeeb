#include "core/cycle.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

#include "core/file.h"
#include "protocol/clock.h"

/* One card's part in a cycle. */
struct sitting {
  size_t place;
  struct card *card;
  bool quiet;     /* known to have no job */
  bool undecided; /* its worker may yet say whether it has one */
  bool concluded; /* and not judged yet */
  struct exam exam;
};

struct cycle {
  struct host *host;
  const struct order *order;
  const struct cycle_listener *listener;
  struct sitting *sittings; /* one for each card of the roster */
};

static bool is_asleep(const struct host *host, const struct card *card) {
  if (!host->pci_devices || card->retired || !card->history.gpu.pci[0]) {
    return false;
  }
  char path[PATH_MAX];
  TEXT_SET(path, "%s/%s/power/runtime_status", host->pci_devices, card->history.gpu.pci);
  size_t length = 0;
  char *status = file_read(path, VALUE_SIZE, &length);
  bool asleep = status && strncmp(status, "suspend", strlen("suspend")) == 0;
  free(status);
  return asleep;
}

void cycle_survey(struct host *host) {
  inventory_free(&host->inventory);
  host->inventory = (struct inventory){.status = INVENTORY_NOT_TAKEN};
  for (size_t i = 0; i < host->roster.count; i++) {
    if (is_asleep(host, host->roster.cards[i])) {
      return;
    }
  }
  const struct settings *settings = &host->config->host;
  inventory_take(&host->inventory, &host->supervisor, settings->user, settings->timeout);
  roster_reconcile(&host->roster, &host->inventory, clock_wall());
}

void cycle_settle(struct host *host) {
  for (size_t i = 0; i < host->roster.count; i++) {
    struct card *card = host->roster.cards[i];
    if (card->filing.unsaved || card->forgotten) {
      store_begin(&host->store, card);
      card->forgotten &= !card->retired || !latch_count(&card->history.latch);
      store_commit(&host->store, card);
    }
  }
  roster_tidy(&host->roster);
}

static bool is_link_quiet(const struct cycle *cycle) {
  bool quiet = true;
  for (size_t i = 0; cycle->sittings && i < cycle->host->roster.count; i++) {
    quiet &= cycle->sittings[i].quiet;
  }
  return quiet;
}

static void judge(const struct cycle *cycle, size_t place, const struct exam *exam) {
  const struct order *order = cycle->order;
  struct store *store = &cycle->host->store;
  struct card *card = cycle->host->roster.cards[place];
  if (order->task != TASK_DESCRIBE) {
    struct circumstances circumstances = {
        .now = clock_wall(),
        .link_quiet = is_link_quiet(cycle),
        .judge_pace = order->task == TASK_EXAM,
        .partial = order->probes && (card->settings.probes & ~order->probes),
        .drill_hold = order->drill_hold,
    };
    store_begin(store, card);
    history_take(&card->history, exam, &card->settings, &circumstances);
    card->forgotten &= !card->filing.unsaved_latch;
    store_commit(store, card);
    card->figures = figures_of(exam);
  }
  if (cycle->listener->on_exam) {
    cycle->listener->on_exam(cycle->listener->context, place, exam);
  }
}

/* At once, so that nothing that happens later in the cycle can lose it. */
static void latch(struct store *store, const struct sitting *sitting, const struct result *result) {
  struct card *card = sitting->card;
  store_begin(store, card);
  latch_add(&card->history.latch, &(struct evidence){clock_wall(), sitting->exam.plan, *result});
  card->history.verified = false;
  card->filing.unsaved_latch = true;
  card->forgotten = false;
  store_commit(store, card);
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
  const struct sitting *end = cycle->sittings + cycle->host->roster.count;
  bool undecided = false;
  for (const struct sitting *sitting = cycle->sittings; sitting < end; sitting++) {
    undecided |= sitting->undecided;
  }
  for (struct sitting *sitting = cycle->sittings; sitting < end; sitting++) {
    if (sitting->concluded && !(undecided && has_link_reading(&sitting->exam))) {
      judge(cycle, sitting->place, &sitting->exam);
      sitting->concluded = false;
    }
  }
}

static void on_record(void *context, struct job *job, const struct record *record) {
  const struct cycle *cycle = context;
  struct sitting *sitting = job->subject;
  struct exam *exam = &sitting->exam;
  exam_take(exam, record);
  if (!record) {
    return;
  }
  sitting->quiet = exam->planned && !exam->plan.busy;
  if (record->kind == RECORD_PLAN) {
    sitting->undecided = false;
    judge_concluded(cycle);
  }
  if (record->kind == RECORD_RESULT && record->result.outcome == OUTCOME_WRONG &&
      !record->result.drill) {
    latch(&cycle->host->store, sitting, &record->result);
  }
  if (cycle->listener->on_record) {
    cycle->listener->on_record(cycle->listener->context, sitting->card, exam, record);
  }
}

static void on_end(void *context, struct job *job) {
  const struct cycle *cycle = context;
  struct sitting *sitting = job->subject;
  if (sitting->exam.rerunning) {
    /* The wrong result stands, and whatever ended the worker is charged to the same probe. */
    struct record record = {RECORD_RESULT, .result = sitting->exam.mismatch};
    on_record(context, job, &record);
    on_record(context, job, &(struct record){RECORD_START, .start = record.result.probe});
  }
  exam_conclude(&sitting->exam, job, cycle->host->supervisor.worker);
  sitting->quiet |= sitting->exam.fault == FAULT_LOST;
  sitting->undecided = false;
  sitting->concluded = true;
  judge_concluded(cycle);
}

static probe_set probes_for(const struct order *order, const struct card *card) {
  return order->probes ? order->probes : card->settings.probes;
}

static void forgo(const struct cycle *cycle, size_t place, enum attempt attempt,
                  const char *reason) {
  struct exam exam = {0};
  exam_forgo(&exam, probes_for(cycle->order, cycle->host->roster.cards[place]), attempt, reason);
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

static struct job job_for(const struct order *order, struct sitting *sitting) {
  const struct card *card = sitting->card;
  const struct settings *settings = &card->settings;
  /* A sweep or a soak means nothing beside a job. */
  enum when_busy when_busy = order->task == TASK_EXAM ? settings->when_busy : WHEN_BUSY_SKIP;
  struct job job = {
      .request =
          {
              .task = order->task,
              .gpu = card->history.gpu,
              .probes = probes_for(order, card),
              .seed = order->seeded ? order->seed : fresh_seed(),
              .buffer = order->buffer ? order->buffer : (uint64_t)settings->buffer,
              .headroom = (uint64_t)settings->headroom,
              .when_busy = order->force ? WHEN_BUSY_FULL : when_busy,
              .light = order->light,
              .patience = fmin(settings->timeout / 3, 10),
              .duration = order->duration,
              .drill = order->drill_hold > 0 && card->history.drill.requested,
              .drill_sm = card->history.drill.sm,
          },
      .timeout = settings->timeout,
      .subject = sitting,
  };
  TEXT_SET(job.request.user, "%s", settings->user);
  return job;
}

bool order_covers(const struct order *order, const struct card *card) {
  bool covered = order->selector_count == 0;
  for (size_t i = 0; i < order->selector_count; i++) {
    covered |= selector_matches(&order->selectors[i], &card->history.gpu);
  }
  return covered;
}

/* False if the card gets no worker; it has then had its exam, if it is to have one. */
static bool admit(const struct cycle *cycle, struct sitting *sitting) {
  const struct host *host = cycle->host;
  struct card *card = sitting->card;
  bool asleep = is_asleep(host, card);
  sitting->quiet = asleep || card->retired;
  if (!order_covers(cycle->order, card)) {
    return false;
  }
  card->settings.enabled |= cycle->order->selector_count > 0;
  if (card->retired) {
    forgo(cycle, sitting->place, ATTEMPT_SKIPPED, "no longer present");
  } else if (!card->settings.enabled && cycle->order->task != TASK_DESCRIBE) {
    forgo(cycle, sitting->place, ATTEMPT_SKIPPED, "disabled in the configuration");
  } else if (asleep) {
    forgo(cycle, sitting->place, ATTEMPT_SKIPPED, "runtime-suspended, and a test would wake it");
  } else if (host->inventory.status == INVENTORY_NO_DRIVER) {
    forgo(cycle, sitting->place, ATTEMPT_ERROR, host->inventory.reason);
  } else {
    return true;
  }
  return false;
}

/* Zeroed, or NULL. Mapped, because malloc would keep these large structures between cycles. */
static struct sitting *map_sittings(size_t bytes) {
  void *sittings = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return sittings == MAP_FAILED ? NULL : sittings;
}

void cycle_examine(struct host *host, const struct order *order,
                   const struct cycle_listener *listener) {
  size_t count = host->roster.count;
  size_t sittings_bytes = (count + 1) * sizeof(struct sitting);
  struct sitting *sittings = map_sittings(sittings_bytes);
  struct job *jobs = calloc(count + 1, sizeof *jobs);
  struct cycle cycle = {host, order, listener, sittings};
  size_t job_count = 0;
  for (size_t place = 0; place < count; place++) {
    if (!sittings || !jobs) {
      forgo(&cycle, place, ATTEMPT_ERROR, "out of memory");
      continue;
    }
    sittings[place].place = place;
    sittings[place].card = host->roster.cards[place];
    if (admit(&cycle, &sittings[place])) {
      sittings[place].undecided = true;
      jobs[job_count++] = job_for(order, &sittings[place]);
    }
  }
  supervisor_run(&host->supervisor, jobs, job_count,
                 &(struct job_listener){&cycle, on_record, on_end});
  free(jobs);
  if (sittings) {
    munmap(sittings, sittings_bytes);
  }
}

void cycle_skip(struct host *host, const char *reason, const struct cycle_listener *listener) {
  struct cycle cycle = {host, &(struct order){.task = TASK_EXAM}, listener, NULL};
  for (size_t place = 0; place < host->roster.count; place++) {
    forgo(&cycle, place, ATTEMPT_SKIPPED, reason);
  }
}

bool host_has_nameless_failure(const struct host *host) {
  bool nameless = host->inventory.status == INVENTORY_CARD_FAILED;
  for (size_t i = 0; i < host->roster.count; i++) {
    nameless &= host->roster.cards[i]->listed || !host->roster.cards[i]->history.fault;
  }
  return nameless;
}

void host_free(struct host *host) {
  supervisor_free(&host->supervisor);
  inventory_free(&host->inventory);
  roster_free(&host->roster);
}
