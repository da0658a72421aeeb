/* `clear`, `drill`, `pause` and `resume`: an operator's word to the plugin, by way of the state
 * directory. They work whether or not collectd is running. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "cli/invocation.h"
#include "core/health/verdict.h"
#include "core/state/pause.h"
#include "protocol/clock.h"

static const double WORKER_PATIENCE = 10; /* seconds; a worker that can be killed takes under two */

/* After a card is removed or replaced, another may answer to its index or its address. */
static bool is_ambiguous(const struct roster *roster, const struct selector *selector) {
  const char *first = NULL;
  for (size_t i = 0; selector->kind != SELECT_GLOB && i < roster->count; i++) {
    const struct gpu_identity *gpu = &roster->cards[i]->history.gpu;
    const char *board = gpu->parent_uuid[0] ? gpu->parent_uuid : gpu->uuid;
    if (!selector_matches(selector, gpu)) {
      continue;
    }
    if (first && strcmp(first, board) != 0) {
      return !complain("\"%s\" fits both %s and %s; give the UUID", selector->text, first, board);
    }
    first = board;
  }
  return false;
}

/* Applies `change` to each card that the operand names, and prints what it says it did. */
static enum status amend(struct invocation *invocation,
                         const char *(*change)(struct card *, const struct options *)) {
  struct host *host = &invocation->host;
  const struct cycle_options *cycle = &invocation->options.cycle;
  if (roster_count_matches(&host->roster, cycle->selectors) == 0) {
    complain("no GPU stored in %s matches \"%s\"; %s", host->store.directory,
             cycle->selectors->text,
             host->store.problem[0] ? host->store.problem : "`gpu-selftest status` shows them");
    return STATUS_UNKNOWN;
  }
  if (is_ambiguous(&host->roster, cycle->selectors)) {
    return STATUS_UNKNOWN;
  }
  host->store.writable = true; /* so that a refusal names its cause */
  for (size_t i = 0; i < host->roster.count; i++) {
    struct card *card = host->roster.cards[i];
    if (cycle_covers(cycle, card)) {
      store_begin(&host->store, card);
      const char *outcome = change(card, &invocation->options);
      if (!store_commit(&host->store, card)) {
        complain("%s", host->store.problem);
        return STATUS_UNKNOWN;
      }
      printf("%s: %s\n", card->history.gpu.uuid, outcome);
    }
  }
  return STATUS_OK;
}

static const char *clear_card(struct card *card, const struct options *options) {
  if (card->history.fault == FAULT_LOST) {
    card->forgotten = true;
    return "forgotten; if it comes back it starts afresh";
  }
  bool has_problem = verdict_of(card, clock_wall()).conditions || card->history.drill.requested;
  history_clear(&card->history, clock_wall());
  if (options->given & OPTION_BIT(BASELINES)) {
    history_forget_baselines(&card->history);
    return "cleared, and its baselines will be learned again";
  }
  return has_problem ? "cleared" : "nothing to clear";
}

enum status command_clear(struct invocation *invocation) {
  store_load(&invocation->host.store, &invocation->host.roster, clock_wall());
  return amend(invocation, clear_card);
}

static const char *request_drill(struct card *card, const struct options *options) {
  card->history.drill.requested = true;
  card->history.drill.sm = (unsigned)options->sm;
  return "the plugin's next cycle will flip a bit and raise a failure marked DRILL";
}

enum status command_drill(struct invocation *invocation) {
  struct host *host = &invocation->host;
  store_load(&host->store, &host->roster, clock_wall());
  /* The plugin may not have met the card yet. */
  if (roster_count_matches(&host->roster, invocation->options.selectors) == 0 &&
      !invocation_survey(invocation)) {
    return STATUS_UNKNOWN;
  }
  for (size_t i = 0; i < host->roster.count; i++) {
    const struct card *card = host->roster.cards[i];
    if (cycle_covers(&invocation->options.cycle, card) && !card->settings.enabled) {
      complain("%s is disabled in the configuration, so the plugin would never drill it",
               card->history.gpu.uuid);
      return STATUS_UNKNOWN;
    }
  }
  return amend(invocation, request_drill);
}

enum status command_pause(struct invocation *invocation) {
  const char *directory = invocation->host.store.directory;
  double length = invocation->options.pause_for;
  double end = length > 0 ? clock_wall() + length : INFINITY;
  if (!pause_begin(directory, end)) {
    complain("cannot pause: cannot write to %s: %s", directory, strerror(errno));
    return STATUS_UNKNOWN;
  }
  if (!pause_await_workers(directory, WORKER_PATIENCE)) {
    complain("paused, but a worker may still hold a GPU: %s",
             errno == EWOULDBLOCK ? "one is stuck in the driver" : strerror(errno));
    return STATUS_UNKNOWN;
  }
  printf("paused until %s\n", length > 0 ? spell_time(end).text : "`gpu-selftest resume`");
  return STATUS_OK;
}

enum status command_resume(struct invocation *invocation) {
  const char *directory = invocation->host.store.directory;
  bool paused = clock_wall() < pause_end(directory);
  if (!pause_lift(directory)) {
    complain("cannot resume: cannot write to %s: %s", directory, strerror(errno));
    return STATUS_UNKNOWN;
  }
  puts(paused ? "resumed" : "not paused");
  return STATUS_OK;
}
