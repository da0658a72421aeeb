#include "worker/driver/process_age.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "protocol/clock.h"

#define HOST_PID_NAMESPACE 0xeffffffcU /* the kernel's fixed inode number for it */

enum { START_TIME_FIELD = 22, LINE_SIZE = 1024 };

static FILE *open_file(unsigned pid, const char *name) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%u/%s", pid, name);
  return fopen(path, "re");
}

/* Inside a container NVML's pid may be that of some other process here. A job has CUDA loaded; if
 * we may not look at that, only the host's own namespace vouches for the pid. */
static bool is_the_job(unsigned pid) {
  FILE *maps = open_file(pid, "maps");
  if (!maps) {
    struct stat ours;
    return stat("/proc/self/ns/pid", &ours) == 0 && ours.st_ino == HOST_PID_NAMESPACE;
  }
  bool found = false;
  for (char line[LINE_SIZE]; !found && fgets(line, sizeof line, maps);) {
    found = strstr(line, "/libcuda.so") != NULL;
  }
  fclose(maps);
  return found;
}

double process_age(unsigned pid) {
  FILE *file = is_the_job(pid) ? open_file(pid, "stat") : NULL;
  if (!file) {
    return -1;
  }
  char line[LINE_SIZE];
  line[fread(line, 1, sizeof line - 1, file)] = '\0';
  fclose(file);
  /* The second field is the process's name in brackets, and may hold any byte. */
  const char *space = strrchr(line, ')');
  for (int field = 2; space && field < START_TIME_FIELD; field++) {
    space = strchr(space + 1, ' ');
  }
  if (!space) {
    return -1;
  }
  const double started = (double)strtoull(space, NULL, 10) / (double)sysconf(_SC_CLK_TCK);
  return fmax(clock_seconds(CLOCK_BOOTTIME) - started, 0);
}
