#include "core/state/journal.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/state/events.h"
#include "core/state/format.h"

/* An event is of the first sort that fits it. When a sort has more events than places, the oldest
 * goes that is not among the first few. */
static const struct sort {
  const char *kinds; /* each between spaces; NULL for any */
  const char *key;   /* that it must have, or NULL */
  const char *text;  /* that this key must have, or NULL */
  size_t places;
  size_t first_kept;
} sorts[] = {
    {" wrong ", "wrong_results", NULL, 50, 16},
    {" wrong ", NULL, NULL, 96, 16},
    {" fault hang enforced ", NULL, NULL, 100, 10},
    {" clear ", "released", NULL, 50, 10}, /* a script may clear every card at every boot */
    {" xid ", "class", "hardware", 100, 10},
    {" xid ", NULL, NULL, 50, 0},
    {" health drill removed clear ", NULL, NULL, 100, 0},
    {" soak ", NULL, NULL, 50, 0},
    {NULL, NULL, NULL, 200, 0}, /* the kinds of a later release */
};
enum { SORTS = sizeof sorts / sizeof *sorts };

static size_t sort_of(const json_t *event) {
  const char *kind = json_text_at(event, "kind");
  const struct sort *sort = sorts;
  for (; sort->kinds; sort++) {
    const char *found = strstr(sort->kinds + 1, kind);
    if (found && found[-1] == ' ' && found[strlen(kind)] == ' ' &&
        (!sort->key || json_object_get(event, sort->key)) &&
        (!sort->text || strcmp(json_text_at(event, sort->key), sort->text) == 0)) {
      break;
    }
  }
  return (size_t)(sort - sorts);
}

static bool is_event(const json_t *event) {
  return json_is_number(json_object_get(event, "time")) && json_text_at(event, "kind")[0] &&
         json_is_string(json_object_get(event, "message"));
}

/* An event keeps its time and kind when it is amended. But the time of an Xid is worked out at each
 * reading, and a restored event has only whole seconds and perhaps not its kind. */
static bool is_same(const json_t *a, const json_t *b) {
  if (fabs(json_number_at(a, "time") - json_number_at(b, "time")) >= 1) {
    return false;
  }
  if (json_flag_at(a, "restored") || json_flag_at(b, "restored")) {
    const json_t *original = json_flag_at(b, "restored") ? a : b;
    const json_t *restored = original == a ? b : a;
    return json_object_get(restored, "probe")
               ? json_agree(a, b, "probe") && json_agree(a, b, "seed")
               : json_object_get(original, "probe") || json_object_get(original, "condition") ||
                     json_equal(a, b);
  }
  return json_agree(a, b, "kind") && json_agree(a, b, "probe") && json_agree(a, b, "condition") &&
         json_agree(a, b, json_object_get(a, "log_position") ? "log_position" : "time");
}

static void trim(json_t *events) {
  size_t counts[SORTS] = {0};
  size_t passed[SORTS] = {0};
  for (size_t i = 0; i < json_array_size(events); i++) {
    counts[sort_of(json_array_get(events, i))]++;
  }
  for (size_t i = 0; i < json_array_size(events);) {
    size_t sort = sort_of(json_array_get(events, i));
    if (passed[sort] >= sorts[sort].first_kept && counts[sort] > sorts[sort].places) {
      json_array_remove(events, i);
      counts[sort]--;
    } else {
      passed[sort]++;
      i++;
    }
  }
}

bool journal_add(json_t *events, json_t *more) {
  bool changed = false;
  for (size_t i = 0; i < json_array_size(more); i++) {
    json_t *event = json_array_get(more, i);
    size_t at = 0;
    while (at < json_array_size(events) && !is_same(json_array_get(events, at), event)) {
      at++;
    }
    json_t *known = json_array_get(events, at);
    bool gives_way = known && json_flag_at(event, "restored");
    if (is_event(event) && !gives_way && !json_equal(known, event)) {
      changed |=
          (known ? json_array_set(events, at, event) : json_array_append(events, event)) == 0;
    }
  }
  if (changed) {
    trim(events);
  }
  return changed;
}

bool journal_read(struct directory *directory, const char *uuid, struct journal *journal,
                  bool with_events) {
  size_t length = 0;
  char *text = directory_read(directory, file_name(uuid, JOURNAL).text, &length);
  *journal = (struct journal){.events = json_array()};
  if (!text) {
    return errno == ENOENT;
  }
  for (size_t at = 0; at < length && (with_events || at == 0);) {
    const char *end = memchr(text + at, '\n', length - at);
    size_t line_length = end ? (size_t)(end - text) - at : length - at;
    json_t *line = json_loadb(text + at, line_length, 0, NULL);
    at += line_length + 1;
    if (is_event(line)) {
      json_array_append(journal->events, line);
    } else if (!journal->card) {
      journal->card = json_incref(json_object_get(line, "card"));
    }
    json_decref(line);
  }
  free(text);
  return true;
}

/* Puts the heading before the events. The caller frees the text. */
static char *format(json_t *heading, json_t *events) {
  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  json_array_insert_new(events, 0, json_pack("{sisO}", "version", 1, "card", heading));
  for (size_t i = 0; stream && i < json_array_size(events); i++) {
    json_dumpf(json_array_get(events, i), stream, JSON_COMPACT);
    fputc('\n', stream);
  }
  return stream && fclose(stream) == 0 ? text : NULL;
}

bool journal_write(struct directory *directory, int lock, struct card *card) {
  if (!json_array_size(card->storage.events)) {
    return true;
  }
  struct file_name name = file_name(card->account.gpu.uuid, JOURNAL);
  struct journal journal;
  json_t *events = events_copy(card, false);
  bool written = journal_read(directory, card->account.gpu.uuid, &journal, true) ||
                 (directory_found_damage() && directory_set_aside(directory, name.text));
  json_t *heading = written ? heading_encode(card, journal.card) : NULL;
  /* Evidence can grow in ways that its event does not show. */
  bool amended = latch_count(&card->account.latch) && !json_agree(heading, journal.card, "latch");
  if (written && (journal_add(journal.events, events) || amended)) {
    char *text = format(heading, journal.events);
    written = text && directory_write(directory, name.text, text, READERS_ALL, lock, NULL);
    free(text);
  }
  if (written) {
    json_array_clear(card->storage.events);
  }
  json_decref(heading);
  json_decref(events);
  journal_free(&journal);
  return written;
}

void journal_free(struct journal *journal) {
  json_decref(journal->card);
  json_decref(journal->events);
}
