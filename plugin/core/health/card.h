/* One GPU or MIG instance as core holds it. A plain value: a copy is a snapshot. */
#ifndef CORE_HEALTH_CARD_H
#define CORE_HEALTH_CARD_H

#include <sys/stat.h>

#include "core/health/history.h"

/* Seconds and rates; 0 where the probe gave none. */
struct probe_figures {
  double seconds;
  double bytes_per_second;
  double operations_per_second;
  double peak_bytes_per_second;
};

/* From the latest exam alone and never stored, so nothing outlives the answer that it came from. */
struct figures {
  bool busy;
  double seconds;
  bool has_coverage;
  double coverage; /* percent */
  struct properties properties;
  struct probe_figures probes[PROBE_COUNT];
};

/* How the history in memory stands to its file; the store's business. */
struct storage {
  struct stat seen; /* the file as last read or written; zeroed if there was none */
  bool unsaved;
  bool unsaved_latch;
  bool set_aside; /* the file is damaged, and must be kept before it is replaced */
};

struct card {
  struct history history;
  struct settings settings;
  struct figures figures;
  struct storage storage;
  bool listed;    /* by the latest inventory */
  bool retired;   /* gone for a harmless reason, and kept only for its evidence */
  bool forgotten; /* to be dropped from the roster */
};

struct figures figures_of(const struct exam *exam);

#endif
