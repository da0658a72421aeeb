#include "core/state/store.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#include "core/state/events.h"
#include "core/state/exam_log.h"
#include "core/state/format.h"
#include "core/state/job_log.h"
#include "core/state/journal.h"
#include "core/state/merge.h"

#define ACCOUNT ".json"
#define MARKER ".wrong"
#define HOST_FILE "host.json"
#define STATE_LOCK "state.lock"

static struct file_name name_of(const struct card *card, const char *suffix) {
  return file_name(card->account.gpu.uuid, suffix);
}

static bool complain(struct store *store, const char *action) {
  TEXT_SET(store->problem, "cannot %s state in %s: %s", action, store->directory.path,
           directory_error(errno));
  return false;
}

/* The names in the directory, each ended by a newline, for the caller to free. */
static char *list(struct store *store) {
  char *names = directory_list(&store->directory);
  if (!names && errno != ENOENT) {
    complain(store, "read");
  }
  return names;
}

/* Takes the next of those names. If it is a card's, gives its UUID and returns its suffix. */
static const char *next_name(char **names, char uuid[UUID_SIZE]) {
  const char *name = strsep(names, "\n");
  size_t length = strcspn(name, ".");
  text_set(uuid, UUID_SIZE, "%.*s", (int)length, name);
  return length < UUID_SIZE && uuid_is_plain(uuid) ? name + length : "";
}

/* For a card whose file is missing or damaged: takes what the heading of its journal knows. */
static bool recall(struct store *store, struct card *card, struct moment now) {
  struct account *account = &card->account;
  struct journal journal;
  struct card recalled = {0};
  bool read = journal_read(&store->directory, account->gpu.uuid, &journal, false) ||
              directory_found_damage() || complain(store, "read");
  if (heading_decode(journal.card, account->gpu.uuid, &recalled.account)) {
    struct account *heading = &recalled.account;
    accounts_align(account, heading, now);
    if (account->attempted > 0) {
      /* Only a `clear` that came meanwhile tells a removal from a file that went missing. */
      card->forgotten |=
          json_flag_at(journal.card, "removed") && heading->cleared > account->cleared;
      const struct account derived = *heading;
      *heading = *account;
      account_take_derived(heading, &derived);
    } else if (heading->failures.failing && !latch_count(&heading->latch)) {
      /* The cause is lost with the file, and passes during a failure vouch for nothing. */
      heading->last_whole_pass = heading->failures.latest.last_pass;
      heading->failures.failing = false;
      heading->noted = (struct verdict){0};
    }
    heading->watched_since = account->watched_since;
    card_merge(card, &recalled, now);
  }
  journal_free(&journal);
  card->storage.unsaved = true;
  card->storage.unsaved_wrong |= account->attempted > 0 && latch_count(&account->latch);
  return read;
}

/* A failure that is over follows the board into and out of MIG mode. */
static void inherit_failures(struct store *store, struct account *account) {
  char *names = list(store);
  for (char *rest = names; rest;) {
    char uuid[UUID_SIZE];
    struct journal journal = {0};
    struct account other;
    if (strcmp(next_name(&rest, uuid), JOURNAL) == 0 &&
        journal_read(&store->directory, uuid, &journal, false) &&
        heading_decode(journal.card, uuid, &other) && !other.failures.failing &&
        strcmp(board_of(&other.gpu), board_of(&account->gpu)) == 0 &&
        other.failures.count > account->failures.count) {
      account->failures = other.failures;
      account->failures.inherited = other.failures.count;
    }
    journal_free(&journal);
  }
  free(names);
}

static bool take_file(struct store *store, struct card *card, struct moment now) {
  struct storage *storage = &card->storage;
  size_t length = 0;
  char *text = directory_read(&store->directory, name_of(card, ACCOUNT).text, &length);
  if (!text && !directory_found_damage()) {
    return complain(store, "read");
  }
  struct card stored = {0};
  char cause[TEXT_SIZE];
  TEXT_SET(cause, "%s", text ? "it describes another GPU" : strerror(errno));
  storage->set_aside = !text || !state_parse(text, length, &stored, cause, sizeof cause) ||
                       strcmp(stored.account.gpu.uuid, card->account.gpu.uuid) != 0;
  bool read = !storage->set_aside || recall(store, card, now);
  if (storage->set_aside) {
    TEXT_SET(card->account.damage, "%s", cause);
  } else {
    card_merge(card, &stored, now);
    storage->serial = stored.account.serial;
    storage->fault = stored.account.fault;
    json_decref(storage->foreign);
    storage->foreign = json_incref(stored.storage.foreign);
  }
  card_release(&stored);
  free(text);
  return read;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_ino == b->st_ino && a->st_size == b->st_size &&
         a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

bool store_refresh(struct store *store, struct card *card) {
  struct storage *storage = &card->storage;
  struct moment now = clock_now();
  struct stat status;
  bool looked = directory_status(&store->directory, name_of(card, ACCOUNT).text, &status);
  bool has_file = status.st_nlink;
  looked = (looked && (has_file || directory_status(&store->directory, name_of(card, JOURNAL).text,
                                                    &status))) ||
           complain(store, "read");
  if (looked && !is_same_file(&status, &storage->seen)) {
    looked = has_file ? take_file(store, card, now) : recall(store, card, now);
  }
  if (looked) {
    storage->has_file = has_file;
    storage->set_aside &= has_file;
    storage->seen = status;
    events_mark_seen(card);
  }
  if (looked && !has_file && card->listed && card->account.attempted <= 0) {
    inherit_failures(store, &card->account);
  }
  account_follow_clock(&card->account, now);
  return looked;
}

/* What a marker keeps of how to replay. A link takes no block only if it is under 60 bytes long,
 * so there is no room for a variant's name, and the replay is of the whole probe. */
enum replay { REPLAY_FULL, REPLAY_LIGHT, REPLAY_SMALLEST, REPLAY_SOAK, REPLAY_ALL_MEMORY };

static enum replay replay_of(const struct evidence *evidence) {
  return evidence->result.heated             ? REPLAY_SOAK
         : evidence->result.bad_words.placed ? REPLAY_ALL_MEMORY
         : plan_is_smallest(&evidence->plan) ? REPLAY_SMALLEST
         : evidence->plan.light              ? REPLAY_LIGHT
                                             : REPLAY_FULL;
}

static void take_replay(struct evidence *evidence, uint64_t replay) {
  evidence->result.heated = evidence->result.on_request = replay == REPLAY_SOAK;
  evidence->result.bad_words.placed = replay == REPLAY_ALL_MEMORY;
  evidence->plan.light = replay == REPLAY_LIGHT || replay == REPLAY_SMALLEST;
  evidence->plan.buffer = replay == REPLAY_SMALLEST ? SMALLEST_BUFFER : 0;
}

static uint64_t next_number(char **rest) {
  return *rest ? strtoull(strsep(rest, " "), NULL, 10) & INT64_MAX : 0;
}

static void take_marker(struct store *store, struct card *card) {
  char *text = latch_count(&card->account.latch)
                   ? NULL
                   : directory_read_marker(&store->directory, name_of(card, MARKER).text);
  if (!text) {
    return;
  }
  struct latch latch = {
      .evidence = {{.result = {.outcome = OUTCOME_WRONG,
                               .text = "the rest of the evidence found no room on the disk",
                               .rerun_failed = true}}}};
  struct result *result = &latch.evidence[0].result;
  char *rest = text;
  TEXT_SET(result->unknown_probe, "%s", strsep(&rest, " "));
  probe_find(result->unknown_probe, &result->probe);
  result->seed = next_number(&rest);
  double time = (double)next_number(&rest);
  latch.evidence[0].time = time > 0 ? time : clock_now().wall;
  latch.suspect_since = (double)next_number(&rest);
  /* A `clear` writes the file first, and removes the marker a moment later. */
  uint64_t failure = next_number(&rest);
  latch.observed = next_number(&rest);
  take_replay(latch.evidence, next_number(&rest));
  if (!failure || failure > card->account.failures.cleared) {
    events_restore_latch(card, &latch);
  }
  free(text);
}

/* "PROBE SEED TIME SUSPECT_SINCE FAILURE OBSERVED REPLAY" of a wrong result that found no room on
 * the disk. */
static void leave_marker(struct store *store, struct card *card) {
  const struct latch *latch = &card->account.latch;
  const struct evidence *first = latch->evidence;
  char text[TEXT_SIZE];
  TEXT_SET(text, "%s %" PRIu64 " %lld %lld %u %d %d", result_probe_name(&first->result),
           first->result.seed, (long long)first->time, (long long)latch->suspect_since,
           card->account.failures.count, latch->observed, replay_of(first));
  card->storage.marked |= directory_mark(&store->directory, name_of(card, MARKER).text, text);
}

void store_load(struct store *store, struct roster *roster) {
  char *names = list(store);
  for (char *rest = names; rest;) {
    char uuid[UUID_SIZE];
    const char *suffix = next_name(&rest, uuid);
    bool marker = strcmp(suffix, MARKER) == 0;
    struct card *card =
        marker || strcmp(suffix, ACCOUNT) == 0 ? roster_card(roster, uuid, clock_now().wall) : NULL;
    if (card) {
      card->storage.marked |= marker;
    }
  }
  free(names);
  for (size_t i = 0; i < roster->count; i++) {
    struct card *card = roster->cards[i];
    store_refresh(store, card);
    if (card->storage.marked) {
      take_marker(store, card);
    }
  }
  roster_take_settings(roster);
}

void store_find_latched(struct store *store, struct roster *roster) {
  char *names = list(store);
  for (char *rest = names; rest;) {
    char uuid[UUID_SIZE];
    struct journal journal = {0};
    struct account heading;
    if (strcmp(next_name(&rest, uuid), JOURNAL) == 0 && !roster_find(roster, uuid) &&
        journal_read(&store->directory, uuid, &journal, false) &&
        heading_decode(journal.card, uuid, &heading) && latch_count(&heading.latch) &&
        !json_flag_at(journal.card, "removed") && roster_card(roster, uuid, clock_now().wall)) {
      store_load(store, roster);
    }
    journal_free(&journal);
  }
  free(names);
}

void store_load_removed(struct store *store, struct roster *roster) {
  char *names = list(store);
  for (char *rest = names; rest;) {
    char uuid[UUID_SIZE];
    bool removed = strcmp(next_name(&rest, uuid), JOURNAL) == 0 && !roster_find(roster, uuid);
    struct card *card = removed ? roster_card(roster, uuid, clock_now().wall) : NULL;
    if (card) {
      store_refresh(store, card);
      card->account.retired = true;
    }
  }
  free(names);
  roster_tidy(roster);
}

static int take_lock(struct store *store) {
  /* After one failure nobody waits again, so a stuck writer costs one wait and not one a card. */
  double patience = store->problem[0] ? 0 : store->patience;
  int lock =
      store->writable ? directory_lock(&store->directory, STATE_LOCK, LOCK_EX, patience) : -1;
  if (store->writable && lock < 0) {
    complain(store, "write");
  }
  return lock;
}

static void unlock(struct store *store) {
  file_close(store->lock);
  store->lock = -1;
}

static bool write_logs(struct store *store, struct card *card) {
  return (journal_write(&store->directory, store->lock, card) &&
          exam_log_write(&store->directory, store->lock, card) &&
          job_log_write(&store->directory, store->lock, card)) ||
         complain(store, "write");
}

void store_begin(struct store *store, struct card *card) {
  store->lock = take_lock(store);
  if (!store_refresh(store, card)) {
    unlock(store); /* a file that could not be read must not be replaced */
  } else if (store->lock >= 0 && !card->storage.unsaved) {
    write_logs(store, card); /* which relieves the card of the events that its file brought */
  }
}

/* The journal comes first, since the file is the only other place for the card's last events. */
static bool forget(struct store *store, struct card *card) {
  struct directory *directory = &store->directory;
  const struct account *account = &card->account;
  const json_t *events = card->storage.events;
  const json_t *last = json_array_get(events, json_array_size(events) - 1);
  if (card->storage.has_file && strcmp(json_text_at(last, "kind"), "removed") != 0) {
    events_add_removal(card, clock_now().wall);
  }
  /* MIG instances come and go without end, so a sound one leaves nothing behind. */
  bool discard = account->gpu.parent_uuid[0] && !account->xids.hardware &&
                 account->failures.count == account->failures.inherited &&
                 account->failures.clearing.time < account->watched_since;
  return (discard ? directory_remove(directory, name_of(card, JOURNAL).text) &&
                        directory_remove(directory, name_of(card, JOB_LOG).text) &&
                        directory_remove(directory, name_of(card, past_jobs.suffix).text) &&
                        directory_remove(directory, name_of(card, exam_log.suffix).text)
                  : write_logs(store, card)) &&
         directory_remove(directory, name_of(card, MARKER).text) &&
         directory_remove(directory, name_of(card, ACCOUNT).text);
}

static bool save(struct store *store, struct card *card) {
  struct storage *storage = &card->storage;
  if (storage->set_aside && !directory_set_aside(&store->directory, name_of(card, ACCOUNT).text)) {
    return false;
  }
  if (card->forgotten) {
    return forget(store, card);
  }
  char *text = state_format(card, false);
  bool saved = text && directory_write(&store->directory, name_of(card, ACCOUNT).text, text,
                                       READERS_ALL, store->lock, &storage->seen);
  if (saved && storage->foreign) {
    json_decref(storage->foreign);
    storage->foreign = json_loads(text, 0, NULL);
    json_object_del(json_object_get(storage->foreign, "history"), "events");
  }
  free(text);
  if (saved) {
    storage->has_file = true;
    storage->serial = card->account.serial;
    storage->fault = card->account.fault;
    storage->set_aside = false;
    events_mark_stored(card);
    storage->marked =
        storage->marked && !directory_remove(&store->directory, name_of(card, MARKER).text);
    write_logs(store, card); /* second, since a disk that is filling up must take the verdict */
  }
  return saved;
}

bool store_commit(struct store *store, struct card *card) {
  if (!card->forgotten) {
    events_add_verdict(card, clock_now().wall);
  }
  card->storage.unsaved = true;
  bool saved = store->lock >= 0 && (save(store, card) || complain(store, "write"));
  /* Without the lock, a `clear` might remove the marker just before we made it again. */
  if (!saved && store->lock >= 0 && card->storage.unsaved_wrong) {
    leave_marker(store, card);
  }
  unlock(store);
  return saved;
}

void store_flush(struct store *store, struct card *card) {
  const struct storage *storage = &card->storage;
  if (!storage->unsaved && !card->forgotten && !json_array_size(storage->events) &&
      !json_array_size(storage->looks)) {
    return;
  }
  store_begin(store, card);
  /* Another process may have latched a failure since the card was retired. */
  card->forgotten &=
      !card->account.retired || !latch_count(&card->account.latch) || !storage->has_file;
  if ((storage->unsaved || card->forgotten) && !store_commit(store, card) && store->writable) {
    /* A card that failed and was replaced waits on the roster until its journal can be written. */
    card->forgotten &= !card->account.retired || !card->account.failures.count ||
                       !json_array_size(storage->events);
  }
  unlock(store);
}

static bool is_same_verdict(const struct host_verdict *a, const struct host_verdict *b) {
  return a->conditions == b->conditions && a->spare == b->spare &&
         strcmp(a->reason, b->reason) == 0 && strcmp(a->off_bus, b->off_bus) == 0 &&
         a->switches.boot == b->switches.boot && a->switches.position == b->switches.position;
}

void store_refresh_host(struct store *store, struct host_verdict *verdict) {
  size_t length = 0;
  char *text = directory_read(&store->directory, HOST_FILE, &length);
  if (!text && errno != ENOENT) {
    complain(store, "read");
    return;
  }
  struct host_verdict stored = {0};
  json_t *json = text ? json_loadb(text, length, 0, NULL) : NULL;
  bool good = fields_decode(host_verdict_fields, json, &stored);
  if (json_flag_at(json, "failed") && host_health(&stored) != HEALTH_FAILED) {
    stored.conditions |= HOST_BIT(HOST_LOST); /* for a cause that only a later release knows */
  } else if (text && !good) {
    stored = (struct host_verdict){
        HOST_BIT(HOST_UNLISTED), .reason = HOST_FILE " is damaged; the next cycle writes it again"};
  }
  /* A failure always counts. Nothing else may displace a verdict that we have yet to save. */
  bool wanted = good ? is_same_verdict(verdict, &store->host) : text && !verdict->conditions;
  if (!is_same_verdict(&stored, &store->host) &&
      (wanted || host_health(&stored) == HEALTH_FAILED)) {
    *verdict = stored;
  }
  store->host = stored;
  store->host_damaged = text && !good;
  json_decref(json);
  free(text);
}

void store_save_host(struct store *store, const struct host_verdict *verdict) {
  if (is_same_verdict(verdict, &store->host)) {
    return;
  }
  json_t *json = fields_encode(host_verdict_fields, verdict);
  json_object_set_new(json, "failed", json_boolean(host_health(verdict) == HEALTH_FAILED));
  char *text = json_dumps(json, JSON_INDENT(1));
  int lock = store->lock >= 0 ? fcntl(store->lock, F_DUPFD_CLOEXEC, 0) : take_lock(store);
  if (text && lock >= 0 &&
      (directory_write(&store->directory, HOST_FILE, text, READERS_ALL, lock, NULL) ||
       complain(store, "write"))) {
    store->host = *verdict;
  }
  file_close(lock);
  free(text);
  json_decref(json);
}
