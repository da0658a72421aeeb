/* Holding the plugin off the GPUs, through two files in the state directory.
 *
 * The plugin takes a shared lock, then looks for the pause file, and its workers inherit the lock.
 * `pause` writes the file, then waits for the lock. So once it has the lock no worker is left, not
 * even one whose collectd was killed, and none will start. */
#ifndef CORE_STATE_PAUSE_H
#define CORE_STATE_PAUSE_H

#include <stdbool.h>

/* The wall time at which the pause ends: INFINITY for never, 0 if there is none. */
double pause_end(const char *directory);

/* These three leave errno set when they fail. */
bool pause_begin(const char *directory, double end);
bool pause_await_workers(const char *directory, double patience);
bool pause_lift(const char *directory);

/* The descriptor of the shared lock, or -1 if the directory cannot hold one. */
int pause_mark_working(const char *directory);

#endif
