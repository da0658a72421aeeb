#include "core/state/disk.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "protocol/clock.h"

enum phase { PHASE_IDLE, PHASE_WORKING, PHASE_DONE, PHASE_ABANDONED };

struct disk_thread {
  pthread_t id;
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  enum phase phase;
  bool closing;
  bool detached; /* the thread frees this structure */
  struct disk_task task;
  bool succeeded;
  int error;
};

void disk_task_free(struct disk_task *task) {
  int error = errno;
  free(task->text);
  task->text = NULL;
  if (task->lock >= 0) {
    close(task->lock);
    task->lock = -1;
  }
  errno = error;
}

static void destroy(struct disk_thread *thread) {
  pthread_cond_destroy(&thread->changed);
  pthread_mutex_destroy(&thread->mutex);
  free(thread);
}

static void *serve(void *argument) {
  struct disk_thread *thread = argument;
  pthread_mutex_lock(&thread->mutex);
  for (;;) {
    if (thread->phase == PHASE_WORKING || thread->phase == PHASE_ABANDONED) {
      pthread_mutex_unlock(&thread->mutex);
      thread->succeeded = thread->task.perform(&thread->task);
      thread->error = errno;
      pthread_mutex_lock(&thread->mutex);
      if (thread->phase == PHASE_ABANDONED) {
        disk_task_free(&thread->task);
      }
      thread->phase = thread->phase == PHASE_ABANDONED ? PHASE_IDLE : PHASE_DONE;
      pthread_cond_signal(&thread->changed);
    } else if (thread->closing) {
      break;
    } else {
      pthread_cond_wait(&thread->changed, &thread->mutex);
    }
  }
  bool detached = thread->detached;
  pthread_mutex_unlock(&thread->mutex);
  if (detached) {
    destroy(thread);
  }
  return NULL;
}

static struct disk_thread *start(void) {
  struct disk_thread *thread = calloc(1, sizeof *thread);
  if (!thread) {
    return NULL;
  }
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&thread->changed, &attributes);
  pthread_condattr_destroy(&attributes);
  pthread_mutex_init(&thread->mutex, NULL);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  int error = pthread_create(&thread->id, NULL, serve, thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (error) {
    destroy(thread);
    return NULL;
  }
  return thread;
}

/* In slices, so that time in which the whole process stood still counts as one slice. */
static void await_task(struct disk_thread *thread, double patience) {
  enum { SLICES = 8 };
  for (int slice = 0; slice < SLICES; slice++) {
    const double end = clock_steady() + patience / SLICES;
    const struct timespec deadline = clock_timespec(end);
    while (thread->phase == PHASE_WORKING && clock_steady() < end) {
      pthread_cond_timedwait(&thread->changed, &thread->mutex, &deadline);
    }
  }
}

bool disk_run(struct disk *disk, struct disk_task *task) {
  if (disk->patience > 0 && !disk->thread) {
    disk->thread = start();
  }
  struct disk_thread *thread = disk->thread;
  if (!thread) {
    return task->perform(task);
  }
  bool succeeded = false;
  int error = ETIMEDOUT;
  pthread_mutex_lock(&thread->mutex);
  if (thread->phase == PHASE_IDLE) {
    thread->task = *task;
    thread->phase = PHASE_WORKING;
    pthread_cond_signal(&thread->changed);
    await_task(thread, disk->patience + task->patience);
    if (thread->phase == PHASE_DONE) {
      *task = thread->task;
      succeeded = thread->succeeded;
      error = thread->error;
      thread->phase = PHASE_IDLE;
    } else {
      task->text = NULL;
      task->lock = -1;
      thread->phase = PHASE_ABANDONED;
    }
  }
  pthread_mutex_unlock(&thread->mutex);
  errno = error;
  return succeeded;
}

void disk_free(struct disk *disk) {
  struct disk_thread *thread = disk->thread;
  if (!thread) {
    return;
  }
  disk->thread = NULL;
  pthread_t id = thread->id;
  pthread_mutex_lock(&thread->mutex);
  bool stuck = thread->detached = thread->phase == PHASE_ABANDONED;
  thread->closing = true;
  pthread_cond_signal(&thread->changed);
  pthread_mutex_unlock(&thread->mutex);
  if (stuck) {
    pthread_detach(id);
  } else {
    pthread_join(id, NULL);
    destroy(thread);
  }
}
