/* One worker process, started and ended without help from SIGCHLD or waitpid: collectd ignores the
 * signal, and its exec plugin reaps every child. */
#ifndef CORE_CYCLE_PROCESS_H
#define CORE_CYCLE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

/* Each descriptor is -1 once it is closed. */
struct process {
  pid_t pid;
  int lifeline; /* its standard input; closing this asks it to stop */
  int output;   /* does not block; the reader closes it at the end of the file */
  int handle;   /* a pidfd, where the kernel has them; readable once the process has exited */
};

/* Runs `path argument` in its own process group, with default signals and no descriptor of ours but
 * standard error and `inherited_lock` (-1 for none), which it holds until it exits. 0, or an errno.
 */
int process_start(struct process *process, const char *path, const char *argument,
                  int inherited_lock);

void process_ask_to_stop(struct process *process);
void process_kill(const struct process *process);
void process_close_output(struct process *process);

/* True once the output is closed and the process has exited. */
bool process_is_gone(struct process *process);

/* Closes what is still open, whether or not the process is gone. */
void process_release(struct process *process);

#endif
