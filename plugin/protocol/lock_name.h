/* Where workers lock a card, by its UUID: a name in the kernel's abstract socket namespace. */
#ifndef PROTOCOL_LOCK_NAME_H
#define PROTOCOL_LOCK_NAME_H

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

static inline struct sockaddr_un lock_address(const char *name) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "gpu-selftest/%s", name);
  return address;
}

#endif
