/* Makes a variant of a row of kernels/sm/instructions/. */
#ifndef PROBES_SM_INSTRUCTIONS_INSTRUCTION_H
#define PROBES_SM_INSTRUCTIONS_INSTRUCTION_H

#include "kernels/sm/instructions/instruction.h"
#include "probes/sm/frame/dense.h"
#include "probes/sm/model/models.h"

struct instruction {
  enum reach reach;
  enum format result;
  enum format operands[OPERANDS];
  double thousands;
  model *model;
  const char *form;
};

void instruction_plan(struct run *run);

/* The operands of each question of a tile, in lane 0 of a run that has been planned. */
void instruction_questions(const struct run *run, uint32_t tile,
                           uint64_t questions[TILE_QUESTIONS][OPERANDS]);

#define INSTRUCTION_ROW(probe, id, form, ptx, reach, result, a, b, c, first, thousands, name, ...) \
  {ptx,                                                                                            \
   #probe "_" #id,                                                                                 \
   DENSE(instruction_plan),                                                                        \
   .detail =                                                                                       \
       &(const struct instruction){                                                                \
           REACH_##reach, result, {a, b, c}, thousands, model_##name, #form},                      \
   .revision = 4,                                                                                  \
   .since = first,                                                                                 \
   .seen_on = 90,                                                                                  \
   .instruction = ptx},

#endif
