/* Holding the plugin off the GPUs, and knowing who is at work, through files in the state
 * directory.
 *
 * The plugin takes a shared lock, then looks for the pause file, and its workers inherit the lock.
 * `pause` writes the file, then waits for the lock. So once it has the lock no worker is left, not
 * even one whose collectd was killed, and none will start. The command's workers hold it too. */
#ifndef CORE_STATE_PAUSE_H
#define CORE_STATE_PAUSE_H

#include "core/state/directory.h"
#include "protocol/clock.h"

/* The wall time at which the pause ends: INFINITY for never, 0 if there is none, and NAN if the
 * disk does not answer. A step of the clock does not change its length. */
double pause_end(struct directory *directory, struct moment now);

/* These three leave errno set when they fail. `seconds` may be INFINITY. */
bool pause_begin(struct directory *directory, struct moment now, double seconds);
bool pause_await_workers(struct directory *directory, double patience);
bool pause_lift(struct directory *directory);

/* Each gives the descriptor of a shared lock, or -1 if the directory cannot hold one. */
int pause_mark_working(struct directory *directory);
int plugin_mark_running(struct directory *directory);

bool plugin_is_running(struct directory *directory);

#endif
