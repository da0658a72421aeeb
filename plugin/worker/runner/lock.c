#include "worker/runner/lock.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "protocol/clock.h"
#include "protocol/lock_name.h"

enum { RETRY_MS = 5 };

int lock_take(const char *name, double patience, const struct lifeline *lifeline) {
  const struct sockaddr_un address = lock_address(name);
  const double deadline = clock_steady() + patience;
  const int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  while (lock >= 0 && bind(lock, (const struct sockaddr *)&address, sizeof address) != 0) {
    const int error = errno;
    if (error != EADDRINUSE || clock_steady() >= deadline || lifeline_must_leave(lifeline)) {
      close(lock);
      errno = error;
      return -1;
    }
    poll(NULL, 0, RETRY_MS);
  }
  return lock;
}
