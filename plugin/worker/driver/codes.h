/* What each result code of NVIDIA's two libraries says of a card. Every code of their headers has a
 * row. The rows hold numbers, since a driver may be newer than the headers of the build. */
#ifndef WORKER_DRIVER_CODES_H
#define WORKER_DRIVER_CODES_H

#include "protocol/problem.h"

struct code {
  int number;
  const char *name; /* as in the header, without its prefix */
  enum problem_kind kind;
  const char *advice; /* or NULL */
};

/* A code that is newer than the table is an error, and pages nobody. */
struct code cuda_code(int result);
struct code nvml_code(int result);

#endif
