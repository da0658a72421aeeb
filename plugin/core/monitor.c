#include "core/monitor.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "core/config/config.h"
#include "core/cycle/schedule.h"
#include "core/publish/snapshot.h"
#include "core/state/pause.h"
#include "protocol/clock.h"

/* Seconds. */
static const double TICK = 1;              /* between looks at the state directory */
static const double LOCK_PATIENCE = 0.3;   /* short, since it may delay a shutdown */
static const double DRILL_HOLD_MOST = 600; /* unless collectd reads more rarely still */

struct monitor {
  struct config config;
  struct host host;
  struct notifier notifier;
  struct snapshot snapshot;
  struct host_facts facts;
  double offset;
  double drill_hold;
  int stop; /* an eventfd, readable from monitor_stop on */
};

static bool await_stop(const struct monitor *monitor, double seconds) {
  struct pollfd watch = {.fd = monitor->stop, .events = POLLIN};
  return poll(&watch, 1, (int)ceil(fmax(seconds, 0) * 1000)) > 0;
}

static bool is_paused(const struct monitor *monitor) {
  return clock_wall() < pause_end(monitor->config.host.state_dir);
}

static bool should_stop(void *context) {
  return await_stop(context, 0) || is_paused(context);
}

struct monitor *monitor_create(const struct monitor_options *options, char *error, size_t size) {
  struct monitor *monitor = calloc(1, sizeof *monitor);
  text_set(error, size, "out of memory or descriptors");
  if (!monitor) {
    return NULL;
  }
  pthread_mutex_init(&monitor->snapshot.mutex, NULL);
  monitor->stop = eventfd(0, EFD_CLOEXEC);
  if (monitor->stop < 0 || !config_load(options->config, &monitor->config, error, size)) {
    monitor_free(monitor);
    return NULL;
  }
  const struct settings *settings = &monitor->config.host;
  monitor->host = (struct host){
      .config = &monitor->config,
      .roster.config = &monitor->config,
      .store = {settings->state_dir, .writable = true, .create = true, .patience = LOCK_PATIENCE},
      .supervisor = {options->worker, .should_stop = should_stop, .context = monitor},
      .pci_devices = PCI_DEVICES_DIRECTORY,
  };
  monitor->notifier.outlet = options->outlet;
  monitor->offset = schedule_offset(options->host_name, settings->splay);
  /* Long enough to be read, scraped and evaluated several times over. */
  monitor->drill_hold =
      fmax(fmin(2 * settings->interval, DRILL_HOLD_MOST), 5 * fmax(options->read_interval, 1));
  return monitor;
}

/* Publishes and announces whatever time, the inventory or the command line has changed. */
static void take_stock(struct monitor *monitor) {
  struct host *host = &monitor->host;
  for (size_t i = 0; i < host->roster.count; i++) {
    if (host->roster.cards[i]->forgotten) {
      notify_forgotten(&monitor->notifier, host->roster.cards[i]);
    }
  }
  cycle_settle(host);
  monitor->facts.paused = is_paused(monitor);
  monitor->facts.state_unwritable = host->store.problem[0];
  snapshot_set(&monitor->snapshot, &host->roster, &monitor->facts);
  notify_host(&monitor->notifier, host, &monitor->facts);
  for (size_t i = 0; i < host->roster.count; i++) {
    notify_verdict(&monitor->notifier, host, host->roster.cards[i], clock_wall());
  }
}

static void on_record(void *context, size_t place, const struct exam *exam,
                      const struct record *record) {
  const struct monitor *monitor = context;
  notify_record(&monitor->notifier, monitor->host.roster.cards[place], exam, record);
}

static void on_exam(void *context, size_t place, const struct exam *exam) {
  (void)exam;
  struct monitor *monitor = context;
  struct card *card = monitor->host.roster.cards[place];
  /* Only this thread writes the snapshot, so it may read it without the lock. */
  if (place < monitor->snapshot.count) {
    notify_attempt(&monitor->notifier, card, monitor->snapshot.cards[place].history.attempt);
  }
  snapshot_set_card(&monitor->snapshot, place, card);
  if (!card->forgotten) {
    notify_verdict(&monitor->notifier, &monitor->host, card, clock_wall());
  }
}

static void note_inventory(struct host_facts *facts, const struct host *host) {
  enum inventory_status status = host->inventory.status;
  if (status != INVENTORY_NOT_TAKEN) {
    facts->counted = true;
    facts->gpus = host->inventory.count;
    facts->driver_missing = status == INVENTORY_NO_DRIVER;
    facts->inventory_failed = status != INVENTORY_COMPLETE;
  }
}

static void run_cycle(struct monitor *monitor) {
  struct host *host = &monitor->host;
  struct cycle_listener listener = {monitor, on_record, on_exam};
  host->supervisor.inherited_lock = pause_mark_working(monitor->config.host.state_dir);
  if (is_paused(monitor)) {
    cycle_skip(host, "paused", &listener);
  } else {
    cycle_survey(host);
    note_inventory(&monitor->facts, host);
    take_stock(monitor);
    cycle_examine(host, &(struct cycle_options){TASK_EXAM, .drill_hold = monitor->drill_hold},
                  &listener);
    if (host->inventory.status != INVENTORY_NOT_TAKEN) {
      monitor->facts.card_failed = host_has_nameless_failure(host);
    }
    notify_inventory(&monitor->notifier, host, &monitor->facts);
  }
  if (host->supervisor.inherited_lock >= 0) {
    close(host->supervisor.inherited_lock);
  }
}

void monitor_run(struct monitor *monitor) {
  struct host *host = &monitor->host;
  double interval = monitor->config.host.interval;
  /* What an earlier process saw vouches for nothing until this one has tried the card. */
  store_load(&host->store, &host->roster, clock_wall());
  for (size_t i = 0; i < host->roster.count; i++) {
    host->roster.cards[i]->history.attempt = ATTEMPT_NONE;
  }

  double due = 0;
  for (;;) {
    take_stock(monitor);
    if (clock_wall() >= due) {
      run_cycle(monitor);
      take_stock(monitor);
      due = INFINITY;
    }
    /* Also brings the next cycle forward if the clock has been set back. */
    due = fmin(due, schedule_next(clock_wall(), interval, monitor->offset));
    if (await_stop(monitor, fmin(due - clock_wall(), TICK))) {
      return;
    }
    host->store.problem[0] = '\0';
    store_load(&host->store, &host->roster, clock_wall());
  }
}

size_t monitor_read(struct monitor *monitor, size_t subject, const struct sample_sink *sink) {
  return snapshot_read(&monitor->snapshot, subject, clock_wall(), sink);
}

void monitor_stop(struct monitor *monitor) {
  eventfd_write(monitor->stop, 1);
}

void monitor_free(struct monitor *monitor) {
  host_free(&monitor->host);
  snapshot_free(&monitor->snapshot);
  config_free(&monitor->config);
  if (monitor->stop >= 0) {
    close(monitor->stop);
  }
  free(monitor);
}
