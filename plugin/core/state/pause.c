#include "core/state/pause.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/config/text.h"
#include "core/state/file.h"

#define PAUSE_FILE "pause"
#define WORKERS_LOCK "workers.lock"

enum { PAUSE_BYTES_MAX = 64 };

/* The file holds milliseconds since the epoch. Anything else, an empty file too, means never. */
double pause_end(const char *directory) {
  char path[PATH_MAX];
  TEXT_SET(path, "%s/" PAUSE_FILE, directory);
  size_t length = 0;
  char *text = file_read(path, PAUSE_BYTES_MAX, &length);
  if (!text) {
    return access(path, F_OK) == 0 ? INFINITY : 0;
  }
  long long milliseconds = strtoll(text, NULL, 10);
  free(text);
  return milliseconds > 0 ? (double)milliseconds / 1000 : INFINITY;
}

bool pause_begin(const char *directory, double end) {
  char text[PAUSE_BYTES_MAX] = "";
  if (isfinite(end)) {
    TEXT_SET(text, "%.0f\n", end * 1000);
  }
  return directory_make(directory) && file_replace(directory, PAUSE_FILE, text);
}

bool pause_await_workers(const char *directory, double patience) {
  int lock = file_lock(directory, WORKERS_LOCK, LOCK_EX, patience);
  return lock >= 0 && close(lock) == 0;
}

bool pause_lift(const char *directory) {
  char path[PATH_MAX];
  TEXT_SET(path, "%s/" PAUSE_FILE, directory);
  return unlink(path) == 0 || errno == ENOENT;
}

int pause_mark_working(const char *directory) {
  return directory_make(directory) ? file_lock(directory, WORKERS_LOCK, LOCK_SH, 0.2) : -1;
}
