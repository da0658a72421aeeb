/* The state directory: one file a card, shared by the plugin and the command line.
 *
 * Files are replaced atomically, so readers take no lock. A writer changes a card between
 * store_begin and store_commit. When the directory cannot be written the history lives on in
 * memory, and is saved once it can be. */
#ifndef CORE_STATE_STORE_H
#define CORE_STATE_STORE_H

#include "core/config/text.h"
#include "core/health/roster.h"

struct store {
  const char *directory;
  bool writable;   /* false keeps every change in memory */
  bool create;     /* make the directory if it is missing */
  double patience; /* seconds to wait for another writer */
  int lock;
  char problem[MESSAGE_SIZE]; /* the latest failure; the caller empties it */
};

/* Brings the roster up to date with the directory. A missing directory is an empty one. */
void store_load(struct store *store, struct roster *roster, double now);

/* Locks, and rereads the card if another process has written it. */
void store_begin(struct store *store, struct card *card);

/* Saves the card, or removes its file if it is forgotten, and unlocks. False if that failed. */
bool store_commit(struct store *store, struct card *card);

#endif
