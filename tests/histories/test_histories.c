/* Random histories of a host, through the real monitor, store, `status` and `clear`. After every
 * step their verdicts are compared with a model that knows only what the cards have shown.
 *
 * HISTORIES=N runs more of them, and HISTORY=N just that one. */
#include <jansson.h>
#include <math.h>
#include <unistd.h>

#include "tests/histories/expected.h"
#include "tests/histories/plugin.h"
#include "tests/unit/fixtures.h"

enum { HISTORIES = 12, STEPS = 120, STALE_AFTER = 3600, SEVEN_MINUTES = 420 };

struct model {
  struct expected cards[CARDS];
  struct expected saved[CARDS]; /* what a restart must find */
  struct monitor *monitor;
  uint64_t seed;
  char where[TEXT_SIZE];
};

static void run_cycle(struct model *model) {
  monitor_cycle(model->monitor);
  expect_cycle(model->cards);
  /* Most cards that miscompute do so only now and then. */
  for (int card = 0; card < CARDS; card++) {
    if (world.cards[card] == CARD_WRONG && random_below(&model->seed, 4)) {
      world.cards[card] = CARD_SOUND;
    }
  }
}

static void kill_and_restart(struct model *model) {
  world.dead = true;
  world_await_stalled_write();
  monitor_free(model->monitor);
  world.dead = false;
  /* What a stalled or missing disk was never told is gone. A full one still takes a marker. */
  if (world.disk != DISK_FULL) {
    world_set_disk(DISK_SOUND, true);
  }
  memcpy(model->cards, model->saved, sizeof model->cards);
  for (int card = 0; card < CARDS; card++) {
    model->cards[card].vouched =
        isnan(model->cards[card].vouched) ? world.time : model->cards[card].vouched;
  }
  usleep(2000); /* a killed process would have dropped its locks at once */
  model->monitor = plugin_start();
  run_cycle(model);
}

static void kill_during_a_rerun(struct model *model, int card) {
  if (world.disk == DISK_SOUND && model->cards[card].known && world_lists(card)) {
    world.cards[card] = CARD_WRONG;
    world.fatal_card = card;
    monitor_cycle(model->monitor);
    world.fatal_card = -1;
    model->saved[card].latched = true;
    world.cards[card] = CARD_SOUND;
    kill_and_restart(model);
  }
}

static void clear(struct model *model, int card) {
  struct expected *expected = &model->cards[card];
  /* A card that came back at an address remembered for another would be its replacement. */
  if (world.disk == DISK_STALLED ||
      (world.disk == DISK_FULL && (expected->lost || model->saved[card].lost)) ||
      (expected->lost && bus_is_shared(model->cards, card, world.buses[card]))) {
    return;
  }
  char *output = NULL;
  enum status status = plugin_serve_command(model->monitor, command_clear, card, &output);
  free(output);
  if (status != (world.disk == DISK_SOUND && expected->known ? STATUS_OK : STATUS_UNKNOWN)) {
    fail_msg("%s: clear exits %d", model->where, status);
  }
  if (status == STATUS_OK) {
    *expected = (struct expected){!expected->lost, expected->bus, .vouched = world.time};
  }
}

static void swap_buses(struct model *model, int card, int other) {
  if (world.disk == DISK_SOUND && model->cards[card].known && model->cards[other].known &&
      world_lists(card) && world.cards[other] != CARD_PASSED_ON) {
    run_cycle(model);
    unsigned bus = world.buses[card];
    world.buses[card] = world.buses[other];
    world.buses[other] = bus;
    if (other != card && random_below(&model->seed, 2)) {
      world.cards[other] = CARD_GONE;
    }
    world.boot++;
    world.booted = world.time;
    memcpy(model->saved, model->cards, sizeof model->saved);
    kill_and_restart(model);
  }
}

static void change_disk(struct model *model) {
  bool with_its_files = random_below(&model->seed, 2);
  enum condition_of_disk disk =
      world.disk ? DISK_SOUND : 1 + random_below(&model->seed, DISK_CONDITIONS - 1);
  world_set_disk(disk, with_its_files);
  if (disk == DISK_SOUND) {
    world_await_stalled_write();
  }
}

static const char *take_step(struct model *model) {
  int card = (int)random_below(&model->seed, CARDS);
  uint64_t choice = random_below(&model->seed, 24);
  if (choice < 8) {
    world.cards[card] = random_below(&model->seed, CARD_CONDITIONS);
    if (choice < 4) {
      world.cards[card] = choice ? CARD_SOUND : CARD_WRONG;
    }
    run_cycle(model);
    return "a card changes";
  }
  if (choice < 12) {
    world.time += SEVEN_MINUTES * (double)(1 + random_below(&model->seed, 6));
    if (choice > 8) {
      run_cycle(model);
    }
    return "time passes";
  }
  if (choice < 14) {
    world.clock_error = 86400 * ((double)random_below(&model->seed, 7) - 3);
    return "the clock steps";
  }
  if (choice < 17) {
    change_disk(model);
    return "the disk changes";
  }
  if (choice < 20) {
    clear(model, card);
    return "clear";
  }
  if (choice < 22) {
    kill_and_restart(model);
    return "a kill";
  }
  if (choice == 22) {
    kill_during_a_rerun(model, card);
    return "a kill during a rerun";
  }
  swap_buses(model, card, (int)random_below(&model->seed, CARDS));
  return "a reboot renumbers the bus";
}

static void check_verdicts(const struct model *model, const struct published *published) {
  for (int card = 0; card < CARDS; card++) {
    const struct expected *expected = &model->cards[card];
    bool failed = expected->latched || expected->broken || expected->lost || expected->needs_reset;
    bool stale = !failed && expected->known && world.time - expected->vouched > STALE_AFTER;
    enum health health = published->health[card];
    if (published->latched[card] != expected->latched || (health == HEALTH_FAILED) != failed ||
        (health == HEALTH_DEGRADED) != stale) {
      fail_msg(
          "%s: card %d has health %d and latch %d, where failed is %d, stale %d and latched %d",
          model->where, card, health, published->latched[card], failed, stale, expected->latched);
    }
  }
}

static void check_status(struct model *model, const struct published *published) {
  static const char *const names[HEALTH_COUNT] = {"unknown", "ok", "degraded", "failed"};
  char *output = NULL;
  enum status status = plugin_serve_command(model->monitor, command_status, -1, &output);
  json_t *report = json_loads(output, 0, NULL);
  const json_t *gpus = json_object_get(report, "gpus");
  const char *told[CARDS] = {0};
  for (size_t i = 0; i < json_array_size(gpus); i++) {
    const json_t *gpu = json_array_get(gpus, i);
    told[json_string_value(json_object_get(gpu, "uuid"))[strlen("GPU-")] - '0'] =
        json_string_value(json_object_get(gpu, "health"));
  }
  bool failed = false;
  bool agrees = report != NULL;
  for (int card = 0; card < CARDS; card++) {
    failed |= published->health[card] == HEALTH_FAILED;
    agrees &= strcmp(told[card] ? told[card] : "unknown", names[published->health[card]]) == 0;
  }
  if (!agrees || (status == STATUS_FAILED) != failed ||
      (status == STATUS_OK && published->unwritable)) {
    fail_msg("%s: status exits %d, and disagrees with the metrics:\n%s", model->where, status,
             output);
  }
  json_decref(report);
  free(output);
}

static void note_what_is_saved(struct model *model) {
  for (int card = 0; card < CARDS; card++) {
    struct expected *saved = &model->saved[card];
    if (world.disk == DISK_SOUND) {
      *saved = model->cards[card];
    } else if (world.disk == DISK_FULL && model->cards[card].latched) {
      *saved = saved->known ? *saved : (struct expected){true, .bus = UINT_MAX, .vouched = NAN};
      saved->latched = true;
    }
  }
}

static void live_through(unsigned history) {
  char directory[PATH_MAX];
  char settings[2 * PATH_MAX];
  TEXT_SET(directory, "history-%u", history);
  assert_true(mkdir(directory, 0755) == 0 && chdir(directory) == 0 &&
              getcwd(directory, sizeof directory));
  world = (struct world){.buses = {1, 2, 3, 4}, .boot = 1, .fatal_card = -1};
  TEXT_SET(settings, "{probes: [dot], stale_after: %d, state_dir: %s/state}", STALE_AFTER,
           directory);
  write_file("settings.yaml", settings);

  struct model model = {.seed = history};
  model.monitor = plugin_start();
  run_cycle(&model);
  for (int step = 0; step < STEPS; step++) {
    TEXT_SET(model.where, "history %u, step %d", history, step);
    TEXT_ADD(model.where, " (%s)", step ? take_step(&model) : "the start");
    struct published published = plugin_settle(model.monitor);
    check_verdicts(&model, &published);
    check_status(&model, &published);
    note_what_is_saved(&model);
  }
  world.dead = true;
  world_await_stalled_write();
  monitor_free(model.monitor);
  usleep(2000);
  assert_int_equal(chdir(".."), 0);
}

static unsigned number_in(const char *variable, unsigned otherwise) {
  const char *text = getenv(variable);
  return text ? (unsigned)strtoul(text, NULL, 10) : otherwise;
}

TEST(in_any_history_verdicts_follow_the_evidence_and_status_agrees) {
  unsigned count = getenv("HISTORY") ? 1 : number_in("HISTORIES", HISTORIES);
  for (unsigned i = 0; i < count; i++) {
    live_through(number_in("HISTORY", i));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(in_any_history_verdicts_follow_the_evidence_and_status_agrees),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
