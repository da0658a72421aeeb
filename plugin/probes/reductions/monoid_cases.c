#include "probes/reductions/monoid_cases.h"

#include <math.h>
#include <stdio.h>

#include "probes/floats.h"

#define TYPE_i8 KIND_SIGNED, 1
#define TYPE_u8 KIND_UNSIGNED, 1
#define TYPE_i16 KIND_SIGNED, 2
#define TYPE_u16 KIND_UNSIGNED, 2
#define TYPE_i32 KIND_SIGNED, 4
#define TYPE_u32 KIND_UNSIGNED, 4
#define TYPE_i64 KIND_SIGNED, 8
#define TYPE_u64 KIND_UNSIGNED, 8
#define TYPE_f32 KIND_FLOAT, 4
#define TYPE_f64 KIND_FLOAT, 8
#define TYPE_boolean KIND_BOOLEAN, 1
#define TYPE_gaussian KIND_GAUSSIAN, 8
#define ENTRY(op, input, result)                                                                   \
  {#op "_" #input "_" #result, OP_##op, {TYPE_##input}, {TYPE_##result}},

static const struct monoid monoids[] = {MONOID_TABLE(ENTRY)};

static const struct monoid_layout layouts[] = {
    {"full", "full", 0, false},
    {"bitmap", "bitmap", 1, true},
    {"sparse", "sparse", 4, false},
    {"sparse_deleted", "sparse", 4, true},
    {"hypersparse", "hypersparse", 8, false},
    {"hypersparse_deleted", "hypersparse", 8, true},
};

static const char *const combine_names[COMBINE_COUNT] = {"atomic", "swap", "partials"};

enum { MONOIDS = sizeof monoids / sizeof *monoids, LAYOUTS = sizeof layouts / sizeof *layouts };
const unsigned monoid_case_limit = MONOIDS * LAYOUTS * COMBINE_COUNT;

bool monoid_case(unsigned number, struct monoid_case *found) {
  const struct monoid *monoid = &monoids[number % MONOIDS];
  found->monoid = monoid;
  found->layout = &layouts[number / MONOIDS % LAYOUTS];
  found->combine = number / MONOIDS / LAYOUTS;
  snprintf(found->name, sizeof found->name, "%s %s %s", monoid->name, found->layout->name,
           combine_names[found->combine]);
  const bool has_atomic = monoid->operation == OP_plus ||
                          (monoid->operation != OP_times && monoid->result.kind != KIND_FLOAT);
  return found->combine != COMBINE_ATOMIC || has_atomic;
}

uint64_t monoid_float(struct monoid_type type, double value) {
  return type.bytes == 4 ? bits_of_float((float)value) : bits_of_double(value);
}

static double float_value(struct monoid_type type, uint64_t bits) {
  return type.bytes == 4 ? float_of_bits((uint32_t)bits) : double_of_bits(bits);
}

static uint64_t sign_bit(struct monoid_type type) {
  return type.kind == KIND_SIGNED ? UINT64_C(1) << (8 * type.bytes - 1) : 0;
}

uint64_t monoid_highest(struct monoid_type type) {
  return type.kind == KIND_FLOAT ? monoid_float(type, INFINITY)
                                 : monoid_mask(type) ^ sign_bit(type);
}

uint64_t monoid_lowest(struct monoid_type type) {
  return type.kind == KIND_FLOAT ? monoid_float(type, -INFINITY) : sign_bit(type);
}

uint64_t monoid_identity(const struct monoid *monoid) {
  switch (monoid->operation) {
  case OP_times:
    return monoid->result.kind == KIND_FLOAT ? monoid_float(monoid->result, 1) : 1;
  case OP_min:
    return monoid_highest(monoid->result);
  case OP_max:
    return monoid_lowest(monoid->result);
  case OP_band:
    return monoid_mask(monoid->result);
  default:
    return 0;
  }
}

uint64_t monoid_widen(const struct monoid *monoid, uint64_t input) {
  const uint64_t sign = sign_bit(monoid->input);
  switch (monoid->input.kind) {
  case KIND_FLOAT:
    return monoid_float(monoid->result, float_value(monoid->input, input));
  case KIND_BOOLEAN:
    return input != 0;
  default:
    return ((input ^ sign) - sign) & monoid_mask(monoid->result);
  }
}

static bool is_less(struct monoid_type type, uint64_t a, uint64_t b) {
  return type.kind == KIND_FLOAT ? float_value(type, a) < float_value(type, b)
                                 : (a ^ sign_bit(type)) < (b ^ sign_bit(type));
}

static uint64_t multiply(struct monoid_type type, uint64_t a, uint64_t b) {
  if (type.kind == KIND_GAUSSIAN) {
    const uint64_t real = a * b - (a >> 32) * (b >> 32);
    const uint64_t imaginary = a * (b >> 32) + (a >> 32) * b;
    return (uint32_t)real | imaginary << 32;
  }
  return type.kind == KIND_FLOAT ? monoid_float(type, float_value(type, a) * float_value(type, b))
                                 : a * b & monoid_mask(type);
}

uint64_t monoid_apply(const struct monoid *monoid, uint64_t a, uint64_t b) {
  const struct monoid_type type = monoid->result;
  switch (monoid->operation) {
  case OP_plus:
    return type.kind == KIND_FLOAT ? monoid_float(type, float_value(type, a) + float_value(type, b))
                                   : (a + b) & monoid_mask(type);
  case OP_times:
    return multiply(type, a, b);
  case OP_min:
    return is_less(type, b, a) ? b : a;
  case OP_max:
    return is_less(type, a, b) ? b : a;
  case OP_band:
    return a & b;
  case OP_bor:
    return a | b;
  default:
    return a ^ b;
  }
}
