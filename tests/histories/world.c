#include "tests/histories/world.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/unit/fixtures.h"

struct world world;
static _Atomic int stalled_writes;

struct gpu_identity world_gpu(int card) {
  struct gpu_identity gpu = {.name = "Made-up GPU", .index = card};
  TEXT_SET(gpu.uuid, "GPU-%d", card);
  TEXT_SET(gpu.pci, "ffff:%02x:00.0", world.buses[card]);
  return gpu;
}

bool world_lists(int card) {
  return world.cards[card] != CARD_GONE && world.cards[card] != CARD_PASSED_ON;
}

void world_await_stalled_write(void) {
  while (stalled_writes) {
    usleep(100);
  }
}

void world_set_disk(enum condition_of_disk disk, bool with_its_files) {
  if (world.disk == DISK_GONE) {
    static unsigned lost_directories;
    char elsewhere[VALUE_SIZE];
    TEXT_SET(elsewhere, "lost-%u", lost_directories++);
    assert_int_equal(unlink("state"), 0);
    assert_int_equal(rename("unmounted", with_its_files ? "state" : elsewhere), 0);
  }
  if (disk == DISK_GONE) {
    assert_int_equal(rename("state", "unmounted"), 0);
    write_file("state", "no directory");
  }
  world.disk = disk;
}

#define SAY(record_kind, ...)                                                                      \
  listener->on_record(listener->context, worker, &(struct record){record_kind, __VA_ARGS__})

static void list_cards(struct worker_call *worker, const struct worker_listener *listener) {
  for (int card = 0; card < CARDS; card++) {
    struct bus_device device = {0};
    TEXT_SET(device.pci, "%s", world_gpu(card).pci);
    TEXT_SET(device.driver, "%s", world_lists(card) ? NVIDIA_DRIVER : "vfio-pci");
    if (world.cards[card] != CARD_GONE) {
      SAY(RECORD_BUS_DEVICE, .bus_device = device);
    }
  }
  SAY(RECORD_DRIVER, .driver = 0.1);
  for (int card = 0; card < CARDS; card++) {
    if (world_lists(card)) {
      SAY(RECORD_GPU, .gpu = world_gpu(card));
    }
  }
  SAY(RECORD_END, .stopped = false);
}

static enum ending examine(int card, struct worker_call *worker,
                           const struct worker_listener *listener) {
  enum condition_of_card condition = world.cards[card];
  struct properties properties = {0};
  property_set(&properties, PROPERTY_COMPUTE_MAJOR, 9);
  property_set(&properties, PROPERTY_RECOVERY_ACTION, condition == CARD_ASKS_FOR_RESET);
  SAY(RECORD_DRIVER, .driver = 0.1);
  if (world_lists(card)) {
    SAY(RECORD_PROPERTIES, .properties = properties);
  }
  if (!world_lists(card) || condition == CARD_TAKEN || condition == CARD_NO_CUDA) {
    enum problem_kind kind = condition == CARD_TAKEN ? PROBLEM_SKIP : PROBLEM_ERROR;
    SAY(RECORD_PROBLEM, .problem = {world_lists(card) ? kind : PROBLEM_ABSENT,
                                    .from_cuda = condition == CARD_NO_CUDA, .text = "cause"});
  } else {
    SAY(RECORD_PLAN, .plan = {.buffer = 1});
    SAY(RECORD_START, .start = PROBE_dot);
    if (condition == CARD_HANGS || condition == CARD_CRASHES) {
      return condition == CARD_HANGS ? ENDING_TIMED_OUT : ENDING_EXITED;
    }
    SAY(RECORD_RESULT, .result = condition == CARD_WRONG ? wrong_result(PROBE_dot, 2)
                                                         : (struct result){.probe = PROBE_dot});
    if (card == world.fatal_card) {
      world.dead = true;
      return ENDING_STOPPED;
    }
  }
  SAY(RECORD_END, .stopped = false);
  return ENDING_EXITED;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(supervisor_run) __wrap_supervisor_run;
__typeof__(clock_now) __wrap_clock_now;
__typeof__(fsync) __wrap_fsync;
__typeof__(symlink) __wrap_symlink, __real_symlink;
__typeof__(pthread_cond_timedwait) __wrap_pthread_cond_timedwait, __real_pthread_cond_timedwait;

void __wrap_supervisor_run(struct supervisor *supervisor, struct worker_call *workers, size_t count,
                           const struct worker_listener *listener) {
  (void)supervisor;
  for (struct worker_call *worker = workers; worker < workers + count; worker++) {
    worker->end = (struct worker_end){ENDING_EXITED, .program = "worker"};
    if (worker->request.task == TASK_INVENTORY) {
      list_cards(worker, listener);
      continue;
    }
    int card = worker->request.gpu.uuid[strlen("GPU-")] - '0';
    bool reached = world.fatal_card < 0 || card == world.fatal_card;
    worker->end.ending = reached ? examine(card, worker, listener) : ENDING_STOPPED;
    listener->on_end(listener->context, worker);
  }
}

struct moment __wrap_clock_now(void) {
  return (struct moment){2e9 + world.time + world.clock_error, world.time - world.booted,
                         world.boot};
}

int __wrap_fsync(int descriptor) {
  (void)descriptor;
  stalled_writes += world.disk == DISK_STALLED;
  bool stalled = world.disk == DISK_STALLED;
  while (world.disk == DISK_STALLED && !world.dead) {
    usleep(200);
  }
  errno = world.dead ? EIO : ENOSPC;
  bool fails = world.dead || world.disk == DISK_FULL;
  stalled_writes -= stalled;
  return fails ? -1 : 0;
}

int __wrap_symlink(const char *target, const char *path) {
  errno = EIO;
  return world.dead ? -1 : __real_symlink(target, path);
}

/* What this thread's steady clock is ahead of the real one. */
static _Thread_local double steady_lead;

__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;

int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
  int result = __real_clock_gettime(clock, now);
  if (clock == CLOCK_MONOTONIC) {
    *now = clock_timespec((double)now->tv_sec + (double)now->tv_nsec * 1e-9 + steady_lead);
  }
  return result;
}

/* The plugin's patience runs out at once when it is stalled and never otherwise, whatever the load
 * on the machine that runs this test. */
int __wrap_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  const struct timespec *deadline) {
  const double start = clock_steady();
  if (stalled_writes && gettid() == getpid()) {
    steady_lead += (double)deadline->tv_sec + 1 - start;
    return ETIMEDOUT;
  }
  struct timespec soon = clock_timespec(start - steady_lead + 0.001);
  __real_pthread_cond_timedwait(condition, mutex, &soon);
  steady_lead -= clock_steady() - start;
  return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
