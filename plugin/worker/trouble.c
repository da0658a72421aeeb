#include "worker/trouble.h"

#include <stdarg.h>

bool trouble_set(struct trouble *trouble, enum trouble_kind kind, const char *format, ...) {
  *trouble = (struct trouble){.kind = kind};
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(trouble->text, sizeof trouble->text, format, arguments);
  va_end(arguments);
  return false;
}
