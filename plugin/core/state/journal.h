/* A card's journal as text: a line that says which card it is, then one event a line, each a JSON
 * object. Pure. */
#ifndef CORE_STATE_JOURNAL_H
#define CORE_STATE_JOURNAL_H

#include <jansson.h>

struct journal {
  json_t *card;   /* the lasting_fields of its history; NULL if that line is lost */
  json_t *events; /* in the order in which they came */
};

/* A line that is torn, or is no event, is left out. `text` may be NULL. End with journal_free. */
struct journal journal_parse(const char *text, size_t length);

/* Appends `more`, each in the place of an earlier version of itself if there is one. Each sort of
 * event has a number of places, so that none can push out another. */
void journal_add(json_t *events, json_t *more);

/* The caller frees the text. NULL when memory runs out. */
char *journal_format(const struct journal *journal);

void journal_free(struct journal *journal);

#endif
