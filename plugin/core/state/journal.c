#include "core/state/journal.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/fields.h"

enum sort {
  SORT_WRONG,
  SORT_WRONG_AGAIN,
  SORT_FAULT,
  SORT_CLEAR,
  SORT_HARDWARE_XID,
  SORT_OTHER_XID,
  SORT_ROUTINE,
  SORT_COUNT,
};

/* When a sort is full, the oldest event goes that is not among its first few. */
static const struct {
  size_t places;
  size_t first_kept;
} limits[SORT_COUNT] = {
    [SORT_WRONG] = {96, 16},   [SORT_WRONG_AGAIN] = {50, 5},    [SORT_FAULT] = {100, 10},
    [SORT_CLEAR] = {50, 10},   [SORT_HARDWARE_XID] = {100, 10}, [SORT_OTHER_XID] = {50, 0},
    [SORT_ROUTINE] = {100, 0},
};

static bool says(const json_t *event, const char *key, const char *text) {
  return strcmp(json_text_at(event, key), text) == 0;
}

static enum sort sort_of(const json_t *event) {
  if (says(event, "kind", "wrong")) {
    return json_object_get(event, "probe") ? SORT_WRONG : SORT_WRONG_AGAIN;
  }
  if (says(event, "kind", "xid")) {
    return says(event, "class", "hardware") ? SORT_HARDWARE_XID : SORT_OTHER_XID;
  }
  if (says(event, "kind", "fault") || says(event, "kind", "hang")) {
    return SORT_FAULT;
  }
  /* A script may clear every card at every boot. */
  return says(event, "kind", "clear") && json_object_get(event, "released") ? SORT_CLEAR
                                                                            : SORT_ROUTINE;
}

static bool agree(json_t *a, json_t *b, const char *key) {
  return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* The time of an Xid is worked out at each reading, and a marker has only whole seconds. */
static bool is_same(json_t *a, json_t *b) {
  double apart =
      json_number_value(json_object_get(a, "time")) - json_number_value(json_object_get(b, "time"));
  return fabs(apart) < 1 && ((agree(a, b, "probe") && agree(a, b, "seed")) ||
                             agree(a, b, "log_position") || json_equal(a, b));
}

static void trim(json_t *events) {
  size_t counts[SORT_COUNT] = {0};
  size_t passed[SORT_COUNT] = {0};
  for (size_t i = 0; i < json_array_size(events); i++) {
    counts[sort_of(json_array_get(events, i))]++;
  }
  for (size_t i = 0; i < json_array_size(events);) {
    enum sort sort = sort_of(json_array_get(events, i));
    if (passed[sort] >= limits[sort].first_kept && counts[sort] > limits[sort].places) {
      json_array_remove(events, i);
      counts[sort]--;
    } else {
      passed[sort]++;
      i++;
    }
  }
}

void journal_add(json_t *events, json_t *more) {
  for (size_t i = 0; i < json_array_size(more); i++) {
    json_t *event = json_array_get(more, i);
    size_t at = 0;
    while (at < json_array_size(events) && !is_same(json_array_get(events, at), event)) {
      at++;
    }
    if (json_array_set(events, at, event) != 0) {
      json_array_append(events, event);
    }
  }
  trim(events);
}

struct journal journal_parse(const char *text, size_t length) {
  struct journal journal = {.events = json_array()};
  for (size_t at = 0; text && at < length;) {
    const char *end = memchr(text + at, '\n', length - at);
    size_t line_length = end ? (size_t)(end - text) - at : length - at;
    json_t *line = json_loadb(text + at, line_length, 0, NULL);
    at += line_length + 1;
    if (json_is_number(json_object_get(line, "time")) && json_text_at(line, "kind")[0] &&
        json_is_string(json_object_get(line, "message"))) {
      json_array_append(journal.events, line);
    } else if (!journal.card) {
      journal.card = json_incref(json_object_get(line, "card"));
    }
    json_decref(line);
  }
  return journal;
}

char *journal_format(const struct journal *journal) {
  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  if (!stream) {
    return NULL;
  }
  json_t *heading = json_pack("{sisO}", "version", 1, "card", journal->card);
  json_dumpf(heading, stream, JSON_COMPACT);
  json_decref(heading);
  for (size_t i = 0; i < json_array_size(journal->events); i++) {
    fputc('\n', stream);
    json_dumpf(json_array_get(journal->events, i), stream, JSON_COMPACT);
  }
  fputc('\n', stream);
  if (fclose(stream) != 0) {
    free(text);
    return NULL;
  }
  return text;
}

void journal_free(struct journal *journal) {
  json_decref(journal->card);
  json_decref(journal->events);
  *journal = (struct journal){0};
}
