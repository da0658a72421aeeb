#include "core/state/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/config/text.h"
#include "protocol/clock.h"

static void close_keeping_errno(int descriptor) {
  int cause = errno;
  if (descriptor >= 0) {
    close(descriptor);
  }
  errno = cause;
}

char *file_read(const char *path, size_t limit, size_t *length) {
  int descriptor = open(path, O_RDONLY | O_CLOEXEC);
  char *contents = NULL;
  size_t capacity = 0;
  ssize_t got = descriptor < 0 ? -1 : 1;
  *length = 0;
  while (got > 0) {
    if (*length == capacity) {
      capacity = 2 * capacity + 8192;
      char *grown = realloc(contents, capacity + 1);
      if (!grown) {
        break;
      }
      contents = grown;
    }
    got = TEMP_FAILURE_RETRY(read(descriptor, contents + *length, capacity - *length));
    *length += got > 0 ? (size_t)got : 0;
    if (*length > limit) {
      errno = EFBIG;
      got = -1;
    }
  }
  if (got == 0) {
    contents[*length] = '\0';
  } else {
    free(contents);
    contents = NULL;
  }
  close_keeping_errno(descriptor);
  return contents;
}

static bool write_all(int descriptor, const char *text) {
  for (size_t left = strlen(text); left > 0;) {
    ssize_t written = TEMP_FAILURE_RETRY(write(descriptor, text, left));
    if (written < 0) {
      return false;
    }
    text += written;
    left -= (size_t)written;
  }
  return true;
}

/* Root may make a private file in the directory of a collectd that runs as another user. */
static bool give_to_owner(int descriptor, const char *directory) {
  struct stat owner;
  return stat(directory, &owner) == 0 &&
         (owner.st_uid == geteuid() || fchown(descriptor, owner.st_uid, owner.st_gid) == 0);
}

bool file_replace(const char *directory, const char *name, const char *contents,
                  enum readers readers) {
  char draft[NAME_MAX];
  TEXT_SET(draft, ".%s.new", name);
  int parent = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (parent < 0) {
    return false;
  }
  unlinkat(parent, draft, 0);
  int descriptor = openat(parent, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  /* Whatever the writer's umask, the plugin and `status` must be able to read what is for all. */
  bool replaced = descriptor >= 0 &&
                  (readers == READERS_ALL ? fchmod(descriptor, 0644) == 0
                                          : give_to_owner(descriptor, directory)) &&
                  write_all(descriptor, contents) && fsync(descriptor) == 0 &&
                  renameat(parent, draft, parent, name) == 0 && fsync(parent) == 0;
  int cause = errno;
  if (!replaced) {
    unlinkat(parent, draft, 0);
  }
  errno = cause;
  close_keeping_errno(descriptor);
  close_keeping_errno(parent);
  return replaced;
}

bool directory_make(const char *path) {
  for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    char parent[PATH_MAX];
    TEXT_SET(parent, "%.*s", (int)(slash - path), path);
    if (mkdir(parent, 0755) != 0 && errno != EEXIST) {
      return false;
    }
  }
  return mkdir(path, 0755) == 0 || errno == EEXIST;
}

int file_lock(const char *directory, const char *name, int operation, double patience) {
  char path[PATH_MAX];
  TEXT_SET(path, "%s/%s", directory, name);
  int descriptor = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) {
    give_to_owner(descriptor, directory);
  } else if (errno == EEXIST) {
    descriptor = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
  }
  double deadline = clock_steady() + patience;
  while (descriptor >= 0 && flock(descriptor, operation | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK || clock_steady() >= deadline) {
      close_keeping_errno(descriptor);
      return -1;
    }
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
  }
  return descriptor;
}
