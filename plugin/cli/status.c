/* `status`: stored verdicts and evidence, without touching a GPU. */
#include <inttypes.h>
#include <math.h>

#include "cli/report.h"
#include "core/state/pause.h"
#include "protocol/clock.h"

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
  if (latch_count(latch)) {
    printf("  wrong results: %" PRIu64 ", the latest at %s\n", latch->wrong_results,
           spell_time(latch->latest).text);
  }
  for (size_t i = 0; i < latch_count(latch); i++) {
    printf("  %s\n", spell_time(latch->evidence[i].time).text);
    print_evidence(history->gpu.uuid, &latch->evidence[i].plan, &latch->evidence[i].result);
  }
}

static json_t *json_card(const struct card *card, enum health health, const char *reason) {
  const struct history *history = &card->history;
  json_t *object = json_identity(&history->gpu);
  json_set_text(object, "health", health_names[health]);
  json_set_text(object, "reason", reason);
  if (history->last_pass > 0) {
    json_object_set_new(object, "last_pass", json_real(history->last_pass));
  }
  if (history->drill.requested) {
    json_object_set_new(object, "drill_requested", json_true());
  }
  json_object_set_new(object, "latched", json_latch(history));
  return object;
}

static void print_pause(double end) {
  printf("The plugin is paused until %s.\n",
         isfinite(end) ? spell_time(end).text : "`gpu-selftest resume`");
}

enum status command_status(struct invocation *invocation) {
  struct host *host = &invocation->host;
  const struct cycle_options *cycle = &invocation->options.cycle;
  bool as_json = invocation->options.format == FORMAT_JSON;
  double now = clock_wall();
  store_load(&host->store, &host->roster, now);
  roster_tidy(&host->roster);

  json_t *gpus = json_array();
  size_t cards_by_health[HEALTH_COUNT] = {0};
  bool any = false;
  for (size_t i = 0; i < host->roster.count; i++) {
    const struct card *card = host->roster.cards[i];
    if (!cycle_covers(cycle, card)) {
      continue;
    }
    struct verdict verdict = verdict_of(card, now);
    char reason[MESSAGE_SIZE] = "";
    verdict_describe(reason, sizeof reason, card, verdict);
    cards_by_health[verdict.health]++;
    any = true;
    if (as_json) {
      json_array_append_new(gpus, json_card(card, verdict.health, reason));
    } else {
      print_card(card, verdict.health, reason);
    }
  }

  double end = pause_end(host->store.directory);
  if (as_json) {
    print_json(json_pack("{sOsb}", "gpus", gpus, "paused", now < end));
  } else if (now < end) {
    print_pause(end);
  }
  json_decref(gpus);
  if (host->store.problem[0]) {
    complain("%s", host->store.problem);
  } else if (!any) {
    complain("no verdict%s%s is stored in %s", cycle->selector_count ? " on " : "",
             cycle->selector_count ? cycle->selectors[0].text : "", host->store.directory);
  }
  return status_of(cards_by_health, !host->store.problem[0]);
}
