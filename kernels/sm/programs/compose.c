/* Run by the build: prints the random sequences, as programs in the terms of sequence.cuh. Changing
 * anything here, or the rows of a table of instructions, changes every sequence.
 *
 * A sequence is a row of passages. A passage is some pairs of moves that stay within a lane, under
 * one kind of control flow, and then a move that the warp or the block makes together. Nothing
 * comes between the two moves of a pair. A third of the moves work through the tables, so that
 * every instruction comes up. The others are common ones, chosen so that each follows every unit,
 * and takes that unit's result in each of its operands.
 *
 * Divisions and roots are routines that need more registers than a sequence leaves. They have a
 * sequence of their own, which keeps no variable from one pair to the next. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "kernels/sm/programs/constants.h"
#include "kernels/sm/programs/programs.h"
#include "kernels/sm/programs/steps.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum {
  PASSAGES = 14,
  PASSAGE_PAIRS = 6,
  CANDIDATES = 600, /* for a pair, of which the newest is taken */
  NO_OPERAND = OPERANDS,
  /* A variable is drawn afresh once so many steps have worked on it, before it can decay into zeros
   * or overflow. */
  WORN_OUT = 4,
  CONSTANTS_EACH = 4, /* that a common instruction gets at least, half of them immediates */
  STRIDE = 97,        /* through the tables: a prime, so that every row is reached */
};

struct row {
  const char *id;
  const char *ptx;
  enum reach reach;
  enum format result;
  enum format operands[OPERANDS];
};

#define OF_ROW(probe, id, form, ptx, reach, result, a, b, c, ...)                                  \
  {#probe "_" #id, ptx, REACH_##reach, result, {a, b, c}},
#define OF_MMA(id, ptx, a, c) {"sm_tensor_" #id, "mma", REACH_WARP, c, {a, a, c}},
static const struct row rows[] = {STEP_INSTRUCTIONS(OF_ROW) STEP_PRODUCTS(OF_MMA)};
_Static_assert(COUNT(rows) % STRIDE != 0, "choose another stride");

/* Roughly in the shares that jobs have them in. */
/* clang-format off */
static const enum step common_steps[] = {
    STEP_sm_fp32_fma_rn, STEP_sm_fp32_fma_rn, STEP_sm_fp32_fma_rn, STEP_sm_fp32_fma_rn,
    STEP_sm_fp32_add_rn, STEP_sm_fp32_add_rn, STEP_sm_fp32_sub_rn, STEP_sm_fp32_mul_rn,
    STEP_sm_fp32_mul_rn, STEP_sm_fp32_mul_rn, STEP_sm_fp32_max, STEP_sm_fp32_setp_lt,
    STEP_sm_fp64_fma_rn, STEP_sm_fp64_fma_rn, STEP_sm_fp64_add_rn, STEP_sm_fp64_mul_rn,
    STEP_sm_int_mad_lo_s32, STEP_sm_int_mad_lo_s32, STEP_sm_int_mad_wide_u32, STEP_sm_int_add_s64,
    STEP_sm_int_lop3_b32, STEP_sm_int_shl_b32, STEP_sm_int_prmt_b32, STEP_sm_int_setp_lt_s32,
    STEP_sm_special_ex2_ftz_f32, STEP_sm_special_rcp_ftz_f32, STEP_sm_half_fma_rn_f16x2,
    STEP_sm_half_fma_rn_bf16x2, STEP_sm_convert_rn_bf16x2_f32, STEP_sm_convert_rn_f32_s32,
    STEP_sm_convert_f32_f16, STEP_sm_convert_rzi_s32_f32, STEP_sm_convert_rzi_f32_f32,
    STEP_sm_convert_f64_f32, STEP_sm_convert_rn_f32_f64, STEP_sm_convert_rn_f64_s32,
    STEP_sm_convert_rzi_s32_f64, STEP_sm_int_shr_s32, STEP_sm_int_mul_hi_s32,
    STEP_sm_int_mul_wide_s32, STEP_sm_int_dp4a_s32_s32, STEP_sm_int_sub_s32, STEP_sm_int_sub_s64,
    STEP_sm_int_xor_b32, STEP_sm_int_and_b32, STEP_sm_int_shr_u32, STEP_sm_int_min_s32,
    STEP_sm_int_mad_hi_u32, STEP_sm_fp32_min, STEP_sm_fp64_max, STEP_sm_fp64_setp_lt,
    STEP_sm_half_max_f16x2, STEP_sm_half_add_rn_f16x2, STEP_sm_special_rsqrt_ftz_f32,
    STEP_sm_special_lg2_ftz_f32, STEP_sm_special_sin_ftz_f32, STEP_sm_convert_rn_f16x2_f32,
    STEP_sm_convert_f32_bf16, STEP_sm_convert_rn_bf16_f32, STEP_sm_convert_rn_e4m3x2_f32,
    STEP_sm_convert_rni_f32_f32, STEP_sm_convert_rni_s64_f64, STEP_sm_convert_rn_f64_s64,
    STEP_sm_convert_rzi_f64_f64};
static const enum step routines[] = {
    STEP_sm_fp32_div_rn, STEP_sm_fp32_div_rn, STEP_sm_fp32_div_rn, STEP_sm_fp32_rcp_rn,
    STEP_sm_fp32_sqrt_rn, STEP_sm_fp64_div_rn, STEP_sm_fp64_div_rn, STEP_sm_fp64_rcp_rn,
    STEP_sm_fp64_sqrt_rn, STEP_sm_int_div_u32, STEP_sm_int_div_s32, STEP_sm_int_rem_u32,
    STEP_sm_int_rem_s32};
/* clang-format on */

static const double usual_constants[] = {USUAL_CONSTANTS};

/* A sequence's variables, as in struct Variables. Each bank holds values of one type, so that none
 * is read as garbage. */
enum bank { FLOATS, DOUBLES, INTEGERS, HALVES, BRAIN_HALVES, BANKS };
static const struct {
  const char *name;
  const char *type;
  unsigned size;
} banks[BANKS] = {{"floats", "F32", 3},
                  {"doubles", "F64", 2},
                  {"integers", "B32", 2},
                  {"halves", "F16X2", 1},
                  {"brain_halves", "BF16X2", 1}};

enum unit { LOGIC, MULTIPLIER, FP32, FP64, HALF, SPECIAL, CONVERTER, MEMORY, UNITS };

/* Each of these places works through the tables by itself. */
enum place { FIRST_OF_PAIR, SECOND_OF_PAIR, TOGETHER, PLACES };

struct pair {
  const struct row *first, *second;
  unsigned fed; /* the operand of the second that is the first's result, or NO_OPERAND */
};

struct composer {
  uint64_t random;
  bool dividing;
  unsigned pairs;
  unsigned walked[PLACES];
  bool followed[COUNT(rows)][UNITS];
  bool fed[COUNT(rows)][UNITS][OPERANDS];
  unsigned loads[COUNT(rows)];
  unsigned constants_due[COUNT(rows)];
  unsigned wear[BANKS][3];
  enum bank last_bank; /* of the latest result */
  unsigned last_index;
};

/* What the operands of the move in hand have used so far. */
struct move {
  const struct row *row;
  char number;          /* in the names of its operands */
  unsigned read[BANKS]; /* a bit for each variable */
  unsigned wear;
  unsigned wear_to_come; /* before its result can be drawn afresh */
  bool has_constant;     /* an instruction has room for one immediate or uniform register */
};

static uint32_t random_word(struct composer *composer) {
  return (uint32_t)next_random(&composer->random);
}

static unsigned below(struct composer *composer, size_t count) {
  return random_word(composer) % count;
}

static enum bank bank_of(enum format format) {
  return format == F32 || format == TF32      ? FLOATS
         : format == F64                      ? DOUBLES
         : format == F16 || format == F16X2   ? HALVES
         : format == BF16 || format == BF16X2 ? BRAIN_HALVES
                                              : INTEGERS;
}

static bool is_named(const struct row *row, const char *start) {
  return strncmp(row->ptx, start, strlen(start)) == 0;
}

static unsigned operands_of(const struct row *row) {
  return row->operands[1] == NONE ? 1 : row->operands[2] == NONE ? 2 : 3;
}

static bool wants_positive(const struct row *row) {
  return is_named(row, "lg2") || is_named(row, "sqrt") || is_named(row, "rsqrt");
}

/* A step of one operand tends to lose bits, or to leave the range. */
static unsigned wear_of(const struct row *row) {
  return operands_of(row) == 1 ? 3 : 1;
}

static enum unit unit_of(const struct row *row) {
  const bool multiplies = is_named(row, "mul") || is_named(row, "mad") || is_named(row, "dp");
  const bool adds = is_named(row, "fma") || is_named(row, "add") || is_named(row, "sub");
  return row->reach != REACH_LANE         ? MEMORY
         : is_named(row, "cvt")           ? CONVERTER
         : strstr(row->ptx, "approx")     ? SPECIAL
         : row->result == F64             ? FP64
         : bank_of(row->result) >= HALVES ? HALF
         : row->result == F32             ? (multiplies || adds ? FP32 : LOGIC)
         : multiplies                     ? MULTIPLIER
                                          : LOGIC;
}

/* It passes over the divisions and roots. */
static const struct row *next_in_tables(struct composer *composer, enum place place) {
  for (;;) {
    const struct row *row = &rows[(size_t)composer->walked[place]++ * STRIDE % COUNT(rows)];
    if ((row->reach == REACH_WARP) == (place == TOGETHER) && !is_named(row, "div") &&
        !is_named(row, "rem") && !is_named(row, "rcp.rn") && !is_named(row, "sqrt.rn")) {
      return row;
    }
  }
}

static const struct row *or_common(struct composer *composer, const struct row *row) {
  return row ? row : &rows[common_steps[below(composer, COUNT(common_steps))]];
}

static bool can_feed(struct pair pair) {
  const enum format from = pair.first->result;
  const enum format to = pair.fed == NO_OPERAND ? NONE : pair.second->operands[pair.fed];
  return to != NONE && to != SHIFT && to != FEW && bank_of(from) == bank_of(to) &&
         (from >= B64) == (to >= B64);
}

static struct pair choose_pair(struct composer *composer) {
  const unsigned turn = composer->pairs++ % 3;
  const bool walks = !composer->dividing;
  const struct row *first = walks && turn == 0 ? next_in_tables(composer, FIRST_OF_PAIR) : NULL;
  const struct row *second = walks && turn == 1 ? next_in_tables(composer, SECOND_OF_PAIR) : NULL;
  struct pair best = {0};
  int most_news = -1;
  for (unsigned candidate = 0; candidate < CANDIDATES; candidate++) {
    struct pair pair = {.first = or_common(composer, first)};
    pair.second = or_common(composer, second);
    if (composer->dividing) {
      *(turn == 0 ? &pair.first : &pair.second) = &rows[routines[below(composer, COUNT(routines))]];
    }
    pair.fed = below(composer, OPERANDS);
    pair.fed = can_feed(pair) ? pair.fed : NO_OPERAND;
    const size_t row = (size_t)(pair.second - rows);
    const enum unit unit = unit_of(pair.first);
    const int news = !composer->followed[row][unit] +
                     2 * (pair.fed != NO_OPERAND && !composer->fed[row][unit][pair.fed]);
    if (news > most_news) {
      best = pair;
      most_news = news;
    }
  }
  composer->followed[best.second - rows][unit_of(best.first)] = true;
  if (best.fed != NO_OPERAND) {
    composer->fed[best.second - rows][unit_of(best.first)][best.fed] = true;
  }
  return best;
}

/* Most often the latest result. One that is worn out, or an operand already, is drawn afresh. */
static void print_variable(struct composer *composer, struct move *move, enum format format) {
  const enum bank bank = bank_of(format);
  const bool forwarded = composer->last_bank == bank && !move->read[bank] && below(composer, 4);
  const unsigned index = forwarded ? composer->last_index : below(composer, banks[bank].size);
  unsigned *wear = &composer->wear[bank][index];
  printf(format == B64 ? "joined(" : "(");
  printf("v.%s[%u]", banks[bank].name, index);
  if (composer->dividing || *wear + move->wear_to_come >= WORN_OUT ||
      move->read[bank] >> index & 1) {
    printf(" = v.template fresh<%s>(%#xU)", banks[bank].type, random_word(composer));
    *wear = 0;
  }
  if (format == B64) {
    printf(", v.integers[%u]", !index);
  }
  printf(")");
  move->read[bank] |= 1U << index;
  move->wear = *wear > move->wear ? *wear : move->wear;
}

static void print_constant(struct composer *composer, enum format format, bool uniform) {
  const enum bank bank = bank_of(format);
  const uint32_t word = random_word(composer);
  const unsigned unused_bits = bank == INTEGERS ? word & 24 : 0;
  printf(format == B64 ? "static_cast<uint64_t>(" : "(");
  if (uniform) {
    printf("tamed<%s>(r.uniform(%#xU) >> %u))", banks[bank].type, word, unused_bits);
  } else if (bank <= DOUBLES) {
    const double usual = usual_constants[1 + below(composer, COUNT(usual_constants) - 1)];
    printf("static_cast<Number<%s>>(%.17g))", banks[bank].type, usual);
  } else {
    printf("tamed<%s>(%#xU))", banks[bank].type, word >> unused_bits);
  }
}

/* `related` allows one that is made from the operands before it. */
static void print_operand(struct composer *composer, struct move *move, unsigned operand,
                          bool related) {
  const struct row *row = move->row;
  const enum format format = row->operands[operand];
  const bool real = format == F32 || format == F64;
  const bool like_first = related && operand > 0 && format == row->operands[0];
  const bool positive = wants_positive(row);
  const unsigned choice = below(composer, 16);
  unsigned *due = &composer->constants_due[row - rows];
  if (like_first && real && operand == operands_of(row) - 1 && choice == 0) {
    printf(operand == 1 ? "v.nearly(-a%c)" : "v.nearly(-a%c * b%c)", move->number, move->number);
    return;
  }
  printf("%s", real && !positive && below(composer, 4) == 0 ? "-" : "");
  printf("%s(", positive || (real && below(composer, 16) == 0) ? "fabs" : "");
  if (like_first && operand == 1 && choice == 1) {
    printf("a%c", move->number);
  } else if (choice >= (*due ? 8 : 12) + (operand > 0 ? 0 : 2) && !move->has_constant) {
    /* The compiler would work out a step whose only operand is an immediate. */
    const bool uniform = operands_of(row) == 1 || (*due ? *due % 2 : below(composer, 2));
    *due -= *due > 0;
    move->has_constant = true;
    print_constant(composer, format, uniform);
  } else {
    print_variable(composer, move, format);
  }
  printf(")%s", format == SHIFT ? " & 31" : format == FEW ? " & 3" : "");
}

/* Declares a1, b1 and c1, or a2, b2 and c2. */
static void print_operands(struct composer *composer, struct move *move, unsigned fed) {
  for (unsigned operand = 0; operand < OPERANDS; operand++) {
    printf(" const auto %c%c = ", 'a' + operand, move->number);
    if (operand == fed) {
      printf(wants_positive(move->row) ? "FedPositive()" : "Fed()");
    } else if (operand >= operands_of(move->row)) {
      printf("Absent()");
    } else {
      print_operand(composer, move, operand, fed == NO_OPERAND);
    }
    printf(";");
  }
}

/* The variable for its result, and its operands, one of which may come by way of memory. */
static void print_move(struct composer *composer, const struct move *move, unsigned loaded) {
  const enum bank bank = bank_of(move->row->result);
  const unsigned target = below(composer, banks[bank].size);
  printf("step_into<STEP_%s>(v.%s[%u]", move->row->id, banks[bank].name, target);
  for (unsigned operand = 0; operand < OPERANDS; operand++) {
    printf(operand == loaded ? ", r.reloaded(%c%c)" : ", %c%c", 'a' + operand, move->number);
  }
  printf(")");
  composer->wear[bank][target] = move->wear + wear_of(move->row);
  composer->last_bank = bank;
  composer->last_index = target;
}

static void print_pair(struct composer *composer) {
  const struct pair pair = choose_pair(composer);
  const unsigned fed_wear = pair.fed == NO_OPERAND ? 0 : wear_of(pair.first);
  struct move first = {pair.first, '1', .wear_to_come = fed_wear};
  printf("      {");
  print_operands(composer, &first, NO_OPERAND);
  struct move second = {pair.second, '2', .wear = fed_wear ? first.wear + fed_wear : 0};
  print_operands(composer, &second, pair.fed);
  const bool predicated = below(composer, 8) == 0;
  if (predicated && composer->dividing) {
    printf(" if (r.below(2))");
  } else if (predicated) {
    const unsigned compared = below(composer, banks[FLOATS].size - 1);
    printf(" if (v.floats[%u] < v.floats[%u])", compared, compared + 1);
  }
  unsigned *loads = &composer->loads[pair.first - rows];
  const bool loading = *loads < operands_of(pair.first) ? below(composer, 4) : !below(composer, 4);
  printf(" v.take(");
  print_move(composer, &first, loading ? (*loads)++ % operands_of(pair.first) : NO_OPERAND);
  printf(", ");
  print_move(composer, &second, NO_OPERAND);
  printf("); }\n");
}

static void print_pairs(struct composer *composer, unsigned count) {
  while (count-- > 0) {
    print_pair(composer);
  }
}

static void print_alone(struct composer *composer, const struct row *row) {
  struct move move = {row, .number = '1'};
  printf("    {");
  print_operands(composer, &move, NO_OPERAND);
  printf(" v.take(");
  print_move(composer, &move, NO_OPERAND);
  printf("); }\n");
}

/* Straight on; a fork that each lane takes one way; or a loop that it goes round once or twice. */
static void print_passage(struct composer *composer) {
  const unsigned flow = below(composer, 8);
  const unsigned opening = flow < 2 ? PASSAGE_PAIRS / 2 : flow == 2 ? PASSAGE_PAIRS / 3 : 0;
  printf("    if (r.takes_part()) {\n");
  if (opening) {
    printf(flow < 2 ? "     if (r.below(2)) {\n"
                    : "     ROLLED for (uint32_t left = 1 + r.below(2); left > 0; left--) {\n");
    print_pairs(composer, opening);
    printf(flow < 2 ? "     } else\n" : "     }\n");
  }
  printf("     {\n");
  print_pairs(composer, PASSAGE_PAIRS - opening);
  printf("     }\n    }\n");

  if (composer->dividing) {
    return;
  }
  const unsigned choice = below(composer, 10);
  const struct row *together = choice > 2 ? next_in_tables(composer, TOGETHER) : NULL;
  if (choice == 2) {
    printf("    v.integers[0] = r.template through_matrix<%u>(v.integers[0]);\n",
           below(composer, 2));
  } else if (!together) {
    printf("    v.floats[0] = r.exchange(v.floats[0], %u);\n",
           1 + below(composer, PROGRAM_TEAM - 1));
  } else if (is_named(together, "mma")) {
    printf("    v.template multiply<STEP_%s>();\n", together->id);
  } else {
    print_alone(composer, together);
  }
}

static void print_sequence(struct composer *composer, unsigned number, unsigned turn) {
  composer->dividing = number == DIVIDING_SEQUENCE;
  memset(composer->wear, 0, sizeof composer->wear);
  composer->last_bank = BANKS;
  printf("template <> struct Sequence<%u, %u> {\n", number, turn);
  printf("  template <class Round> static DEVICE void run(Round &r) {\n");
  printf("    Variables<Round> v(r);\n");
  for (unsigned passage = 0; passage < PASSAGES; passage++) {
    print_passage(composer);
  }
  printf("  }\n};\n");
}

int main(void) {
  static struct composer composer = {.random = 1};
  printf("// Made by kernels/sm/programs/compose.c.\n// NOLINTBEGIN\nnamespace {\n");
  for (size_t i = 0; i < COUNT(common_steps); i++) {
    composer.constants_due[common_steps[i]] = CONSTANTS_EACH;
  }
  for (size_t i = 0; i < COUNT(routines); i++) {
    composer.constants_due[routines[i]] = CONSTANTS_EACH;
  }
  for (unsigned turn = 0; turn < 2; turn++) {
#define PRINT_SEQUENCE(number, ...) print_sequence(&composer, number, turn);
    SEQUENCES(PRINT_SEQUENCE)
  }
  printf("}\n// NOLINTEND\n");
  return fclose(stdout) != 0;
}
