#include "cli/stretches.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "core/config/text.h"
#include "core/state/exam_log.h"
#include "protocol/plain_text.h"

enum { EVENTS_MAX = 48, LABELS_MAX = 64 };

/* Milliseconds. The first stands for exams that are alike, or for each soak by itself. */
static const int64_t GRAINS[] = {0, 3600000, 86400000, 604800000};
static const int64_t MONDAY = 259200000; /* by which one came before the epoch */

struct spelling spell_length(double seconds) {
  struct spelling spelling;
  const long long whole = llround(seconds);
  if (whole < 60) {
    TEXT_SET(spelling.text, "%.*fs", seconds < 9.95, seconds);
  } else if (whole < 3600) {
    TEXT_SET(spelling.text, "%lldm %llds", whole / 60, whole % 60);
  } else if (whole < 86400) {
    TEXT_SET(spelling.text, "%lldh %lldm", whole / 3600, whole / 60 % 60);
  } else {
    TEXT_SET(spelling.text, "%lldd %lldh", whole / 86400, whole / 3600 % 24);
  }
  return spelling;
}

struct totals {
  struct span sum; /* `least` is of the whole exams that passed */
  int64_t first;
  int64_t count;
  bool approximate;
  size_t label_count;
  struct {
    const char *label;
    int64_t count;
    bool vouches;
  } labels[LABELS_MAX];
};

static void totals_take(struct totals *stretch, const struct span *span) {
  size_t at = 0;
  while (at < stretch->label_count && strcmp(stretch->labels[at].label, span->label) != 0) {
    at++;
  }
  if (at == stretch->label_count) {
    const char *label = at < LABELS_MAX - 1 ? span->label : ""; /* the last takes all the rest */
    at = MIN(at, LABELS_MAX - 1);
    stretch->label_count = at + 1;
    stretch->labels[at].label = label;
    stretch->labels[at].vouches = exam_log_is_whole(label) && strstr(label, " passed");
  }
  stretch->labels[at].count += span->merged + 1;
  struct span *sum = &stretch->sum;
  if (stretch->labels[at].vouches && (!sum->least || span->least < sum->least)) {
    sum->least = span->least;
  }
  stretch->first = stretch->count ? MIN(stretch->first, span_start(span)) : span_start(span);
  stretch->count += span->merged + 1;
  stretch->approximate |= span->merged > 0;
  sum->end = span->end;
  sum->milliseconds += span->milliseconds;
  sum->rounds += span->rounds;
  sum->light_exams += span->light_exams;
}

static void add_count(json_t *object, const char *group, const char *name, int64_t count) {
  if (!json_object_get(object, group)) {
    json_object_set_new(object, group, json_object());
  }
  json_t *counts = json_object_get(object, group);
  json_object_set_new(counts, name,
                      json_integer(json_integer_value(json_object_get(counts, name)) + count));
}

/* Sets the counts in `object`, and words them as in "11 light passed, 1 skipped (settling)". */
static void count_labels(const struct totals *stretch, json_t *object, char message[MESSAGE_SIZE]) {
  for (size_t i = 0; i < stretch->label_count; i++) {
    const int64_t count = stretch->labels[i].count;
    char size[CASE_SIZE];
    TEXT_SET(size, "%s", stretch->labels[i].label);
    text_make_plain(size);
    char *outcome = strchr(size, ' ');
    if (!outcome) {
      TEXT_SET(size, "unknown unknown");
      outcome = strchr(size, ' ');
    }
    *outcome++ = '\0';
    text_add(message, MESSAGE_SIZE, "%s%" PRId64 " ", i ? ", " : "", count);
    const bool skipped = strcmp(size, SIZE_SKIPPED) == 0;
    add_count(object, "outcomes", skipped ? SIZE_SKIPPED : outcome, count);
    if (skipped) {
      add_count(object, "skips", outcome, count);
      text_add(message, MESSAGE_SIZE, "skipped (%s)", outcome);
    } else if (strcmp(size, SIZE_SOAK) == 0) {
      text_add(message, MESSAGE_SIZE, "%s", outcome);
    } else {
      add_count(object, "sizes", size, count);
      text_add(message, MESSAGE_SIZE, "%s %s", size, outcome);
    }
  }
  json_object_set_new(object, "count", json_integer(stretch->count));
  json_object_set_new(object, "seconds", json_real((double)stretch->sum.milliseconds / 1e3));
  json_object_set_new(object, "approximate", stretch->approximate ? json_true() : NULL);
  if (stretch->sum.least) {
    json_object_set_new(object, "variants", json_integer(stretch->sum.least));
  }
}

static json_t *event_of(const struct totals *stretch, bool soaks) {
  const struct span *sum = &stretch->sum;
  const double last = (double)sum->end / 1e3;
  json_t *event = json_pack("{sfsssf}", "time", (double)stretch->first / 1e3, "kind",
                            soaks ? "soak" : "exams", "last", last);
  char message[MESSAGE_SIZE] = "";
  count_labels(stretch, event, message);
  if (soaks) {
    const char *outcome =
        json_object_iter_key(json_object_iter(json_object_get(event, "outcomes")));
    json_object_set_new(event, "outcome", stretch->label_count == 1 ? json_string(outcome) : NULL);
    json_object_set_new(event, "rounds", json_integer(sum->rounds));
    json_object_set_new(event, "light_exams", json_integer(sum->light_exams));
    if (stretch->count == 1) {
      TEXT_SET(message, "%s", outcome ? outcome : "");
    }
    TEXT_ADD(message, " after %.1f s and %" PRId64 " light exams' worth of questions",
             (double)sum->milliseconds / 1e3, sum->light_exams);
  } else if (sum->least) {
    TEXT_ADD(message, ", of %s%" PRId64 " variant%s", stretch->count > 1 ? "at least " : "",
             sum->least, sum->least == 1 ? "" : "s");
  }
  if (stretch->count > 1) {
    TEXT_ADD(message, ", until %s", spell_time(last).text);
  }
  json_object_set_new(event, "message", json_text(message));
  return event;
}

/* The exams of a period, or its soaks. */
struct lane_of_log {
  const struct span *begin, *end;
  double until;
  int64_t silence; /* milliseconds that end a stretch of exams that are alike */
  bool soaks;
};

static const struct span *next_in(const struct lane_of_log *lane, const struct span *span) {
  static const char soak[] = SIZE_SOAK " ";
  while (span < lane->end && ((strncmp(span->label, soak, sizeof soak - 1) == 0) != lane->soaks ||
                              (double)span_start(span) / 1e3 > lane->until)) {
    span++;
  }
  return span < lane->end ? span : NULL;
}

static bool goes_on(const struct lane_of_log *lane, int64_t grain, const struct span *before,
                    const struct span *span) {
  if (grain) {
    return (before->end + MONDAY) / grain == (span->end + MONDAY) / grain;
  }
  return !lane->soaks && span_start(span) - before->end <= lane->silence &&
         strcmp(before->label, span->label) == 0;
}

static int64_t choose_grain(const struct lane_of_log *lane) {
  const int64_t *grain = GRAINS;
  for (; grain + 1 < GRAINS + sizeof GRAINS / sizeof *GRAINS; grain++) {
    size_t count = 0;
    const struct span *before = NULL;
    for (const struct span *span = next_in(lane, lane->begin); span && count <= EVENTS_MAX;
         before = span, span = next_in(lane, span + 1)) {
      count += !before || !goes_on(lane, *grain, before, span);
    }
    if (count <= EVENTS_MAX) {
      break;
    }
  }
  return *grain;
}

static json_t *add_lane(json_t *events, const struct lane_of_log *lane,
                        char message[MESSAGE_SIZE]) {
  const int64_t grain = choose_grain(lane);
  struct totals total = {0};
  struct totals stretch = {0};
  for (const struct span *span = next_in(lane, lane->begin); span;) {
    const struct span *next = next_in(lane, span + 1);
    totals_take(&total, span);
    if (strcmp(span->label, SIZE_SOAK " failed") != 0) { /* the journal has an event for that */
      totals_take(&stretch, span);
    }
    if (stretch.count && (!next || !goes_on(lane, grain, span, next))) {
      json_array_append_new(events, event_of(&stretch, lane->soaks));
      stretch = (struct totals){0};
    }
    span = next;
  }
  json_t *totals = json_object();
  if (total.count || !lane->soaks) {
    text_add(message, MESSAGE_SIZE, "%s%s",
             lane->soaks ? "; soaks between cycles: " : "exams: ", total.count ? "" : "none");
  }
  count_labels(&total, totals, message);
  text_add(message, MESSAGE_SIZE, "%s", total.approximate ? " (some times are approximate)" : "");
  return totals;
}

void stretches_add(json_t *events, json_t *summary, const struct spans *log, struct period period,
                   double interval) {
  static const struct span none = {.label = ""};
  const struct span *all = log->count ? log->all : &none;
  struct lane_of_log lane = {all, all + log->count, period.until, llround(1500 * interval), false};
  while (lane.begin < lane.end && (double)lane.begin->end / 1e3 < period.since) {
    lane.begin++;
  }
  while (lane.end > lane.begin && (double)span_start(lane.end - 1) / 1e3 > period.until) {
    lane.end--;
  }
  char message[MESSAGE_SIZE] = "";
  json_object_set_new(summary, "exams", add_lane(events, &lane, message));
  lane.soaks = true;
  json_object_set_new(summary, "soaks", add_lane(events, &lane, message));
  json_object_set_new(summary, "message", json_text(message));
}
