#include "core/state/merge.h"

#include <string.h>

#include "core/state/events.h"
#include "core/state/journal.h"

void account_take_derived(struct account *account, const struct account *from) {
  account->serial = from->serial;
  account->cleared = from->cleared;
  account->latch = from->latch;
  account->failures = from->failures;
  account->xids = from->xids;
  account->noted = from->noted;
  memcpy(account->unknown_failure, from->unknown_failure, sizeof account->unknown_failure);
}

void accounts_align(struct account *ours, struct account *theirs, struct moment now) {
  account_follow_clock(ours, now);
  account_follow_clock(theirs, now);
  if (ours->cleared <= 0 && theirs->watched_since < ours->watched_since) {
    ours->cleared = theirs->cleared;
  }
}

/* What only we know, and no event tells. */
static void keep_our_own(struct card *card, const struct account *ours, bool ahead, bool cleared) {
  struct account *account = &card->account;
  if (ahead) {
    account->announced_health = ours->announced_health;
    account->announced_conditions = cleared ? 0 : ours->announced_conditions;
  }
  /* Others know of a fault that the file had, and may have seen it end. */
  if (ahead && !cleared && ours->fault && ours->fault != card->storage.fault) {
    account->fault = ours->fault;
    account->fault_outside = ours->fault_outside;
    account->fault_observed = ours->fault_observed;
    memcpy(account->fault_reason, ours->fault_reason, sizeof account->fault_reason);
  }
  /* What our survey found stands: the file may have been written while it ran. */
  account->retired =
      !card->listed && (account->retired || (ours->retired && card->storage.unsaved));
  if (card->listed) {
    account_take_identity(account, &ours->gpu);
  }
}

void card_merge(struct card *card, struct card *other, struct moment now) {
  struct account *account = &card->account;
  struct storage *storage = &card->storage;
  accounts_align(account, &other->account, now);
  const struct account ours = *account;
  const struct account *theirs = &other->account;
  bool cleared = theirs->cleared > ours.cleared;
  bool ahead = storage->unsaved && ours.attempt != ATTEMPT_NONE;
  bool later = !cleared && (ours.attempted > theirs->attempted ||
                            (ahead && ours.attempted >= theirs->attempted));
  /* An old file comes back when a directory is mounted again, or restored from a backup. */
  bool old = !cleared && (theirs->cleared < ours.cleared || theirs->serial < storage->serial);
  *account = later ? ours : *theirs;
  account_take_derived(account, old ? &ours : theirs);
  keep_our_own(card, &ours, ahead, cleared);
  if (theirs->drill.requested) {
    account->drill.requested = true;
    account->drill.sm = theirs->drill.sm;
  }

  /* Their events come first, and ours take the place of any that both have. */
  json_t *events = json_array();
  journal_add(events, other->storage.events);
  journal_add(events, storage->events);
  json_decref(storage->events);
  storage->events = events;
  storage->unsaved_wrong = false;
  bool unstored = events_apply_again(card, cleared);
  if (!cleared) {
    latch_unite(&account->latch, old ? &theirs->latch : &ours.latch);
  }
  storage->unsaved = later || ahead || old || unstored || account->retired != theirs->retired ||
                     latch_count(&account->latch) != latch_count(&theirs->latch);
}
