/* `status`: stored verdicts and evidence, without touching a GPU. */
#include <inttypes.h>
#include <math.h>

#include "cli/report.h"
#include "core/state/pause.h"
#include "core/state/unsaved.h"

static const double DISK_PATIENCE = 3; /* seconds; a health check is waiting */

static void print_card(const struct card *card, enum health health, const char *reason) {
  const struct history *history = &card->history;
  const struct latch *latch = &history->latch;
  print_heading(&history->gpu);
  print_verdict(health, reason);
  printf("  last pass: %s\n",
         history->last_pass > 0 ? spell_time(history->last_pass).text : "none");
  if (history->drill.requested) {
    printf("  a drill on SM %u waits for the plugin's next cycle\n", history->drill.sm);
  }
  print_xids(&history->xids);
  if (latch_count(latch)) {
    printf("  wrong results: %" PRIu64 ", the latest at %s\n", latch->wrong_results,
           spell_time(latch->latest).text);
  }
  for (size_t i = 0; i < latch_count(latch); i++) {
    printf("  %s\n", spell_time(latch->evidence[i].time).text);
    print_evidence(history->gpu.uuid, &latch->evidence[i].plan, &latch->evidence[i].result);
  }
}

static json_t *json_card(const struct card *card, struct verdict verdict, const char *reason) {
  const struct history *history = &card->history;
  json_t *object = json_identity(&history->gpu);
  json_set_verdict(object, history, verdict, reason);
  if (history->last_pass > 0) {
    json_object_set_new(object, "last_pass", json_real(history->last_pass));
  }
  if (history->drill.requested) {
    json_object_set_new(object, "drill_requested", json_true());
  }
  return object;
}

static void print_pause(double end) {
  printf("The plugin is paused until %s.\n",
         isfinite(end) ? spell_time(end).text : "`gpu-selftest resume`");
}

/* What the files and a running plugin say together. */
struct standing {
  struct host_verdict host;
  double pause_end;
  bool unsaved;
  char doubt[2 * MESSAGE_SIZE]; /* why that may not be all there is to know */
};

static void load(struct invocation *invocation, struct standing *standing) {
  struct host *host = &invocation->host;
  host->store.directory.disk.patience = DISK_PATIENCE;
  /* First, so that whatever the plugin manages to save meanwhile is in the files. */
  struct unsaved unsaved;
  unsaved_ask(&unsaved, host->store.directory.path);
  store_load(&host->store, &host->roster);
  store_read_host(&host->store, &standing->host);
  standing->pause_end = pause_end(&host->store.directory, clock_now());
  TEXT_SET(standing->doubt, "%s", host->store.problem);
  standing->unsaved = unsaved.present;
  if (unsaved.present) {
    unsaved_apply(&unsaved, &host->roster);
    standing->host = unsaved.cards ? unsaved.state.host : standing->host;
    TEXT_SET(standing->doubt, "the running plugin cannot save its verdicts: %s",
             unsaved.state.problem);
  }
  unsaved_free(&unsaved);
  roster_tidy(&host->roster);
  for (size_t i = 0; invocation->bad_settings && i < host->roster.count; i++) {
    host->roster.cards[i]->settings.enabled = !host->roster.cards[i]->history.disabled;
  }
  if (invocation->bad_settings) {
    TEXT_SET(standing->doubt,
             "with bad settings only a failure can be told, and a restarted plugin tests nothing");
  }
}

enum status command_status(struct invocation *invocation) {
  const struct host *host = &invocation->host;
  const struct cycle_options *chosen = &invocation->options.cycle;
  bool as_json = invocation->options.format == FORMAT_JSON;
  struct standing standing = {0};
  load(invocation, &standing);
  struct moment now = clock_now();

  json_t *gpus = json_array();
  size_t cards_by_health[HEALTH_COUNT] = {0};
  bool any = false;
  for (size_t i = 0; i < host->roster.count; i++) {
    struct card *card = host->roster.cards[i];
    if (!cycle_covers(chosen, card)) {
      continue;
    }
    history_follow_clock(&card->history, now);
    struct verdict verdict = verdict_of(card, now.wall);
    char reason[MESSAGE_SIZE] = "";
    verdict_describe(reason, sizeof reason, card, verdict);
    cards_by_health[verdict.health]++;
    any = true;
    if (card->history.attempt == ATTEMPT_ERROR && card->settings.enabled && !standing.doubt[0]) {
      TEXT_SET(standing.doubt, "an error kept %s from being tested", card->history.gpu.uuid);
    }
    if (as_json) {
      json_array_append_new(gpus, json_card(card, verdict, reason));
    } else {
      print_card(card, verdict.health, reason);
    }
  }

  const struct host_verdict *verdict =
      chosen->selector_count ? &(struct host_verdict){0} : &standing.host;
  count_host(cards_by_health, verdict);
  if (!any && !standing.doubt[0]) {
    TEXT_SET(standing.doubt, "no verdict%s%s is stored in %s", chosen->selector_count ? " on " : "",
             chosen->selector_count ? chosen->selectors[0].text : "", host->store.directory.path);
  }
  bool paused = now.wall < standing.pause_end;
  if (as_json) {
    json_t *report = json_pack("{sOsb}", "gpus", gpus, "paused", paused);
    json_set_text(report, "host_health",
                  verdict->conditions ? health_names[host_health(verdict)] : "");
    json_set_text(report, "reason", verdict->conditions ? verdict->reason : standing.doubt);
    json_object_set_new(report, "unsaved", standing.unsaved ? json_true() : NULL);
    print_json(report);
  } else if (verdict->conditions) {
    printf("The host is %s: %s\n", health_names[host_health(verdict)], verdict->reason);
  }
  if (paused && !as_json) {
    print_pause(standing.pause_end);
  }
  json_decref(gpus);
  fflush(stdout); /* a thread that is stuck on the disk can hold up the exit */
  if (standing.doubt[0]) {
    complain("%s", standing.doubt);
  }
  /* Staleness and slowness depend on the settings. */
  cards_by_health[HEALTH_DEGRADED] *= !invocation->bad_settings;
  return status_of(cards_by_health, !standing.doubt[0] && !host_has(verdict, HOST_UNLISTED));
}
