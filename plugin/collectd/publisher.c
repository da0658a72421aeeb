#include "collectd/publisher.h"

#include <math.h>
#include <plugin.h>
#include <string.h>

#include "protocol/clock.h"

/* Seconds between cards, in which collectd's writers catch up. */
static const double SPACING = 0.004;

/* The field's last byte stays zero. Formatting would take a tenth of a round's time. */
#define COPY_NAME(field, name) memccpy(field, name, 0, sizeof(field) - 1)

static void submit(void *context, const struct sample *sample) {
  value_list_t *list = context;
  value_t value = {.gauge = sample->value};
  if (sample->is_counter) {
    value.derive = (derive_t)sample->value;
  }
  list->values = &value;
  COPY_NAME(list->plugin_instance, sample->subject);
  COPY_NAME(list->type, sample->type);
  COPY_NAME(list->type_instance, sample->instance);
  plugin_dispatch_values(list);
  list->values = NULL;
}

/* However many cards there are, the pauses take at most half of collectd's interval. */
static void publish_round(struct publisher *publisher) {
  double interval = CDTIME_T_TO_DOUBLE(plugin_get_interval());
  for (size_t subject = 0;; subject++) {
    value_list_t list = {.values_len = 1, .time = cdtime(), .plugin = PLUGIN};
    size_t count = monitor_read(publisher->monitor, subject, &(struct sample_sink){&list, submit});
    if (subject + 1 >= count || publisher->stopping) {
      return;
    }
    struct timespec spacing = clock_timespec(fmin(SPACING, interval / 2 / (double)count));
    nanosleep(&spacing, NULL);
  }
}

/* False once it is to stop and no request is left. */
static bool await_request(struct publisher *publisher) {
  pthread_mutex_lock(&publisher->mutex);
  while (!publisher->requested && !publisher->stopping) {
    pthread_cond_wait(&publisher->changed, &publisher->mutex);
  }
  bool requested = publisher->requested;
  publisher->requested = false;
  pthread_mutex_unlock(&publisher->mutex);
  return requested;
}

void *publisher_run(void *argument) {
  while (await_request(argument)) {
    publish_round(argument);
  }
  return NULL;
}

void publisher_request(struct publisher *publisher) {
  pthread_mutex_lock(&publisher->mutex);
  publisher->requested = true;
  pthread_cond_signal(&publisher->changed);
  pthread_mutex_unlock(&publisher->mutex);
}

void publisher_stop(struct publisher *publisher) {
  pthread_mutex_lock(&publisher->mutex);
  publisher->stopping = true;
  pthread_cond_signal(&publisher->changed);
  pthread_mutex_unlock(&publisher->mutex);
}
