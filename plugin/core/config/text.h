/* Messages built in fixed buffers. What does not fit is cut off. */
#ifndef CORE_CONFIG_TEXT_H
#define CORE_CONFIG_TEXT_H

#include <stddef.h>

/* Room for any one message of core. */
enum { MESSAGE_SIZE = 1024 };

void text_set(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void text_add(char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#define TEXT_SET(array, ...) text_set(array, sizeof(array), __VA_ARGS__)
#define TEXT_ADD(array, ...) text_add(array, sizeof(array), __VA_ARGS__)

/* Copies `length` bytes without the blanks around them. */
void text_trim(char *buffer, size_t size, const char *text, size_t length);

void text_lower(char *text);

/* Finds the word that was meant: start with the typed word, then offer each candidate. */
struct suggestion {
  const char *typed;
  const char *best; /* NULL while nothing is close */
  size_t distance;
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

#endif
