#include "core/config/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

void text_set(char *buffer, size_t size, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(buffer, size, format, arguments);
  va_end(arguments);
}

void text_add(char *buffer, size_t size, const char *format, ...) {
  size_t used = strlen(buffer);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(buffer + used, size - used, format, arguments);
  va_end(arguments);
}

void text_trim(char *buffer, size_t size, const char *text, size_t length) {
  while (length > 0 && isspace((unsigned char)text[0])) {
    text++;
    length--;
  }
  while (length > 0 && isspace((unsigned char)text[length - 1])) {
    length--;
  }
  text_set(buffer, size, "%.*s", (int)length, text);
}

void text_lower(char *text) {
  for (; *text; text++) {
    *text = (char)tolower((unsigned char)*text);
  }
}

enum { WORD_LIMIT = 32 };

/* Levenshtein's, over the first WORD_LIMIT bytes and ignoring case. */
static size_t edit_distance(const char *from, const char *to) {
  size_t columns = strnlen(to, WORD_LIMIT);
  size_t row[WORD_LIMIT + 1];
  for (size_t j = 0; j <= columns; j++) {
    row[j] = j;
  }
  for (size_t i = 0; i < WORD_LIMIT && from[i]; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < columns; j++) {
      size_t replace = diagonal + (tolower((unsigned char)from[i]) != to[j]);
      size_t insert_or_delete = MIN(row[j], row[j + 1]) + 1;
      diagonal = row[j + 1];
      row[j + 1] = MIN(replace, insert_or_delete);
    }
  }
  return row[columns];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate) {
  size_t distance = edit_distance(suggestion->typed, candidate);
  if (distance <= (strlen(candidate) + 2) / 3 &&
      (!suggestion->best || distance < suggestion->distance)) {
    suggestion->best = candidate;
    suggestion->distance = distance;
  }
}
