#include "core/supervisor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "core/process.h"
#include "core/text.h"
#include "protocol/clock.h"

enum { TICK_MS = 50, READ_SIZE = 4096, READS_PER_TURN = 32, EVENTS_PER_TURN = 64 };

/* Seconds from asking to killing, and from killing to giving up. Killing a process in the middle of
 * a driver call can freeze the GPU, so the worker's own grace runs out first. */
static const double KILL_AFTER = WORKER_GRACE_MS / 1000.0 + 0.3;
static const double ABANDON_AFTER = 0.6;

struct straggler {
  struct straggler *next;
  char uuid[UUID_SIZE]; /* empty for an inventory */
  struct process process;
};

enum phase { PHASE_DONE, PHASE_RUNNING, PHASE_ASKED, PHASE_KILLED };

struct worker {
  struct job *job;
  struct process process;
  enum phase phase;
  double started;
  double deadline; /* of the phase */
  char *line;      /* the part of a line read so far */
  size_t length;
  bool overlong;
  bool watched; /* its next output, or its exit, will raise an event */
};

static void forget_finished_stragglers(struct supervisor *supervisor) {
  for (struct straggler **link = &supervisor->stragglers; *link;) {
    struct straggler *straggler = *link;
    char discarded[READ_SIZE];
    ssize_t got = straggler->process.output >= 0;
    for (int turn = 0; got > 0 && turn < READS_PER_TURN; turn++) {
      got = read(straggler->process.output, discarded, sizeof discarded);
    }
    if (got == 0) {
      process_close_output(&straggler->process);
    }
    if (process_is_gone(&straggler->process)) {
      *link = straggler->next;
      free(straggler);
    } else {
      link = &straggler->next;
    }
  }
}

static bool has_straggler(const struct supervisor *supervisor, const char *uuid) {
  const struct straggler *straggler = supervisor->stragglers;
  while (straggler && strcmp(straggler->uuid, uuid) != 0) {
    straggler = straggler->next;
  }
  return straggler != NULL;
}

static void abandon(struct supervisor *supervisor, struct worker *worker) {
  struct straggler *straggler = malloc(sizeof *straggler);
  if (straggler) {
    *straggler = (struct straggler){.next = supervisor->stragglers, .process = worker->process};
    TEXT_SET(straggler->uuid, "%s", worker->job->request.gpu.uuid);
    supervisor->stragglers = straggler;
    worker->process.output = worker->process.handle = -1;
  }
}

static bool start(struct supervisor *supervisor, struct worker *worker, struct job *job) {
  if (has_straggler(supervisor, job->request.gpu.uuid)) {
    job->ending = ENDING_BLOCKED;
    return false;
  }
  char *argument = request_format(&job->request);
  job->start_error =
      argument ? process_start(&worker->process, supervisor->worker, argument, supervisor->keepsake)
               : ENOMEM;
  free(argument);
  if (job->start_error) {
    job->ending = ENDING_UNSTARTED;
    return false;
  }
  job->ending = ENDING_EXITED;
  worker->job = job;
  worker->phase = PHASE_RUNNING;
  worker->started = clock_steady();
  worker->deadline = worker->started + job->timeout;
  return true;
}

static void end_line(struct worker *worker, const struct job_listener *listener) {
  struct record record;
  bool parsed =
      !worker->overlong && worker->line && record_parse(worker->line, worker->length, &record);
  worker->length = 0;
  worker->overlong = false;
  enum task task = worker->job->request.task;
  if (parsed && worker->phase == PHASE_RUNNING && (task == TASK_SWEEP || task == TASK_SOAK)) {
    worker->deadline = clock_steady() + worker->job->timeout;
  }
  listener->on_record(listener->context, worker->job, parsed ? &record : NULL);
}

static void take_bytes(struct worker *worker, const char *bytes, size_t count,
                       const struct job_listener *listener) {
  while (count > 0) {
    const char *newline = memchr(bytes, '\n', count);
    size_t part = newline ? (size_t)(newline - bytes) + 1 : count;
    size_t length = worker->length + part;
    char *line = length <= RECORD_LINE_LIMIT ? realloc(worker->line, length) : NULL;
    if (line) {
      memcpy(line + worker->length, bytes, part);
      worker->line = line;
      worker->length = newline ? length - 1 : length;
    } else {
      worker->overlong = true;
    }
    if (newline) {
      end_line(worker, listener);
    }
    bytes += part;
    count -= part;
  }
}

/* Bounded, so that a worker that floods its pipe cannot starve the others or their deadlines. */
static void drain(struct worker *worker, const struct job_listener *listener) {
  for (int turn = 0; worker->process.output >= 0 && turn < READS_PER_TURN; turn++) {
    char bytes[READ_SIZE];
    ssize_t got = read(worker->process.output, bytes, sizeof bytes);
    if (got < 0) {
      return;
    }
    if (got == 0) {
      process_close_output(&worker->process);
    }
    take_bytes(worker, bytes, (size_t)got, listener);
  }
}

static void report_end(const struct job_listener *listener, struct job *job) {
  if (listener->on_end) {
    listener->on_end(listener->context, job);
  }
}

static void ask_to_stop(struct worker *worker, enum ending why) {
  process_ask_to_stop(&worker->process);
  worker->job->ending = why;
  worker->phase = PHASE_ASKED;
  worker->deadline = clock_steady() + KILL_AFTER;
}

/* Moves a worker along; true if that ended its job. Records are read before the deadline is judged,
 * so a caller that was held up never turns a finished job into a timeout. */
static bool attend(struct supervisor *supervisor, struct worker *worker,
                   const struct job_listener *listener) {
  drain(worker, listener);
  if (!process_is_gone(&worker->process)) {
    if (clock_steady() < worker->deadline) {
      return false;
    }
    if (worker->phase == PHASE_RUNNING) {
      ask_to_stop(worker, ENDING_TIMED_OUT);
      return false;
    }
    if (worker->phase == PHASE_ASKED) {
      process_kill(&worker->process);
      worker->phase = PHASE_KILLED;
      worker->deadline = clock_steady() + ABANDON_AFTER;
      return false;
    }
    abandon(supervisor, worker);
  }
  process_release(&worker->process);
  free(worker->line);
  worker->phase = PHASE_DONE;
  worker->job->seconds = clock_steady() - worker->started;
  report_end(listener, worker->job);
  return true;
}

/* For one event only: a child that another plugin forked may keep a closed pipe in the set, where
 * its hang-up would be reported for ever. */
static void await_event(int events, struct worker *worker) {
  int descriptor = worker->process.output >= 0 ? worker->process.output : worker->process.handle;
  struct epoll_event event = {EPOLLIN | EPOLLONESHOT, {.ptr = worker}};
  worker->watched = epoll_ctl(events, EPOLL_CTL_MOD, descriptor, &event) == 0 ||
                    epoll_ctl(events, EPOLL_CTL_ADD, descriptor, &event) == 0;
}

/* True if that ended its job. */
static bool serve(struct supervisor *supervisor, int events, struct worker *worker,
                  const struct job_listener *listener) {
  if (worker->phase == PHASE_DONE) {
    return false;
  }
  bool ended = attend(supervisor, worker, listener);
  if (!ended) {
    await_event(events, worker);
  }
  return ended;
}

/* All workers are looked over once a tick and not once a record, so the cost stays linear. */
static void watch(struct supervisor *supervisor, int events, struct worker *workers, size_t count,
                  const struct job_listener *listener) {
  double next_tick = 0;
  for (size_t running = count; running > 0;) {
    double now = clock_steady();
    if (now >= next_tick) {
      next_tick = now + TICK_MS / 1000.0;
      bool stop = supervisor->should_stop(supervisor->context);
      for (struct worker *worker = workers; worker < workers + count; worker++) {
        if (stop && worker->phase == PHASE_RUNNING) {
          ask_to_stop(worker, ENDING_STOPPED);
        }
        if (!worker->watched || now >= worker->deadline) {
          running -= serve(supervisor, events, worker, listener);
        }
      }
    }
    struct epoll_event ready[EVENTS_PER_TURN];
    int ready_count = running ? epoll_wait(events, ready, EVENTS_PER_TURN, TICK_MS) : 0;
    for (int i = 0; i < ready_count; i++) {
      running -= serve(supervisor, events, ready[i].data.ptr, listener);
    }
  }
}

void supervisor_run(struct supervisor *supervisor, struct job *jobs, size_t count,
                    const struct job_listener *listener) {
  forget_finished_stragglers(supervisor);
  struct worker *workers = calloc(count + 1, sizeof *workers);
  int events = workers ? epoll_create1(EPOLL_CLOEXEC) : -1;
  int error = errno;
  size_t started = 0;
  for (struct job *job = jobs; job < jobs + count; job++) {
    if (supervisor->should_stop(supervisor->context)) {
      job->ending = ENDING_STOPPED;
    } else if (events < 0) {
      job->ending = ENDING_UNSTARTED;
      job->start_error = error;
    } else if (start(supervisor, &workers[started], job)) {
      started++;
      continue;
    }
    report_end(listener, job);
  }
  if (events >= 0) {
    watch(supervisor, events, workers, started, listener);
    close(events);
  }
  free(workers);
}

void supervisor_free(struct supervisor *supervisor) {
  while (supervisor->stragglers) {
    struct straggler *straggler = supervisor->stragglers;
    supervisor->stragglers = straggler->next;
    process_release(&straggler->process);
    free(straggler);
  }
}
