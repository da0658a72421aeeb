#include "core/state/pause.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/config/text.h"

#define PAUSE_FILE "pause"
#define WORKERS_LOCK "workers.lock"
#define PLUGIN_LOCK "plugin.lock"

static const double SHARED_LOCK_PATIENCE = 0.2; /* seconds; others hold these only for a moment */

/* The file holds the end in milliseconds since the epoch, then the boot and the end on its steady
 * clock. Anything else, an empty file too, means never. */
double pause_end(struct directory *directory, struct moment now) {
  size_t length = 0;
  char *text = directory_read(directory, PAUSE_FILE, &length);
  if (!text) {
    struct stat status;
    if (!directory_status(directory, PAUSE_FILE, &status)) {
      return errno == ETIMEDOUT ? NAN : 0;
    }
    return status.st_nlink ? INFINITY : 0;
  }
  char *rest = NULL;
  long long wall = strtoll(text, &rest, 10);
  bool same_boot = strtoull(rest, &rest, 16) == now.boot;
  long long steady = strtoll(rest, NULL, 10);
  free(text);
  if (wall <= 0) {
    return INFINITY;
  }
  return same_boot ? now.wall - now.steady + (double)steady / 1000 : (double)wall / 1000;
}

bool pause_begin(struct directory *directory, struct moment now, double seconds) {
  char text[MESSAGE_SIZE] = "";
  if (isfinite(seconds)) {
    TEXT_SET(text, "%.0f %" PRIx64 " %.0f\n", (now.wall + seconds) * 1000, now.boot,
             (now.steady + seconds) * 1000);
  }
  directory->create = true;
  int lock = pause_mark_working(directory);
  return lock >= 0 && directory_write(directory, PAUSE_FILE, text, lock, NULL);
}

bool pause_await_workers(struct directory *directory, double patience) {
  int lock = directory_lock(directory, WORKERS_LOCK, LOCK_EX, patience);
  return lock >= 0 && close(lock) == 0;
}

bool pause_lift(struct directory *directory) {
  return directory_remove(directory, PAUSE_FILE);
}

int pause_mark_working(struct directory *directory) {
  return directory_lock(directory, WORKERS_LOCK, LOCK_SH, SHARED_LOCK_PATIENCE);
}

int plugin_mark_running(struct directory *directory) {
  return directory_lock(directory, PLUGIN_LOCK, LOCK_SH, SHARED_LOCK_PATIENCE);
}

bool plugin_is_running(struct directory *directory) {
  return directory_is_locked(directory, PLUGIN_LOCK);
}
