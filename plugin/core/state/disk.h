/* Work on the state directory, done by a thread of its own so that a disk that stalls holds up
 * neither the exams nor their verdicts. */
#ifndef CORE_STATE_DISK_H
#define CORE_STATE_DISK_H

#include <limits.h>
#include <sys/stat.h>

#include "core/config/settings.h"

/* The arguments and results of one piece of work; `perform` gives them their meaning. It owns
 * `text` and `lock`, and points to nothing else, since it may outlive its caller. */
struct disk_task {
  bool (*perform)(struct disk_task *task); /* leaves errno set when it fails */
  char directory[STATE_DIR_SIZE];
  char name[NAME_MAX];
  char *text;
  size_t length;
  struct stat status;
  int lock; /* -1 for none */
  int how;
  double patience; /* seconds that it may wait on purpose */
};

struct disk_thread;

struct disk {
  double patience; /* seconds; with 0, tasks run in the caller's thread for as long as they take */
  struct disk_thread *thread;
};

/* The result of `perform`. A task that outlasts the patience fails with ETIMEDOUT and may still
 * take effect later; until it ends, so does every other, at once. */
bool disk_run(struct disk *disk, struct disk_task *task);

/* Frees the text and closes the lock. Keeps errno. */
void disk_task_free(struct disk_task *task);

/* Does not wait for a task that is stuck. */
void disk_free(struct disk *disk);

#endif
