/* Makes a variant of a row of kernels/sm/matrix/matrix.h. */
#ifndef PROBES_SM_MATRIX_MATRIX_H
#define PROBES_SM_MATRIX_MATRIX_H

#include "kernels/sm/matrix/matrix.h"
#include "probes/sm/frame/dense.h"

struct matrix {
  const char *form;
  enum format formats[OPERANDS];
  unsigned words[OPERANDS]; /* of a fragment */
  double thousands;
};

void matrix_plan(struct run *run);

#define MATRIX_ROW(probe, id, form, name, ptx, a, b, c, a_words, b_words, c_words, first,          \
                   thousands, ...)                                                                 \
  {name,                                                                                           \
   #probe "_" #id,                                                                                 \
   DENSE(matrix_plan),                                                                             \
   .detail = &(const struct matrix){#form, {a, b, c}, {a_words, b_words, c_words}, thousands},     \
   .revision = 4,                                                                                  \
   .since = first,                                                                                 \
   .seen_on = 90,                                                                                  \
   .instruction = ptx},

#endif
