/* One GPU or MIG instance as core holds it. A copy is a snapshot, whose JSON stays the original's.
 */
#ifndef CORE_HEALTH_CARD_H
#define CORE_HEALTH_CARD_H

#include <jansson.h>
#include <sys/stat.h>

#include "core/health/account.h"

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
  struct peer_rates peers;
};

/* How the account in memory stands to its file; the store's business. */
struct storage {
  bool has_file;
  struct stat
      seen;        /* the file, or else the journal, as last read or written; zeroed with neither */
  uint64_t serial; /* of the account in that file */
  enum fault fault; /* likewise */
  json_t *foreign;  /* the file's contents, if this release does not know all of them */
  json_t *events;   /* that the journal may lack (state/events.h) */
  json_t *looks;    /* at the card's jobs, that its job log lacks */
  bool unsaved;
  bool unsaved_wrong; /* a wrong result is among what is unsaved */
  bool failure_began; /* since the latest look at its jobs */
  bool marked;        /* a marker stands in for a wrong result that found no room on the disk */
  bool set_aside;     /* the file is damaged, and must be kept before it is replaced */
};

struct card {
  struct account account;
  struct settings settings;
  bool settings_in_doubt; /* they may not be those in force, and so end no observation */
  struct figures figures;
  struct storage storage;
  struct link_siblings siblings;
  struct nvlink_siblings nvlink_siblings;
  double clear_logged;   /* the latest `clear` that this process has told of */
  bool listed;           /* by the latest inventory */
  char away[CAUSE_SIZE]; /* why it is not, if that is harmless and it is still on the bus */
  bool forgotten;        /* to be dropped from the roster, with its file */
  bool overlooked;       /* to be dropped from the roster alone: this process cannot see it */
};

/* What a wrong result does to the card; events_add_wrong is how one gets here. */
void card_latch(struct card *card, const struct evidence *evidence);

/* Whether what was found under `observe` is still kept from failing the card. Until its model is
 * known, an override may yet apply to it. */
static inline bool card_is_observed(const struct card *card) {
  return card->settings.observe || card->settings_in_doubt || !card->account.gpu.name[0];
}

static inline bool card_has_observed_wrong(const struct card *card) {
  return card->account.latch.observed && card_is_observed(card);
}

static inline bool card_has_observed_fault(const struct card *card) {
  return card->account.fault_observed && card_is_observed(card);
}

/* Frees the JSON of a card that is no copy. */
void card_release(struct card *card);

struct figures figures_of(const struct exam *exam);

#endif
