#include "core/state/store.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/state/file.h"
#include "core/state/format.h"

#define SUFFIX ".json"

struct path {
  char text[STATE_DIR_SIZE + NAME_MAX];
};

static struct path path_of(const struct store *store, const struct card *card) {
  struct path path;
  TEXT_SET(path.text, "%s/%s" SUFFIX, store->directory, card->history.gpu.uuid);
  return path;
}

static bool complain(struct store *store, const char *action) {
  TEXT_SET(store->problem, "cannot %s state in %s: %s", action, store->directory,
           errno == EWOULDBLOCK ? "another process holds its lock" : strerror(errno));
  return false;
}

static bool is_same_file(const struct stat *a, const struct stat *b) {
  return a->st_ino == b->st_ino && a->st_size == b->st_size &&
         a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* The file wins, except over failures that have not reached it yet. */
static void adopt(struct card *card, struct history *stored) {
  const struct history *ours = &card->history;
  for (size_t i = 0; card->storage.unsaved_latch && i < latch_count(&ours->latch); i++) {
    latch_add(&stored->latch, &ours->latch.evidence[i]);
  }
  if (card->listed) {
    stored->gpu = ours->gpu;
  }
  card->history = *stored;
  card->storage.unsaved = card->storage.unsaved_latch;
  card->storage.set_aside = false;
}

/* False if the file could not be looked at, and so must not be replaced. */
static bool refresh(struct store *store, struct card *card) {
  struct path path = path_of(store, card);
  struct stat status = {0};
  if (stat(path.text, &status) != 0 && errno != ENOENT && errno != ENOTDIR) {
    return complain(store, "read");
  }
  if (is_same_file(&status, &card->storage.seen)) {
    return true;
  }
  if (status.st_nlink == 0) {
    /* `clear` removes a lost card's file. Any other card is written again. */
    card->forgotten |= card->history.fault == FAULT_LOST || card->retired;
    card->storage = (struct storage){.unsaved = true};
    return true;
  }

  size_t length = 0;
  char *text = file_read(path.text, STATE_BYTES_MAX, &length);
  if (!text && errno != EIO && errno != EFBIG && errno != EISDIR) {
    return complain(store, "read");
  }
  struct history stored;
  char cause[TEXT_SIZE];
  TEXT_SET(cause, "%s", text ? "it describes another GPU" : strerror(errno));
  if (text && state_parse(text, length, &stored, cause, sizeof cause) &&
      strcmp(stored.gpu.uuid, card->history.gpu.uuid) == 0) {
    adopt(card, &stored);
  } else {
    TEXT_SET(card->history.damage, "%s", cause);
    card->storage.set_aside = card->storage.unsaved = true;
  }
  card->storage.seen = status;
  free(text);
  return true;
}

static void enrol_stored_cards(struct store *store, struct roster *roster, double now) {
  DIR *directory = opendir(store->directory);
  if (!directory) {
    if (errno != ENOENT) {
      complain(store, "read");
    }
    return;
  }
  for (const struct dirent *entry; (entry = readdir(directory));) {
    char uuid[UUID_SIZE];
    size_t length = strcspn(entry->d_name, ".");
    TEXT_SET(uuid, "%.*s", (int)length, entry->d_name);
    if (length < UUID_SIZE && strcmp(entry->d_name + length, SUFFIX) == 0 && uuid_is_plain(uuid)) {
      roster_card(roster, uuid, now);
    }
  }
  closedir(directory);
}

void store_load(struct store *store, struct roster *roster, double now) {
  enrol_stored_cards(store, roster, now);
  for (size_t i = 0; i < roster->count; i++) {
    struct card *card = roster->cards[i];
    refresh(store, card);
    card->settings = config_for_gpu(roster->config, &card->history.gpu);
  }
}

void store_begin(struct store *store, struct card *card) {
  store->lock = -1;
  if (store->writable) {
    if (!store->create || directory_make(store->directory)) {
      /* After one failure nobody waits again, so a stuck writer costs one wait and not one a card.
       */
      store->lock = file_lock(store->directory, "state.lock", LOCK_EX,
                              store->problem[0] ? 0 : store->patience);
    }
    if (store->lock < 0) {
      complain(store, "write");
    }
  }
  if (!refresh(store, card) && store->lock >= 0) {
    close(store->lock);
    store->lock = -1;
  }
}

/* A second name and not a move, so that at no moment does the card look new. */
static bool set_aside(const struct path *path, const struct stat *status) {
  struct path aside;
  TEXT_SET(aside.text, "%s.damaged-%lld-%llu", path->text, (long long)status->st_mtim.tv_sec,
           (unsigned long long)status->st_ino);
  return link(path->text, aside.text) == 0 || errno == EEXIST ||
         rename(path->text, aside.text) == 0;
}

static bool save(const struct store *store, struct card *card) {
  struct path path = path_of(store, card);
  if (card->storage.set_aside && !set_aside(&path, &card->storage.seen)) {
    return false;
  }
  if (card->forgotten) {
    return unlink(path.text) == 0 || errno == ENOENT;
  }
  struct stat status;
  char *text = state_format(&card->history);
  bool saved = text && file_replace(store->directory, strrchr(path.text, '/') + 1, text) &&
               stat(path.text, &status) == 0;
  free(text);
  if (saved) {
    card->storage = (struct storage){.seen = status};
  }
  return saved;
}

bool store_commit(struct store *store, struct card *card) {
  card->storage.unsaved = true;
  if (store->lock < 0) {
    return false;
  }
  bool saved = save(store, card) || complain(store, "write");
  close(store->lock);
  store->lock = -1;
  return saved;
}
