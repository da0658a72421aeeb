#include "worker/driver/numa.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { NODES_MAX = 1024 };

void numa_prefer_node_of(const char *pci) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "/sys/bus/pci/devices/%s/numa_node", pci);
  FILE *file = fopen(path, "re");
  if (!file) {
    return;
  }
  char line[16];
  const long node = fgets(line, sizeof line, file) ? strtol(line, NULL, 10) : -1;
  fclose(file);
  if (node >= 0 && node < NODES_MAX) {
    unsigned long nodes[NODES_MAX / LONG_BIT] = {0};
    nodes[node / LONG_BIT] = 1UL << node % LONG_BIT;
    syscall(SYS_set_mempolicy, MPOL_PREFERRED, nodes, NODES_MAX + 1);
  }
}
