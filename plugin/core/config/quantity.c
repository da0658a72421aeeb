#include "core/config/quantity.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "core/config/text.h"

/* Amounts are whole numbers of steps: milliseconds, bytes, hundredths of a percent. */
struct unit {
  double steps;
  const char *names[6]; /* the first is canonical */
};

struct notation {
  const char *noun;
  const char *examples;
  double steps_per_base_unit; /* the unit of a bare number */
  const struct unit *units;   /* largest first; ends with a unit of no steps */
  size_t canonical_units;     /* how many of them quantity_spell may use */
};

static const struct unit duration_units[] = {
    {86400e3, {"d", "day", "days"}},
    {3600e3, {"h", "hr", "hrs", "hour", "hours"}},
    {60e3, {"m", "min", "mins", "minute", "minutes"}},
    {1e3, {"s", "sec", "secs", "second", "seconds"}},
    {1, {"ms", "msec"}},
    {.steps = 0},
};

static const struct unit size_units[] = {
    {0x1p40, {"TiB", "Ti"}},
    {0x1p30, {"GiB", "Gi"}},
    {0x1p20, {"MiB", "Mi"}},
    {0x1p10, {"KiB", "Ki"}},
    {1, {"B", "byte", "bytes"}},
    {1e12, {"TB"}},
    {1e9, {"GB"}},
    {1e6, {"MB"}},
    {1e3, {"kB"}},
    {.steps = 0},
};

static const struct unit percent_units[] = {{100, {"%", "percent"}}, {.steps = 0}};
static const struct unit no_units[] = {{.steps = 0}};

static const struct notation notations[] = {
    [QUANTITY_DURATION] = {"a duration", "30s, 5m or 1h30m", 1e3, duration_units, 5},
    [QUANTITY_SIZE] = {"a size", "512MiB or 1GiB (MB and GB are powers of ten)", 1, size_units, 5},
    [QUANTITY_PERCENT] = {"a percentage", "90%", 100, percent_units, 0},
    [QUANTITY_COUNT] = {"a whole number", "3", 1, no_units, 0},
};

static const char *skip_blanks(const char *text) {
  return text + strspn(text, " \t");
}

/* Not strtod, which follows the locale and takes "nan", "0x10" and "1e3". NULL without a digit. */
static const char *read_decimal(const char *text, double *number) {
  double digits = 0;
  double scale = 1;
  bool fraction = false;
  bool any = false;
  for (; isdigit((unsigned char)*text) || (*text == '.' && !fraction); text++) {
    if (*text == '.') {
      fraction = true;
    } else {
      digits = digits * 10 + (*text - '0');
      scale *= fraction ? 10 : 1;
      any = true;
    }
  }
  *number = digits / scale;
  return any ? text : NULL;
}

static double find_unit(const struct notation *notation, const char *name, size_t length) {
  for (const struct unit *unit = notation->units; unit->steps > 0; unit++) {
    for (const char *const *known = unit->names; *known; known++) {
      if (strlen(*known) == length && strncasecmp(*known, name, length) == 0) {
        return unit->steps;
      }
    }
  }
  return 0;
}

/* Only a duration may have several terms, and then each needs a unit, smaller than the last. */
static bool read_steps(enum quantity quantity, const char *text, double *steps, bool *bare) {
  const struct notation *notation = &notations[quantity];
  double previous_unit = INFINITY;
  *steps = 0;
  do {
    double number = 0;
    text = read_decimal(text, &number);
    if (!text) {
      return false;
    }
    text = skip_blanks(text);
    size_t length = strcspn(text, "0123456789. \t");
    *bare = !*text && isinf(previous_unit);
    double unit = *bare ? notation->steps_per_base_unit : find_unit(notation, text, length);
    if (unit == 0 || unit >= previous_unit) {
      return false;
    }
    *steps += number * unit;
    previous_unit = unit;
    text = skip_blanks(text + length);
  } while (*text && quantity == QUANTITY_DURATION);
  return !*text;
}

bool quantity_parse(struct range range, const char *text, double *value, char *error, size_t size) {
  const struct notation *notation = &notations[range.quantity];
  const char *start = skip_blanks(text);
  bool negative = *start == '-';
  double steps = 0;
  bool bare = false;
  if (!read_steps(range.quantity, start + (negative || *start == '+'), &steps, &bare) ||
      (range.quantity == QUANTITY_COUNT && steps != floor(steps))) {
    text_set(error, size, "\"%.64s\" is not %s; write it like %s", text, notation->noun,
             notation->examples);
    return false;
  }
  *value = round(steps) / notation->steps_per_base_unit;
  if (negative || !(*value >= range.least && *value <= range.most)) {
    text_set(error, size, "\"%.64s\" is out of range; it must be from %s to %s", text,
             quantity_spell(range.quantity, range.least).text,
             quantity_spell(range.quantity, range.most).text);
    return false;
  }
  if (bare && range.quantity == QUANTITY_PERCENT && *value > 0 && *value <= 1) {
    text_set(error, size, "\"%.64s\" is ambiguous; write %g%% or %g%%", text, *value * 100, *value);
    return false;
  }
  /* Nobody means four bytes by "headroom: 4". */
  if (bare && range.quantity == QUANTITY_SIZE && *value > 0 && *value < 0x1p20) {
    text_set(error, size, "\"%.64s\" needs a unit, such as MiB or GiB", text);
    return false;
  }
  return true;
}

struct spelling quantity_spell(enum quantity quantity, double value) {
  const struct notation *notation = &notations[quantity];
  struct spelling spelling;
  double steps = round(value * notation->steps_per_base_unit);
  for (size_t i = 0; i < notation->canonical_units; i++) {
    const struct unit *unit = &notation->units[i];
    if (steps == 0 ? unit->steps == notation->steps_per_base_unit : fmod(steps, unit->steps) == 0) {
      TEXT_SET(spelling.text, "%.0f%s", steps / unit->steps, unit->names[0]);
      return spelling;
    }
  }
  TEXT_SET(spelling.text, "%.15g%s", value, quantity == QUANTITY_PERCENT ? "%" : "");
  return spelling;
}

struct spelling spell_bytes(double bytes) {
  const struct unit *unit = size_units;
  while (unit->steps > 1 && bytes < unit->steps) {
    unit++;
  }
  struct spelling spelling;
  TEXT_SET(spelling.text, "%.4g %s", round(bytes / unit->steps * 10) / 10, unit->names[0]);
  return spelling;
}

struct spelling spell_rate(double bytes_per_second) {
  struct spelling spelling;
  TEXT_SET(spelling.text, "%.*f GB/s", bytes_per_second < 100e9, bytes_per_second / 1e9);
  return spelling;
}

struct spelling spell_time(double wall_time) {
  struct spelling spelling;
  time_t seconds = (time_t)fmin(fmax(wall_time, 0), 1e11);
  struct tm fields;
  strftime(spelling.text, sizeof spelling.text, "%F %T UTC", gmtime_r(&seconds, &fields));
  return spelling;
}
