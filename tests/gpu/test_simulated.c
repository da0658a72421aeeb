/* The probes' tests on a simulated GPU. */
#include <limits.h>
#include <stdlib.h>

#include "tests/gpu/suite.h"

/* The worker then finds the library by its name, already loaded. */
static void load(const char *name) {
  const char *build = getenv("GPU_SELFTEST_BUILD");
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/sim/%s", build ? build : "build", name);
  if (!dlopen(path, RTLD_NOW)) {
    fprintf(stderr, "%s\n", dlerror());
    exit(EXIT_FAILURE);
  }
}

int main(int argc, char **argv) {
  setenv("GPU_SIM", "ok", 1);
  load("libcuda.so.1");
  load("libnvidia-ml.so.1");
  return run_suite(argc, argv, true);
}
