#include "protocol/clock.h"

#include <fcntl.h>
#include <unistd.h>

#include "protocol/hash.h"

struct moment clock_now(void) {
  char id[64];
  int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
  ssize_t length = file < 0 ? 0 : read(file, id, sizeof id);
  if (file >= 0) {
    close(file);
  }
  uint64_t boot = hash_bytes(HASH_START, id, length > 0 ? (size_t)length : 0);
  return (struct moment){clock_wall(), clock_steady(), boot | 1};
}
