#include "tests/histories/episodes.h"

#include <jansson.h>
#include <string.h>

#include "core/state/file.h"
#include "protocol/fields.h"
#include "tests/unit/fixtures.h"

/* Cycles within which a card must be hung although each of its workers gives way. */
enum { YIELDS_BOUND = 6 };

/* Makes the card sound and clean, with all that the world shows stored. */
static bool prepare(struct model *model, int card) {
  if (world.disk != DISK_SOUND || !model->cards[card].known || !world_lists(card) ||
      world.excludes[card]) {
    return false;
  }
  world.cards[card] = CARD_SOUND;
  model_cycle(model);
  if (model->cards[card].latched) {
    model_clear(model, card);
  }
  model_check(model);
  return true;
}

void kill_during_a_rerun(struct model *model, int card) {
  if (prepare(model, card)) {
    world.cards[card] = CARD_WRONG;
    world.fatal_card = card;
    monitor_cycle(model->monitor);
    world.fatal_card = NONE;
    world.cards[card] = CARD_SOUND;
    expect_wrong(&model->saved[card], card);
    model_restart(model);
    model_cycle(model);
  }
}

/* Whether `history` has the latest wrong result with its replay, and a `clear` of it if asked. */
static bool journal_tells(struct model *model, int card, bool cleared) {
  json_t *report = NULL;
  plugin_serve_command(model->monitor, command_history, card, &report);
  const json_t *events = json_object_get(report, "events");
  char seed[VALUE_SIZE];
  TEXT_SET(seed, "seed %u", world.wrong_seed);
  bool wrong = false;
  bool released = false;
  for (size_t i = 0; i < json_array_size(events); i++) {
    wrong |= strstr(json_text_at(json_array_get(events, i), "replay"), seed) != NULL;
    released |= strstr(json_text_at(json_array_get(events, i), "released"), seed) != NULL;
  }
  json_decref(report);
  return wrong && released == cleared;
}

/* False if the writes were all over before the kill was due. */
static bool kill_after_writes(struct model *model, int card, int writes) {
  world.wrong_seed++;
  world.cards[card] = CARD_WRONG;
  world_kill_after(card, writes);
  monitor_cycle(model->monitor);
  bool killed = world.dead;
  world_kill_after(NONE, 0);
  world.cards[card] = CARD_SOUND;
  expect_wrong(&model->saved[card], card);
  model_restart(model);
  const struct published published = plugin_settle(model->monitor);
  model_require(model, published.latched[card] || published.observed_wrong[card],
                "a stored result is lost");
  model_require(model, journal_tells(model, card, false), "the journal lacks a latched result");

  world_kill_after(card, writes);
  plugin_serve_command(model->monitor, command_clear, card, NULL);
  world_kill_after(NONE, 0);
  world.dead = false;
  model->cards[card] = (struct expected){true, world.buses[card], .vouched = world.time};
  model_require(model, journal_tells(model, card, true), "a `clear` has lost evidence");
  model_cycle(model);
  model_check(model);
  return killed;
}

void kill_at_every_write(struct model *model, int card) {
  bool more = prepare(model, card);
  for (int writes = 1; more; writes++) {
    more = kill_after_writes(model, card, writes);
  }
}

void kill_after_a_wrong_transfer(struct model *model, int card) {
  int partner = (card + 1) % CARDS;
  if (!model->pairs || !prepare(model, card) || !prepare(model, partner)) {
    return;
  }
  /* No third card is free to tell the two apart. */
  enum condition_of_card before[CARDS];
  memcpy(before, world.cards, sizeof before);
  for (int other = 0; other < CARDS; other++) {
    world.cards[other] =
        other == card || other == partner || !world_lists(other) ? before[other] : CARD_TAKEN;
  }
  model_cycle(model);
  model_check(model);
  world.bad_link = card;
  monitor_cycle(model->monitor);
  world.bad_link = NONE;
  model_restart(model);
  const struct published published = plugin_settle(model->monitor);
  model_require(model,
                published.health[card] == HEALTH_DEGRADED &&
                    published.health[partner] == HEALTH_DEGRADED,
                "a wrong transfer is lost");
  model_clear(model, card);
  model_clear(model, partner);
  memcpy(world.cards, before, sizeof before);
  model_cycle(model);
}

void hang_under_restarting_jobs(struct model *model, int card) {
  if (world.observes[card] || !prepare(model, card)) {
    return;
  }
  world.cards[card] = CARD_HANGS;
  world.restarting = card;
  for (int cycle = 0; plugin_settle(model->monitor).health[card] != HEALTH_FAILED; cycle++) {
    model_require(model, cycle < YIELDS_BOUND, "a hung card does not page");
    model_cycle(model);
  }
  world.restarting = NONE;
}

/* The card's own account goes, unless it holds a wrong result, and its instance starts afresh. */
void split_and_join(struct model *model, int card) {
  if (!prepare(model, card)) {
    return;
  }
  if (random_below(&model->seed, 2)) {
    world.cards[card] = CARD_WRONG;
    model_cycle(model);
    world.cards[card] = CARD_SOUND;
  }
  for (int turn = 0; turn < 2; turn++) {
    world.split[card] = !world.split[card];
    model_cycle(model);
    model_check(model);
    model_restart(model);
    model_cycle(model);
    model_check(model);
  }
}

void fail_one_call_of_an_inventory(struct model *model, int card) {
  if (prepare(model, card)) {
    world.unlisted = card;
    model_cycle(model);
    world.unlisted = NONE;
    model_check(model);
    model_cycle(model);
  }
}

struct told {
  double passed, skipped, jobs;
  double failed_soaks, failed_soaks_in_totals;
};

/* What `history` has of the card; of its jobs, those from this pid on. */
static struct told history_tells(struct model *model, int card, unsigned first_job) {
  json_t *report = NULL;
  struct told told = {0};
  plugin_serve_whole_history(model->monitor, card, &report);
  const json_t *events = json_object_get(report, "events");
  for (size_t i = 0; i < json_array_size(events); i++) {
    const json_t *event = json_array_get(events, i);
    told.passed += json_number_at(json_object_get(event, "outcomes"), "passed");
    told.skipped += json_number_at(json_object_get(event, "outcomes"), "skipped");
    told.jobs += json_number_at(event, "pid") >= first_job;
    told.failed_soaks += strcmp(json_text_at(event, "outcome"), "failed") == 0;
  }
  const json_t *soaks =
      json_object_get(json_array_get(json_object_get(report, "gpus"), 0), "soaks");
  told.failed_soaks_in_totals = json_number_at(json_object_get(soaks, "outcomes"), "failed");
  json_decref(report);
  return told;
}

/* Each exam, skip and job is on record once, whatever the disk did meanwhile. */
void keep_a_record_of_exams(struct model *model, int card) {
  static const enum condition_of_disk disks[] = {DISK_SOUND, DISK_FULL, DISK_STALLED};
  if (!prepare(model, card)) {
    return;
  }
  const unsigned first_job = world.job + 1;
  struct told expected = history_tells(model, card, first_job);
  for (int cycle = 0; cycle < 5; cycle++) {
    const bool taken = random_below(&model->seed, 2);
    const bool new_job = taken && (world.cards[card] != CARD_TAKEN || cycle % 2);
    world.job += new_job;
    expected.jobs += new_job;
    expected.passed += !taken;
    expected.skipped += taken;
    world.cards[card] = taken ? CARD_TAKEN : CARD_SOUND;
    world.time += 61; /* whole minutes could add up to just STALE_AFTER, which is a toss-up */
    if (cycle == 1 || cycle == 3) {
      world_set_disk(cycle == 1 ? disks[random_below(&model->seed, 3)] : DISK_SOUND, true);
      world_await_stalled_write();
    }
    model_cycle(model);
    model_check(model);
  }
  model_restart(model);
  const struct told told = history_tells(model, card, first_job);
  model_require(model, told.passed == expected.passed && told.skipped == expected.skipped,
                "an exam or a skip is not on record exactly once");
  model_require(model, told.jobs == expected.jobs, "a job is not on record exactly once");
  world.cards[card] = CARD_SOUND;
  model_cycle(model);
}

/* On any disk, and stale or latched: only a wrong result changes the verdict. */
void soak_as_it_stands(struct model *model, int card) {
  static const enum condition_of_card conditions[] = {CARD_SOUND, CARD_SOUND,   CARD_WRONG,
                                                      CARD_TAKEN, CARD_NO_CUDA, CARD_GETS_A_JOB};
  struct expected *expected = &model->cards[card];
  if (!expected->known || expected->lost || expected->broken || expected->needs_reset ||
      !world_lists(card) || world.excludes[card]) {
    return;
  }
  world.time += random_below(&model->seed, 3) ? 0 : 1.05 * STALE_AFTER;
  const enum condition_of_card before = world.cards[card];
  world.cards[card] =
      conditions[random_below(&model->seed, sizeof conditions / sizeof *conditions)];
  plugin_soak(model->monitor, card);
  if (world.cards[card] == CARD_WRONG) {
    expect_wrong(expected, card);
  }
  world.cards[card] = before;
}

/* What a soak finds outlasts a kill, and the window goes on from where it was wrong or unfinished.
 */
void fail_in_a_soak(struct model *model, int card) {
  if (!prepare(model, card)) {
    return;
  }
  plugin_soak(model->monitor, card);
  const uint64_t next = world.windows[card] + WINDOW_BYTES;
  const uint64_t choice = random_below(&model->seed, 4);
  const bool wrong = choice < 2;
  const struct told before = history_tells(model, card, 0);
  struct expected *saved = &model->saved[card];
  world.wrong_seed++;
  world.time += 0.01; /* two soaks that end in one millisecond would read as one, written twice */
  world.cards[card] = wrong ? CARD_WRONG : choice == 2 ? CARD_HANGS : CARD_CRASHES;
  world.fatal_card = choice == 0 ? card : NONE;
  plugin_soak(model->monitor, card);
  world.fatal_card = NONE;
  world.cards[card] = CARD_SOUND;
  model_require(model, world.windows[card] == next, "a soak has not moved the window on");
  if (wrong) {
    expect_wrong(saved, card);
  } else {
    saved->broken = true;
    saved->broken_observed = world.observes[card];
  }
  model_restart(model);
  const struct published published = plugin_settle(model->monitor);
  model_require(model,
                published.health[card] == (world.observes[card] ? HEALTH_DEGRADED : HEALTH_FAILED),
                "what a soak found is lost");
  model_require(model, !wrong || journal_tells(model, card, false),
                "the journal lacks a soak's wrong result");
  const struct told after = history_tells(model, card, 0);
  model_require(model,
                choice == 0 || (after.failed_soaks == before.failed_soaks + 1 &&
                                after.failed_soaks_in_totals == before.failed_soaks_in_totals + 1),
                "a failed soak is not told of and counted exactly once");
  model_clear(model, card);
  model_cycle(model);
  model_require(model, world.windows[card] == next, "the window has left the place of a fault");
}

void mend_all(struct model *model, int card) {
  (void)card;
  for (int each = 0; each < CARDS; each++) {
    world.cards[each] = CARD_SOUND;
  }
  model_cycle(model);
  for (int each = 0; each < CARDS; each++) {
    if (model->cards[each].latched) {
      model_clear(model, each);
    }
  }
}

void change_settings(struct model *model, int card) {
  if (world.disk == DISK_STALLED || !world_lists(card)) {
    return;
  }
  const bool excludes = world.excludes[card];
  world.excludes[card] = !excludes && random_below(&model->seed, 4) == 0;
  world.observes[card] ^= !excludes && !world.excludes[card];
  model_write_settings(model);
  plugin_await_reload(model->monitor);
  expect_settings(model->cards);
}

/* Neither the first part of the file, nor a file that stays bad, may end an observation. */
void spoil_the_settings(struct model *model, int card) {
  if (!prepare(model, card)) {
    return;
  }
  /* With no other failure to hide a wrong answer. */
  mend_all(model, card);
  world.observes[card] = true;
  model_write_settings(model);
  plugin_await_reload(model->monitor);
  world.cards[card] = CARD_WRONG;
  model_cycle(model);
  const struct published before = plugin_settle(model->monitor);
  size_t length = 0;
  char *text = file_read("settings.yaml", SIZE_MAX, &length);
  *strstr(text, "gpus:\n") = '\0';
  world_write_settings(text);
  monitor_look(model->monitor);
  for (int turn = 0; turn < 2; turn++) {
    const enum status gate = plugin_serve_command(model->monitor, command_gate, NONE, NULL);
    model_require(model, (gate == STATUS_FAILED) != model_may_take_jobs(model),
                  "settings that are not in force change the hooks' answer");
    char bad[2 * PATH_MAX];
    TEXT_SET(bad, "%s%s", text, card ? "obsreve: true\n" : "gpus: [{");
    world_write_settings(bad);
    plugin_await_reload(model->monitor);
  }
  free(text);
  const struct published after = plugin_settle(model->monitor);
  model_require(model,
                after.settings_rejected &&
                    memcmp(before.health, after.health, sizeof after.health) == 0 &&
                    memcmp(before.observes, after.observes, sizeof after.observes) == 0,
                "a bad file has changed the plugin's settings");
  model_write_settings(model);
  plugin_await_reload(model->monitor);
}

void annul_a_wrong_result(struct model *model, int card) {
  if (!prepare(model, card)) {
    return;
  }
  const unsigned failures = plugin_settle(model->monitor).failures[card];
  world.wrong_seed++;
  world.cards[card] = CARD_WRONG;
  model_cycle(model);
  world.cards[card] = CARD_SOUND;
  model_require(model, plugin_settle(model->monitor).failures[card] == failures + 1,
                "a wrong result is not on the card's record");
  for (int time = 0; time < 2; time++) {
    model_require(model, plugin_serve_false_alarm(model->monitor, card) == STATUS_OK,
                  "a false alarm cannot be cleared");
  }
  model->cards[card] = (struct expected){true, world.buses[card], .vouched = world.time};
  model_check(model);
  model_restart(model);
  model_cycle(model);
  model_require(model, plugin_settle(model->monitor).failures[card] == failures,
                "the card's record is not as it was before a false alarm");
  model_require(model, journal_tells(model, card, true), "a false alarm has lost its evidence");
}

/* With no other failure to hide a route that gives the wrong answer. */
void lose_the_only_bad_card(struct model *model, int card) {
  if (world.disk != DISK_SOUND) {
    return;
  }
  mend_all(model, card);
  model_check(model);
  world.cards[card] = CARD_GONE;
  model_examine(model, true);
  model_check(model);
  model_clear(model, card);
  model_check(model);
  model_examine(model, false);
}

/* What one cycle has read outlasts the log and the plugin, on every route, until that GPU is gone.
 * The switch's error stays for the later steps, in which it must hold up no job. */
void log_a_card_off_the_bus(struct model *model, int card) {
  if (world.disk != DISK_SOUND) {
    return;
  }
  mend_all(model, card);
  world.stranger = world.logs = true;
  model_cycle(model);
  model_require(model, plugin_settle(model->monitor).host_failed, "the log fails no host");
  world.logs = false;
  memcpy(model->saved, model->cards, sizeof model->saved);
  model_restart(model);
  model_cycle(model);
  json_t *report = NULL;
  model_require(
      model,
      plugin_settle(model->monitor).host_failed &&
          plugin_serve_command(model->monitor, command_gate, NONE, NULL) == STATUS_FAILED &&
          plugin_serve_command(model->monitor, command_status, NONE, &report) == STATUS_FAILED &&
          json_object_get(report, "sxid"),
      "what the log said is lost");
  json_decref(report);
  world.stranger = false;
  model_cycle(model);
}

void renumber_the_bus(struct model *model, int card) {
  int other = (int)random_below(&model->seed, CARDS);
  if (world.disk == DISK_SOUND && model->cards[card].known && model->cards[other].known &&
      world_lists(card) && world.cards[other] != CARD_PASSED_ON) {
    model_cycle(model);
    unsigned bus = world.buses[card];
    world.buses[card] = world.buses[other];
    world.buses[other] = bus;
    if (other != card && random_below(&model->seed, 2)) {
      world.cards[other] = CARD_GONE;
    }
    world.boot++;
    world.booted = world.time;
    memcpy(model->saved, model->cards, sizeof model->saved);
    model_restart(model);
    model_cycle(model);
  }
}
