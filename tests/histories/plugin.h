/* The real monitor and commands, run in the made-up world on ./settings.yaml. */
#ifndef TESTS_HISTORIES_PLUGIN_H
#define TESTS_HISTORIES_PLUGIN_H

#include "cli/invocation.h"
#include "tests/histories/world.h"

struct published {
  enum health health[CARDS];
  bool latched[CARDS];
  bool unwritable;
};

struct monitor *plugin_start(void);

/* Lets the plugin look at the directory until it has caught up with a disk that works. */
struct published plugin_settle(struct monitor *monitor);

/* Runs a command while the plugin goes on, and gives its output for the caller to free. A
 * negative `card` names none. */
enum status plugin_serve_command(struct monitor *monitor, enum status (*run)(struct invocation *),
                                 int card, char **output);

#endif
