/* What a worker tells core: one JSON object a line, each sent as soon as it is known, so that a
 * hang or a crash is charged to the right probe and earlier results survive.
 *
 *   inventory:  (GPU | TROUBLE)* END
 *   the rest:   (PROPERTIES | PLAN | TROUBLE | START RESULT | PROGRESS)* END
 *
 * A light cycle queues probes ahead, so a START may also come without its RESULT: the latest one
 * names the probe in hand. Output that stops without END is a crash. A number that does not apply
 * is 0, and text empty. */
#ifndef PROTOCOL_RECORD_H
#define PROTOCOL_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "protocol/catalog.h"
#include "protocol/gpu.h"

enum {
  TEXT_SIZE = 256,
  CASE_SIZE = 64,
  VALUE_SIZE = 32,
  PARTS_MAX = 16,
  SM_ID_LIMIT = 1024,
  RECORD_LINE_LIMIT = 32768,
};

enum outcome {
  OUTCOME_PASS,
  OUTCOME_WRONG,
  OUTCOME_ERROR,
  OUTCOME_TIMEOUT, /* only core concludes this */
  OUTCOME_SKIPPED,
  OUTCOME_UNSUPPORTED,
  OUTCOME_COUNT,
};

extern const char *const outcome_names[OUTCOME_COUNT];

/* A set of %smid values, which need not be contiguous. */
struct sm_set {
  uint64_t words[SM_ID_LIMIT / 64];
};

static inline void sm_set_add(struct sm_set *set, unsigned sm) {
  set->words[sm / 64] |= UINT64_C(1) << (sm % 64);
}

static inline bool sm_set_has(const struct sm_set *set, unsigned sm) {
  return (set->words[sm / 64] >> (sm % 64)) & 1;
}

static inline unsigned sm_set_count(const struct sm_set *set) {
  unsigned count = 0;
  for (size_t i = 0; i < SM_ID_LIMIT / 64; i++) {
    count += (unsigned)__builtin_popcountll(set->words[i]);
  }
  return count;
}

static inline void sm_set_unite(struct sm_set *set, const struct sm_set *other) {
  for (size_t i = 0; i < SM_ID_LIMIT / 64; i++) {
    set->words[i] |= other->words[i];
  }
}

static inline void sm_set_intersect(struct sm_set *set, const struct sm_set *other) {
  for (size_t i = 0; i < SM_ID_LIMIT / 64; i++) {
    set->words[i] &= other->words[i];
  }
}

/* One phase or data type of a probe that has several. */
struct part {
  char name[VALUE_SIZE];
  enum outcome outcome; /* pass, wrong or unsupported */
  double operations_per_second;
};

struct result {
  enum probe_id probe;
  enum outcome outcome;
  bool drill;
  uint64_t seed;        /* as `run --seed` takes it */
  double seconds;       /* on the wall clock */
  char text[TEXT_SIZE]; /* why, for an error, a skip or an unsupported probe */

  /* Speed, on a pass only, from the fastest verified launch. */
  double bytes_per_second;
  double operations_per_second;
  double peak_bytes_per_second; /* of the memory or the link, where one can be computed */
  double launch_seconds;
  /* The figure to judge, in the unit of the probe's pace. 0 if the reading is unfit for that: too
   * little data to reach the full rate, or a link that another worker was using. */
  double pace;
  uint64_t elements; /* the size of the case; paces are comparable only at equal sizes */

  /* Set on a wrong result. sum_atomic also sets expected and got, in decimal, on a pass. */
  char case_name[CASE_SIZE];
  char expected[VALUE_SIZE];
  char got[VALUE_SIZE];
  uint64_t differing_bits;
  bool has_offset;
  uint64_t offset;    /* of the first bad byte of a memory pattern */
  bool repeatable;    /* wrong again when run again at once */
  double temperature; /* with the clocks, read just after the mismatch */
  double sm_clock;
  double memory_clock;
  bool rerun_failed; /* the second run gave no answer, so `repeatable` is unknown */

  struct sm_set seen_sms; /* group sm: those that reported in every part */
  struct sm_set bad_sms;
  struct sm_set slow_sms; /* took markedly more cycles than the median SM, in every launch */
  unsigned part_count;
  struct part parts[PARTS_MAX];
};

/* How the exam is being run. Sent before the first probe, and again after the last if a job
 * arrived meanwhile. */
struct plan {
  bool busy;
  bool light;
  uint64_t buffer; /* after shrinking; with `light` and the seed, it replays the exam */
};

/* Why a worker gave up, or why an inventory lacks a GPU. Only FAULT and LOST blame the card. */
enum trouble_kind {
  TROUBLE_SKIP,           /* left alone on purpose: busy, no memory, compute mode, MPS, in use */
  TROUBLE_DRIVER_MISSING, /* no NVIDIA library or kernel module */
  TROUBLE_ERROR,          /* the host or its driver: too old, mid-upgrade, no permission, ... */
  TROUBLE_FAULT,          /* the device raised an error: ECC, illegal instruction, ... */
  TROUBLE_LOST,           /* the driver says that the card has fallen off the bus */
  TROUBLE_ABSENT,         /* the driver works and knows no such UUID */
  TROUBLE_KIND_COUNT,
};

/* An inventory that sends any trouble is incomplete: a GPU that it leaves out may still be there.
 */
struct trouble {
  enum trouble_kind kind;
  bool busy;      /* a job is on the card */
  bool from_cuda; /* the text names a failed CUDA call */
  char text[TEXT_SIZE];
};

/* A soak sends one after each round. Its passes over free memory are results of mem_write. */
struct progress {
  uint64_t rounds;
  uint64_t memory_bytes; /* that each pass covers */
  double temperature;
  double power;
};

enum record_kind {
  RECORD_GPU,        /* a card, or in place of a card in MIG mode each of its instances */
  RECORD_PROPERTIES, /* adds to and replaces those sent before */
  RECORD_PLAN,
  RECORD_START,
  RECORD_MISMATCH, /* a wrong result before its second run; it stands if no result follows */
  RECORD_RESULT,
  RECORD_TROUBLE,
  RECORD_PROGRESS,
  RECORD_END,
  RECORD_KIND_COUNT,
};

struct record {
  enum record_kind kind;
  union {
    struct gpu_identity gpu;
    struct properties properties;
    struct plan plan;
    enum probe_id start;
    struct result mismatch;
    struct result result;
    struct trouble trouble;
    struct progress progress;
    bool stopped; /* END: the worker was asked to stop before it had finished */
  };
};

/* Writes one line and flushes it. Text need not be valid UTF-8. False if the write failed. */
bool record_write(FILE *stream, const struct record *record);

/* False if the line, without its newline, is no record. */
bool record_parse(const char *line, size_t length, struct record *record);

#endif
