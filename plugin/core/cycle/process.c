#include "core/cycle/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol/lock_name.h"

/* The same on every architecture, and missing from the headers of older distributions. */
enum { CALL_PIDFD_SEND_SIGNAL = 424, CALL_PIDFD_OPEN = 434, WAIT_FOR_PIDFD = 3 };

static void close_once(int *descriptor) {
  if (*descriptor >= 0) {
    close(*descriptor);
    *descriptor = -1;
  }
}

static short events_of(int descriptor) {
  struct pollfd watch = {.fd = descriptor, .events = POLLIN};
  poll(&watch, 1, 0);
  return watch.revents;
}

/* Other plugins' sockets and files are not all close-on-exec. */
static int close_from(posix_spawn_file_actions_t *actions, int first) {
#if __GLIBC_PREREQ(2, 34)
  return posix_spawn_file_actions_addclosefrom_np(actions, first);
#else
  DIR *directory = opendir("/proc/self/fd");
  if (!directory) {
    return errno;
  }
  int error = 0;
  for (const struct dirent *entry; !error && (entry = readdir(directory));) {
    int descriptor = (int)strtol(entry->d_name, NULL, 10);
    error = descriptor >= first ? posix_spawn_file_actions_addclose(actions, descriptor) : 0;
  }
  closedir(directory);
  return error;
#endif
}

static int spawn(pid_t *pid, char *const arguments[], int input, int output, int inherited_lock) {
  posix_spawnattr_t attributes;
  sigset_t signals;
  posix_spawnattr_init(&attributes);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  error = error ? error : posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  if (!error && inherited_lock >= 0) {
    error = posix_spawn_file_actions_adddup2(&actions, inherited_lock, LOCK_DESCRIPTOR);
  }
  error = error ? error : close_from(&actions, LOCK_DESCRIPTOR + (inherited_lock >= 0));
  error = error ? error : posix_spawn(pid, arguments[0], &actions, &attributes, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error;
}

int process_start(struct process *process, const char *path, const char *argument,
                  int inherited_lock) {
  int lifeline[2] = {-1, -1};
  int output[2] = {-1, -1};
  char *const arguments[] = {(char *)path, (char *)argument, NULL};
  pid_t pid = 0;
  bool piped = pipe2(lifeline, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0 &&
               fcntl(output[0], F_SETFL, O_NONBLOCK) == 0;
  int error = piped ? spawn(&pid, arguments, lifeline[0], output[1], inherited_lock) : errno;
  close_once(&lifeline[0]);
  close_once(&output[1]);
  *process = (struct process){pid, lifeline[1], output[0], -1};
  if (error) {
    process_release(process);
    return error;
  }
  process->handle = (int)syscall(CALL_PIDFD_OPEN, pid, 0);
  /* The worker may be gone and reaped by now. The pid was still its own if it still holds the pipe
   * or, having closed that, is still our child. */
  siginfo_t unused;
  if (events_of(process->output) & POLLHUP &&
      waitid(P_PID, (id_t)pid, &unused, WEXITED | WNOHANG | WNOWAIT) != 0) {
    close_once(&process->handle);
  }
  return 0;
}

void process_ask_to_stop(struct process *process) {
  close_once(&process->lifeline);
}

void process_close_output(struct process *process) {
  close_once(&process->output);
}

void process_kill(const struct process *process) {
  if (process->handle >= 0) {
    syscall(CALL_PIDFD_SEND_SIGNAL, process->handle, SIGKILL, NULL, 0);
  } else if (process->output >= 0 && !(events_of(process->output) & POLLHUP)) {
    kill(process->pid, SIGKILL); /* no pidfd: the open pipe vouches for the pid */
  }
}

bool process_is_gone(struct process *process) {
  if (process->handle >= 0 && events_of(process->handle)) {
    siginfo_t unused;
    waitid((idtype_t)WAIT_FOR_PIDFD, (id_t)process->handle, &unused, WEXITED | WNOHANG);
    close_once(&process->handle);
  }
  return process->handle < 0 && process->output < 0;
}

void process_release(struct process *process) {
  close_once(&process->lifeline);
  close_once(&process->output);
  close_once(&process->handle);
}
