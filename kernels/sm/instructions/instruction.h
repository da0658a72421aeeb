/* An instruction of the dense exam is one row of a table in instructions/:
 *
 *   ROW(probe, id, form, ptx, reach, result, a, b, c, since, thousands, model, opcode)
 *
 *   id         ends the kernel's name
 *   form       the PTX around the instruction (instructions/forms.cuh)
 *   ptx        the instruction, and the variant's name; the host reads its modifiers
 *   result..c  formats (operands.h)
 *   since      the first compute capability that has it
 *   thousands  of questions for each lane in a light cycle, by what a millisecond of it catches
 *   model      the host's function, model_<model> (plugin/probes/sm/model/model.h)
 *   opcode     what the compiler makes of it for 9.0, with "/" between alternatives; a test looks
 */
#ifndef KERNELS_SM_INSTRUCTIONS_INSTRUCTION_H
#define KERNELS_SM_INSTRUCTIONS_INSTRUCTION_H

#include "kernels/sm/frame/dense.h"
#include "kernels/sm/instructions/operands.h"

/* What an instruction touches beyond its lane's registers. */
enum reach { REACH_LANE, REACH_WARP, REACH_SHARED, REACH_GLOBAL };

/* A tile has 12 values of each operand. Where the questions could hardly differ otherwise, the last
 * operand is scrambled by those of the next table: an instruction's only one, and the one that an
 * atomic sends to memory. Gives that operand, or OPERANDS for none. */
#define SCRAMBLED_OPERAND(reach, b, c)                                                             \
  ((b) == NONE ? 0 : (c) == NONE && (reach) >= REACH_SHARED ? 1 : OPERANDS)

/* In the form FUSED, every third row of 12 questions is a row of residuals. A residual has the
 * factors of the question 12 before it, and that question's result, negated, as its addend. So
 * a * b + c is followed by a * b - (a * b + c), which cancels as many bits as c is smaller than the
 * product, and shows what was rounded off. No table could hold that many related operands. */
EVERYWHERE bool is_residual(uint32_t question) {
  return question / TILE_SIDE % 3 == 1;
}

/* Only an instruction that gets many questions is worth the code for a whole tile, and one that
 * gets hardly any has the code for a row. Residuals need three rows. */
#define UNROLLED_QUESTIONS(thousands)                                                              \
  ((thousands) >= 5 ? TILE_QUESTIONS : (thousands) >= 1 ? 3 * TILE_SIDE : TILE_SIDE)

/* An instruction that reaches memory has cells in each thread, and uses them in turn: a few in
 * shared memory, or in global memory one for each question of a row. */
enum { SHARED_CELLS = 4, CELL_BYTES_PER_SM = TILE_SIDE * SCREEN_THREADS * 8 };

#endif
