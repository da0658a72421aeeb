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
#include "core/state/archive.h"

struct store {
  struct directory directory;
  bool writable;   /* false keeps every change in memory */
  double patience; /* seconds to wait for another writer */
  int lock;
  struct archive archive;
  char problem[MESSAGE_SIZE]; /* the latest failure; the caller empties it */
};

/* Brings the roster up to date with the directory. A missing directory is an empty one. */
void store_load(struct store *store, struct roster *roster);

/* Rereads the card if another process has written it. False if its file could not be looked at. */
bool store_refresh(struct store *store, struct card *card);

/* Locks, and refreshes. */
void store_begin(struct store *store, struct card *card);

/* These add to the card's journal and its job log, for the next commit to write. The first adds
 * what its history shows and the journal lacks; the second takes over the event. */
void store_catch_up(struct store *store, struct card *card);
void store_add_event(struct store *store, const struct card *card, json_t *event);
void store_add_jobs(struct store *store, struct card *card, const struct exam *exam, bool passed);

/* Saves the card, or removes its file if it is forgotten, brings its journal up to date, and
 * unlocks. False if the card could not be saved. */
bool store_commit(struct store *store, struct card *card);

/* Saves a card that is unsaved or forgotten. */
void store_flush(struct store *store, struct card *card);

/* Writes what could not be added to journals and job logs before. */
void store_flush_archive(struct store *store);

/* A host with no file has nothing wrong. */
bool store_read_host(struct store *store, struct host_verdict *verdict);

/* Leaves a file that says the same alone. */
bool store_write_host(struct store *store, const struct host_verdict *verdict);

void store_free(struct store *store);

#endif
