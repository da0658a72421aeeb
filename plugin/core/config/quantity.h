/* Durations, sizes, shares and counts as people type them, and in one canonical spelling. */
#ifndef CORE_CONFIG_QUANTITY_H
#define CORE_CONFIG_QUANTITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum quantity {
  QUANTITY_DURATION, /* seconds, to the millisecond */
  QUANTITY_SIZE,     /* bytes */
  QUANTITY_PERCENT,  /* 0 to 100, to the hundredth */
  QUANTITY_COUNT,
};

struct range {
  enum quantity quantity;
  double least;
  double most;
};

/* Returned by value, so that a spelling can be an argument of printf. */
struct spelling {
  char text[48];
};

/* On failure `error` names the text, the cause and a form that would do. */
bool quantity_parse(struct range range, const char *text, double *value, char *error, size_t size);

/* Exact: it parses back to the same value. */
struct spelling quantity_spell(enum quantity quantity, double value);

/* Rounded, for reports: "79.2 GiB", "3101 GB/s", "2026-01-31 12:00:00 UTC". */
struct spelling spell_bytes(double bytes);
struct spelling spell_rate(double bytes_per_second);
struct spelling spell_time(double wall_time);

#endif
