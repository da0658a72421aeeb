#include "protocol/problem.h"

#include <stdarg.h>
#include <stdio.h>

bool problem_set(struct problem *problem, enum problem_kind kind, const char *format, ...) {
  *problem = (struct problem){.kind = kind};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(problem->text, sizeof problem->text, format, arguments);
  va_end(arguments);
  return false;
}

bool problem_skip(struct problem *problem, enum skip skip, const char *text) {
  problem_set(problem, PROBLEM_SKIP, "%s", text);
  problem->skip = skip;
  return false;
}
