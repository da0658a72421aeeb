/* The collectd module: callbacks and dispatch. Everything else is core's monitor. */
#include <plugin.h>
#include <signal.h>

#include "core/clock.h"
#include "core/monitor.h"

#define PLUGIN "gpu_selftest"

/* Seconds. Workers are done with in two; only a disk that hangs keeps the thread longer. */
static const double SHUTDOWN_PATIENCE = 2.6;

/* collectd queues an 800-byte copy of each value faster than it writes them, and keeps the memory
 * of its longest queue. So the host and each card have a read callback, this many seconds apart. */
static const double READER_SPACING = 0.004;

struct reader {
  size_t subject; /* as monitor_read takes it */
  bool followed;  /* the next subject has its reader */
};

static char *config_path;
static char *worker_path;
static char block_error[MESSAGE_SIZE];
static struct monitor *monitor;
static pthread_t thread;

static void log_message(enum health level, const char *message) {
  static const int priorities[HEALTH_COUNT] = {
      [HEALTH_UNKNOWN] = LOG_INFO,
      [HEALTH_OK] = LOG_INFO,
      [HEALTH_DEGRADED] = LOG_WARNING,
      [HEALTH_FAILED] = LOG_ERR,
  };
  plugin_log(priorities[level], PLUGIN " plugin: %s", message);
}

static void notify(enum health level, const char *subject, const char *message) {
  static const int severities[HEALTH_COUNT] = {
      [HEALTH_UNKNOWN] = NOTIF_WARNING,
      [HEALTH_OK] = NOTIF_OKAY,
      [HEALTH_DEGRADED] = NOTIF_WARNING,
      [HEALTH_FAILED] = NOTIF_FAILURE,
  };
  notification_t notification = {
      .severity = severities[level],
      .time = cdtime(),
      .plugin = PLUGIN,
      .type = "health",
      .type_instance = "overall",
  };
  TEXT_SET(notification.host, "%s", hostname_g);
  TEXT_SET(notification.plugin_instance, "%s", subject);
  TEXT_SET(notification.message, "%s", message);
  plugin_dispatch_notification(&notification);
}

static void submit(void *context, const struct sample *sample) {
  value_list_t *list = context;
  value_t value = {.gauge = sample->value};
  if (sample->is_counter) {
    value.derive = (derive_t)sample->value;
  }
  list->values = &value;
  TEXT_SET(list->plugin_instance, "%s", sample->subject);
  TEXT_SET(list->type, "%s", sample->type);
  TEXT_SET(list->type_instance, "%s", sample->instance);
  plugin_dispatch_values(list);
  list->values = NULL;
}

/* The exec plugin's SIGCHLD handler changes errno, so no handler may run in this thread. */
static void *run_monitor(void *argument) {
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  monitor_run(argument);
  return NULL;
}

/* A mistake is kept for start to report: an error here would stop the whole daemon. */
static int configure(oconfig_item_t *block) {
  for (const oconfig_item_t *item = block->children; item < block->children + block->children_num;
       item++) {
    bool is_config = strcasecmp(item->key, "Config") == 0;
    char **path = is_config ? &config_path : &worker_path;
    if (!is_config && strcasecmp(item->key, "Worker") != 0) {
      TEXT_SET(block_error,
               "unknown option \"%s\" in <Plugin " PLUGIN ">, which takes Config and Worker; "
               "other settings go in the YAML file",
               item->key);
    } else if (cf_util_get_string(item, path) != 0) {
      TEXT_SET(block_error, "%s in <Plugin " PLUGIN "> takes one path, in quotes", item->key);
    }
  }
  return 0;
}

static void start(void) {
  char error[MESSAGE_SIZE];
  TEXT_SET(error, "%s", block_error);
  struct monitor_options options = {
      .config = config_path,
      .worker = worker_path ? worker_path : GPU_SELFTEST_WORKER_PATH,
      .host_name = hostname_g,
      .read_interval = CDTIME_T_TO_DOUBLE(plugin_get_interval()),
      .outlet = {log_message, notify},
  };
  monitor = block_error[0] ? NULL : monitor_create(&options, error, sizeof error);
  if (monitor && plugin_thread_create(&thread, run_monitor, monitor, PLUGIN) != 0) {
    TEXT_SET(error, "cannot start a thread");
    monitor_free(monitor);
    monitor = NULL;
  }
  if (!monitor) {
    TEXT_ADD(error, " (no GPU is being tested)");
    log_message(HEALTH_FAILED, error);
    notify(HEALTH_FAILED, "host", error);
  }
}

static int read_subject(user_data_t *data);

/* A callback keeps the phase of the moment at which it was registered. */
static bool add_reader(size_t subject) {
  struct reader *reader = malloc(sizeof *reader);
  if (!reader) {
    return false;
  }
  *reader = (struct reader){.subject = subject};
  char name[DATA_MAX_NAME_LEN];
  TEXT_SET(name, PLUGIN "-%zu", subject);
  struct timespec spacing = clock_timespec(READER_SPACING);
  nanosleep(&spacing, NULL);
  user_data_t data = {reader, free};
  return plugin_register_complex_read(NULL, name, read_subject, 0, &data) == 0;
}

/* Never fails: collectd would back off from the very card that has something to report. */
static int read_subject(user_data_t *data) {
  struct reader *reader = data->data;
  value_list_t list = {.values_len = 1, .time = cdtime(), .plugin = PLUGIN};
  bool more = monitor_read(monitor, reader->subject, &(struct sample_sink){&list, submit});
  if (more && !reader->followed) {
    reader->followed = add_reader(reader->subject + 1);
  }
  return 0;
}

/* The monitor starts at the first read and not in an init callback, since plugins such as network
 * take no notifications before their own init. */
static int read_host(user_data_t *data) {
  static bool started;
  if (!started) {
    started = true;
    start();
  }
  return monitor ? read_subject(data) : -1;
}

/* collectd frees a read callback's data after the last read and before any plugin's shutdown
 * callback, so no notification can reach a plugin that is already gone. */
static void stop(void *unused) {
  (void)unused;
  if (monitor) {
    monitor_stop(monitor);
    struct timespec deadline = clock_timespec(clock_wall() + SHUTDOWN_PATIENCE);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0) {
      log_message(HEALTH_DEGRADED, "shutting down without waiting for the monitor's thread");
      return;
    }
    monitor_free(monitor);
  }
  free(config_path);
  free(worker_path);
}

void module_register(void) {
  plugin_register_complex_config(PLUGIN, configure);
  static struct reader host;
  plugin_register_complex_read(NULL, PLUGIN, read_host, 0, &(user_data_t){&host, stop});
}
