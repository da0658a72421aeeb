/* The probes' tests on the host's first GPU; all are skipped if it has none. */
#include "tests/gpu/suite.h"

int main(int argc, char **argv) {
  return run_suite(argc, argv, false);
}
