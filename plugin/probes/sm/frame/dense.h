/* The host's side of the dense exam (kernels/sm/frame/dense.h), for any subject.
 *
 * A run passes if all SMs report one digest, the sample holds the host's answers, and the digest
 * was made from that sample. After a mismatch, the second run traces the suspect SM and a sound
 * one to find a tile on which they differ, and the third finds a question in that tile. */
#ifndef PROBES_SM_FRAME_DENSE_H
#define PROBES_SM_FRAME_DENSE_H

#include "kernels/sm/frame/dense.h"
#include "probes/sm/frame/reports.h"

/* A full exam asks at least so many light exams' worth of questions. */
enum { DENSE_FULL_LAUNCHES = 6 };

/* One result of one lane. `lane` is 0 where all lanes are the same. */
struct question_place {
  uint32_t tile;
  uint32_t lane;
  uint32_t number;
};

/* The callbacks find the table, the seed and the plan's `detail` in run->state, a struct dense. */
struct subject {
  unsigned questions;    /* of a lane in a tile */
  unsigned result_words; /* of a question: 1 or 2, the low one first */
  bool same_in_every_lane;
  uint32_t tiles; /* in one launch at 2 GHz; a full cycle has six launches */
  uint32_t sample_tiles;
  uint64_t table_bytes;
  uint64_t memory_bytes;

  void (*make_table)(struct run *run, void *table); /* may be NULL */
  /* The host's answers for a tile of the sample, as [lane][question]. NULL if it has none, and the
   * vote alone decides. */
  void (*expect)(struct run *run, uint32_t tile, uint64_t *answers);
  /* Whether a result that differs from the host's is allowed all the same; may be NULL. */
  bool (*allows)(const struct run *run, struct question_place place, uint64_t expected,
                 uint64_t got);
  /* The question's operands, in TEXT_SIZE bytes. */
  void (*describe)(const struct run *run, struct question_place place, char *text);
};

struct dense {
  struct subject subject;
  void *detail;
  struct buffer *table;
  uint32_t loose_tiles; /* expect() sets the bit of a tile in which PTX leaves any bit open */

  /* The rest is the frame's. */
  struct dense_args args;
  unsigned launches;
  unsigned traced_launch;
  uint64_t *expected;
  struct buffer *memory;
  struct buffer *reports;
  struct buffer *sample;
  struct buffer *trace;
  struct buffer *transcript;
  /* What check has learned for the next run. */
  struct {
    bool found;
    unsigned launch;
    uint32_t sms[2]; /* the suspect, and one that won the vote */
    uint32_t tile;
  } clue;
};

/* The tiles that hold so many thousand (1024) instructions. A card that is slow at `doubles` gets
 * fewer. */
uint32_t dense_tiles(const struct run *run, double thousands, unsigned in_a_tile, bool doubles);

/* A variant's plan ends with this. */
void dense_plan(struct run *run, struct subject subject, void *detail);
void dense_enqueue(struct run *run);
void dense_check(struct run *run);
bool dense_has_reported(const struct run *run);

/* The steps of a row. */
#define DENSE(its_plan)                                                                            \
  .plan = its_plan, .enqueue = dense_enqueue, .check = dense_check,                                \
  .has_reported = dense_has_reported

#endif
