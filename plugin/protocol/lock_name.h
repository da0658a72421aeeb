/* Where workers lock a card, by its UUID. */
#ifndef PROTOCOL_LOCK_NAME_H
#define PROTOCOL_LOCK_NAME_H

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "protocol/hash.h"

/* A worker inherits a file of the state directory as this, if its caller can write there. */
enum { LOCK_DESCRIPTOR = 3 };

/* A name in the kernel's abstract socket namespace. */
static inline struct sockaddr_un lock_address(const char *name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "gpu-selftest/%s", name);
  return address;
}

/* One byte of that file, at an offset that any file system can lock. */
static inline struct flock lock_byte(const char *name) {
  const uint64_t hash = hash_bytes(HASH_START, name, strlen(name));
  return (struct flock){.l_type = F_WRLCK, .l_start = (off_t)(hash % INT32_MAX), .l_len = 1};
}

#endif
