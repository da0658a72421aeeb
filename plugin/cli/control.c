/* `clear`, `drill`, `pause` and `resume`: an operator's word to the plugin, by way of the state
 * directory. They work whether or not collectd is running. */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/invocation.h"
#include "cli/standing.h"
#include "core/health/verdict.h"
#include "core/state/events.h"
#include "core/state/pause.h"
#include "core/state/unsaved.h"
#include "protocol/lock_name.h"

static const double WORKER_PATIENCE = 10; /* seconds; a worker that can be killed takes under two */

static const double PLUGIN_PATIENCE = 3; /* seconds; it looks at the directory once a second */

/* A plugin that cannot use the directory may never hear of a change, so one in that state is asked
 * until `done` holds. False, having said so, if it never does. */
static bool await_plugin(const struct host *host, const char *change, const void *subject,
                         bool (*done)(const struct unsaved *unsaved, const void *subject)) {
  for (double end = clock_steady() + PLUGIN_PATIENCE;; poll(NULL, 0, 50)) {
    struct unsaved unsaved;
    unsaved_ask(&unsaved, host->store.directory.path);
    bool followed = !unsaved.present || (unsaved.cards && done(&unsaved, subject));
    unsaved_free(&unsaved);
    if (followed) {
      return true;
    }
    if (clock_steady() >= end) {
      return complain("the %s is stored, but the running plugin has not followed: %s", change,
                      unsaved.state.problem);
    }
  }
}

static bool has_taken_change(const struct unsaved *unsaved, const void *subject) {
  const struct card *card = subject;
  struct history plugins;
  const struct drill *drill = &card->history.drill;
  if (!unsaved_history(unsaved, card->history.gpu.uuid, &plugins)) {
    return !drill->requested;
  }
  bool drills = !drill->requested || plugins.drill.requested || plugins.drill.until > drill->until;
  return drills && !card->forgotten && plugins.cleared >= card->history.cleared;
}

static bool has_paused(const struct unsaved *unsaved, const void *subject) {
  (void)subject;
  return unsaved->state.paused && !unsaved->state.working;
}

/* Under sudo, whoever called it too. */
static void name_user(char *name, size_t size) {
  const struct passwd *account = getpwuid(getuid());
  const char *caller = getuid() == 0 ? getenv("SUDO_USER") : NULL;
  if (!account) {
    text_set(name, size, "user %u", getuid());
  } else if (caller && caller[0] && strcmp(caller, account->pw_name) != 0) {
    text_set(name, size, "%.32s as %s", caller, account->pw_name);
  } else {
    text_set(name, size, "%s", account->pw_name);
  }
}

typedef const char *card_change(struct store *store, struct card *card, const char *user,
                                const struct options *options);

/* Applies `change` to each card that the operand names, and prints what it says it did. */
static enum status amend(struct invocation *invocation, card_change *change) {
  struct host *host = &invocation->host;
  const struct cycle_options *cycle = &invocation->options.cycle;
  /* After a card is removed or replaced, another may answer to its index or its address. */
  if (!invocation_names_card(invocation, cycle->selectors->kind != SELECT_GLOB)) {
    return STATUS_UNKNOWN;
  }
  char user[USER_SIZE];
  name_user(user, sizeof user);
  host->store.writable = true; /* so that a refusal names its cause */
  for (size_t i = 0; i < host->roster.count; i++) {
    struct card *card = host->roster.cards[i];
    if (cycle_covers(cycle, card)) {
      store_begin(&host->store, card);
      const char *outcome = change(&host->store, card, user, &invocation->options);
      if (!store_commit(&host->store, card)) {
        complain("%s", host->store.problem);
        return STATUS_UNKNOWN;
      }
      if (!await_plugin(host, "change", card, has_taken_change)) {
        return STATUS_UNKNOWN;
      }
      printf("%s: %s\n", card->history.gpu.uuid, outcome);
    }
  }
  if (archive_is_behind(&host->store.archive)) {
    complain("warning: the card's history does not show this: %s", host->store.problem);
  }
  return STATUS_OK;
}

static const char *clear_card(struct store *store, struct card *card, const char *user,
                              const struct options *options) {
  store_catch_up(store, card);
  double now = clock_now().wall;
  struct verdict verdict = verdict_of(card, now);
  char what[TEXT_SIZE] = "";
  if (verdict.conditions) {
    verdict_describe(what, sizeof what, card, verdict);
  }
  store_add_event(
      store, card,
      event_of_clear(&card->history.past, user, options->reason ? options->reason : "", what, now));
  if (history_is_gone(&card->history)) {
    card->forgotten = true;
    return "forgotten; if it comes back it starts afresh, and keeps its history";
  }
  bool has_problem = verdict.conditions || card->history.drill.requested;
  history_clear(&card->history, now);
  card->storage.unsaved_results = 0;
  if (options->given & OPTION_BIT(BASELINES)) {
    history_forget_baselines(&card->history);
    return "cleared, and its baselines will be learned again";
  }
  return has_problem ? "cleared" : "nothing to clear";
}

enum status command_clear(struct invocation *invocation) {
  struct host *host = &invocation->host;
  store_load(&host->store, &host->roster);
  /* A card that was replaced may be forgotten already, and the reason still belongs in its past. */
  if (invocation->options.reason &&
      roster_count_matches(&host->roster, invocation->options.selectors) == 0) {
    standing_recall_removed(host);
  }
  return amend(invocation, clear_card);
}

static const char *request_drill(struct store *store, struct card *card, const char *user,
                                 const struct options *options) {
  card->history.drill.requested = true;
  card->history.drill.sm = (unsigned)options->sm;
  store_add_event(store, card,
                  event_of_drill_request(&card->history.drill, user, clock_now().wall));
  return "the plugin's next cycle will flip a bit and raise a failure marked DRILL";
}

enum status command_drill(struct invocation *invocation) {
  struct host *host = &invocation->host;
  store_load(&host->store, &host->roster);
  /* The plugin may not have met the card yet. */
  if (roster_count_matches(&host->roster, invocation->options.selectors) == 0 &&
      !invocation_survey(invocation, true)) {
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

static bool lock_is_held(const char *name) {
  struct sockaddr_un address = lock_address(name);
  int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (lock < 0) {
    return false;
  }
  bool held = bind(lock, (struct sockaddr *)&address, sizeof address) != 0 && errno == EADDRINUSE;
  close(lock);
  return held;
}

/* The workers of a user who cannot write the directory hold no lock there, but they do hold the
 * card's own. */
static bool await_cards(struct host *host, double deadline) {
  store_load(&host->store, &host->roster);
  for (size_t i = 0; i < host->roster.count; i++) {
    const char *uuid = host->roster.cards[i]->history.gpu.uuid;
    while (lock_is_held(uuid)) {
      if (clock_steady() >= deadline) {
        return complain("paused, but a worker of a `run`, `soak` or `sweep` still holds %s", uuid);
      }
      poll(NULL, 0, 50);
    }
  }
  return true;
}

enum status command_pause(struct invocation *invocation) {
  struct host *host = &invocation->host;
  struct directory *directory = &host->store.directory;
  double length = invocation->options.pause_for;
  struct moment now = clock_now();
  if (!pause_begin(directory, now, length > 0 ? length : INFINITY)) {
    complain("cannot pause: cannot write to %s: %s", directory->path, directory_error(errno));
    return STATUS_UNKNOWN;
  }
  if (!pause_await_workers(directory, WORKER_PATIENCE)) {
    complain("paused, but a worker may still hold a GPU: %s",
             errno == EWOULDBLOCK
                 ? "a `run`, `soak` or `sweep` is at work, or one is stuck in the driver"
                 : directory_error(errno));
    return STATUS_UNKNOWN;
  }
  if (!await_plugin(host, "pause", NULL, has_paused) ||
      !await_cards(host, now.steady + WORKER_PATIENCE)) {
    return STATUS_UNKNOWN;
  }
  printf("paused until %s\n",
         length > 0 ? spell_time(now.wall + length).text : "`gpu-selftest resume`");
  return STATUS_OK;
}

enum status command_resume(struct invocation *invocation) {
  struct directory *directory = &invocation->host.store.directory;
  struct moment now = clock_now();
  bool paused = now.wall < pause_end(directory, now);
  if (!pause_lift(directory)) {
    complain("cannot resume: cannot write to %s: %s", directory->path, directory_error(errno));
    return STATUS_UNKNOWN;
  }
  puts(paused ? "resumed" : "not paused");
  return STATUS_OK;
}
