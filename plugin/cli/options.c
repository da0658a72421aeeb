#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct {
  const char *name;
  const char *argument;
  const char *help;
} table[OPTION_COUNT] = {
    [OPTION_GPU] = {"gpu", "ID",
                    "only this GPU: a UUID, PCI address, index or name glob; repeatable"},
    [OPTION_PROBE] = {"probe", "A,B", "only these probes or groups"},
    [OPTION_VARIANT] = {"variant", "NAME", "only the variants of this name, to replay a failure"},
    [OPTION_ELEMENTS] = {"elements", "N", "this many elements in place of the probes' own sizes"},
    [OPTION_SEED] = {"seed", "N", "make the data from this seed, to replay a failure"},
    [OPTION_BUFFER] = {"buffer", "SIZE", "use at most this much device memory for data"},
    [OPTION_LIGHT] = {"light", NULL, "use the small sizes of a cycle beside a job"},
    [OPTION_SCHEDULED] = {"scheduled", NULL, "act as a cycle of the plugin, for a timer"},
    [OPTION_IDLE] = {"idle", NULL,
                     "skip a GPU that has a job, or is disabled though --gpu names it"},
    [OPTION_DURATION] = {"duration", "D", "how long, such as 10m; required"},
    [OPTION_FORCE] = {"force", NULL, "run in full even beside a job, and yield to none"},
    [OPTION_FOR] = {"for", "D", "resume by itself after this long"},
    [OPTION_SM] = {"sm", "N", "the multiprocessor in which to flip a bit (0)"},
    [OPTION_BASELINES] = {"baselines", NULL, "also forget the card's learned speeds"},
    [OPTION_REASON] = {"reason", "TEXT", "why, for the card's history"},
    [OPTION_JOBS] = {"jobs", NULL, "name the jobs that were on the card"},
    [OPTION_FORMAT] = {"format", "FORMAT",
                       "text or json; prometheus for run and status; lines for run"},
    [OPTION_OUTPUT] = {"output", "FILE", "write a report, or Prometheus's format, to this file"},
    [OPTION_CONFIG] = {"config", "FILE", "settings (" GPU_SELFTEST_CONFIG_PATH ")"},
    [OPTION_STATE_DIR] = {"state-dir", "DIR", "in place of the state_dir setting"},
    [OPTION_WORKER] = {"worker", "FILE", "the gpu-selftest-worker program"},
    [OPTION_HELP] = {"help", NULL, "show help"},
    [OPTION_VERSION] = {"version", NULL, "show the version"},
};

static const char *const format_names[FORMAT_COUNT] = {"text", "json", "lines", "prometheus"};
static const struct range durations = {QUANTITY_DURATION, 0.1, 365 * 86400.0};

bool complain(const char *format, ...) {
  char message[2 * MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  fflush(stdout);
  fprintf(stderr, "gpu-selftest: %s\n", message);
  return false;
}

const char *option_name(enum option_id option) {
  return table[option].name;
}

void options_print_help(FILE *stream, unsigned which) {
  for (enum option_id option = 0; option < OPTION_COUNT; option++) {
    if (which & (1U << option)) {
      char usage[VALUE_SIZE];
      TEXT_SET(usage, "--%s %s", table[option].name,
               table[option].argument ? table[option].argument : "");
      fprintf(stream, "  %-19s %s\n", usage, table[option].help);
    }
  }
}

bool options_add_gpu(struct options *options, const char *text) {
  struct cycle_options *cycle = &options->cycle;
  if (cycle->selector_count == SELECTORS_MAX) {
    return complain("at most %d GPUs can be named; a glob such as '*' names more", SELECTORS_MAX);
  }
  cycle->selectors = options->selectors;
  return selector_parse(text, &options->selectors[cycle->selector_count++]) ||
         complain("\"%.100s\" is no UUID, PCI address, index or name glob", text);
}

/* With commas too, as nvidia-smi and CUDA_VISIBLE_DEVICES take them. */
static bool add_gpus(struct options *options, char *list) {
  bool good = true;
  while (good && list) {
    good = options_add_gpu(options, strsep(&list, ","));
  }
  return good;
}

static bool parse_seed(const char *text, uint64_t *seed, char *cause) {
  char *end = NULL;
  errno = 0;
  *seed = strtoull(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
  text_set(cause, MESSAGE_SIZE, "\"%.64s\" is not a whole number under 2^63", text);
  return isdigit((unsigned char)text[0]) && !*end && !errno && *seed <= INT64_MAX;
}

static bool parse_format(const char *text, enum format *format, char *cause) {
  for (*format = 0; *format < FORMAT_COUNT; ++*format) {
    if (strcasecmp(text, format_names[*format]) == 0) {
      return true;
    }
  }
  text_set(cause, MESSAGE_SIZE, "\"%.64s\" is not one of text, json, lines, prometheus", text);
  return false;
}

static bool take(struct options *options, enum option_id option, char *text) {
  struct cycle_options *cycle = &options->cycle;
  struct settings parsed = {0};
  char cause[MESSAGE_SIZE] = "";
  double count = 0;
  bool good = true;
  switch (option) {
  case OPTION_GPU:
    return add_gpus(options, text);
  case OPTION_PROBE:
    good = key_parse(key_find("", "probes"), text, &parsed, cause, sizeof cause);
    cycle->probes |= parsed.probes;
    break;
  case OPTION_VARIANT:
    cycle->variant = text;
    good = text[0] && strlen(text) < VARIANT_SIZE;
    TEXT_SET(cause, "takes a name of 1 to %d bytes", VARIANT_SIZE - 1);
    break;
  case OPTION_ELEMENTS:
    good =
        quantity_parse((struct range){QUANTITY_COUNT, 1, 1e12}, text, &count, cause, sizeof cause);
    cycle->elements = good ? (uint64_t)count : 0;
    break;
  case OPTION_SEED:
    good = parse_seed(text, &cycle->seed, cause);
    break;
  case OPTION_BUFFER:
    good = key_parse(key_find("", "buffer"), text, &parsed, cause, sizeof cause);
    cycle->buffer = good ? (uint64_t)parsed.buffer : 0;
    break;
  case OPTION_DURATION:
    good = quantity_parse(durations, text, &cycle->duration, cause, sizeof cause);
    break;
  case OPTION_FOR:
    good = quantity_parse(durations, text, &options->pause_for, cause, sizeof cause);
    break;
  case OPTION_SM:
    good = quantity_parse((struct range){QUANTITY_COUNT, 0, SM_ID_LIMIT - 1}, text, &options->sm,
                          cause, sizeof cause);
    break;
  case OPTION_FORMAT:
    good = parse_format(text, &options->format, cause);
    break;
  case OPTION_REASON:
    options->reason = text;
    good = strlen(text) < REASON_SIZE;
    TEXT_SET(cause, "takes at most %d bytes", REASON_SIZE - 1);
    break;
  case OPTION_OUTPUT:
    options->output = text;
    good = text[0] && strlen(text) < PATH_MAX;
    TEXT_SET(cause, "takes a path of 1 to %d bytes", PATH_MAX - 1);
    break;
  case OPTION_CONFIG:
    options->config = text;
    break;
  case OPTION_STATE_DIR:
    options->state_dir = text;
    good = text[0] && strlen(text) < STATE_DIR_SIZE;
    TEXT_SET(cause, "takes a path of 1 to %d bytes", STATE_DIR_SIZE - 1);
    break;
  case OPTION_WORKER:
    options->worker = text;
    break;
  default:
    break;
  }
  return good || complain("--%s: %s", table[option].name, cause);
}

bool options_parse(int argc, char **argv, struct options *options) {
  struct option known[OPTION_COUNT + 1] = {0};
  for (enum option_id option = 0; option < OPTION_COUNT; option++) {
    known[option] =
        (struct option){table[option].name, table[option].argument != NULL, NULL, option};
  }
  for (int found; (found = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    if (found == '?') {
      return complain("`gpu-selftest --help` shows the usage");
    }
    enum option_id option = found == 'h' ? OPTION_HELP : (enum option_id)found;
    options->given |= 1U << option;
    if (!take(options, option, optarg)) {
      return false;
    }
  }
  options->cycle.seeded = options->given & OPTION_BIT(SEED);
  options->cycle.light = options->given & OPTION_BIT(LIGHT);
  options->cycle.scheduled = options->given & OPTION_BIT(SCHEDULED);
  options->cycle.idle_only = options->given & OPTION_BIT(IDLE);
  options->cycle.force = options->given & OPTION_BIT(FORCE);
  options->operands = argv + optind;
  options->operand_count = argc - optind;
  return !(options->cycle.idle_only && options->cycle.force) ||
         complain("--idle keeps away from jobs and --force runs beside them; give one");
}
