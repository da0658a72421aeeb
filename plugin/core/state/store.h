/* The cards and the host's verdict in the state directory, shared by the plugin and the command.
 *
 * Files are replaced atomically, so readers take no lock. A writer changes a card between
 * store_begin and store_commit. When the directory cannot be written the history lives on in
 * memory, and is saved once it can be. */
#ifndef CORE_STATE_STORE_H
#define CORE_STATE_STORE_H

#include "core/config/text.h"
#include "core/health/host_verdict.h"
#include "core/health/roster.h"
#include "core/state/directory.h"

struct store {
  struct directory directory;
  bool writable;   /* false keeps every change in memory */
  double patience; /* seconds to wait for another writer */
  int lock;
  char problem[MESSAGE_SIZE]; /* the latest failure; the caller empties it */
};

/* Brings the roster up to date with the directory. A missing directory is an empty one. */
void store_load(struct store *store, struct roster *roster);

/* Rereads the card if another process has written it. False if its file could not be looked at. */
bool store_refresh(struct store *store, struct card *card);

/* Locks, and refreshes. */
void store_begin(struct store *store, struct card *card);

/* Saves the card, or removes its file if it is forgotten, and unlocks. False if that failed. */
bool store_commit(struct store *store, struct card *card);

/* Saves a card that is unsaved or forgotten. */
void store_flush(struct store *store, struct card *card);

/* A host with no file has nothing wrong. */
bool store_read_host(struct store *store, struct host_verdict *verdict);

/* Leaves a file that says the same alone. */
bool store_write_host(struct store *store, const struct host_verdict *verdict);

void store_free(struct store *store);

#endif
