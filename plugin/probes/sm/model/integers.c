/* Models of integer instructions, atomics among them. The caller cuts a result to its width. */
#include "probes/sm/model/models.h"

static __int128 first(const struct query *query) {
  return model_integer(query, query->a);
}

static __int128 second(const struct query *query) {
  return model_integer(query, query->b);
}

static unsigned __int128 product(const struct query *query) {
  return (unsigned __int128)first(query) * (unsigned __int128)second(query);
}

uint64_t model_mad_low(struct query *query) {
  return (uint64_t)product(query) + query->c;
}

uint64_t model_mad_high(struct query *query) {
  return (uint64_t)(product(query) >> query->input->bits) + query->c;
}

uint64_t model_sum(struct query *query) {
  return query->a + query->b;
}

uint64_t model_difference(struct query *query) {
  return query->a - query->b;
}

uint64_t model_add_with_carry(struct query *query) {
  return query->a + query->b + ((query->c + query->b) << 32);
}

uint64_t model_subtract_with_borrow(struct query *query) {
  return query->a - query->b + ((query->c - query->b) << 32);
}

uint64_t model_mad_with_carry(struct query *query) {
  return query->a * query->b + query->c + (query->c << 32);
}

/* Dividing by zero, and the one quotient that overflows, give what the machine likes. */
static bool can_divide(struct query *query) {
  const __int128 least = -((__int128)1 << (query->input->bits - 1));
  query->open = query->b == 0 || (first(query) == least && second(query) == -1);
  return !query->open;
}

uint64_t model_quotient(struct query *query) {
  return can_divide(query) ? (uint64_t)(first(query) / second(query)) : 0;
}

/* The manual leaves a negative operand's remainder to the machine, but C's % is built on it. */
uint64_t model_remainder(struct query *query) {
  return can_divide(query) ? (uint64_t)(first(query) % second(query)) : 0;
}

uint64_t model_magnitude(struct query *query) {
  return (uint64_t)(first(query) < 0 ? -first(query) : first(query));
}

uint64_t model_least(struct query *query) {
  return first(query) < second(query) ? query->a : query->b;
}

uint64_t model_greatest(struct query *query) {
  return first(query) > second(query) ? query->a : query->b;
}

uint64_t model_greatest_of_sum(struct query *query) {
  const uint32_t sum = query->a + query->b;
  return model_integer(query, sum) > model_integer(query, query->c) ? sum : query->c;
}

uint64_t model_choose_integer(struct query *query) {
  const enum relation relation = first(query) < second(query) ? LESS
                                 : query->a == query->b       ? EQUAL
                                                              : GREATER;
  return query->modifiers.relations & relation ? query->a : query->c;
}

uint64_t model_distance(struct query *query) {
  return model_greatest(query) - model_least(query) + query->c;
}

uint64_t model_shift_left(struct query *query) {
  return query->b < 64 ? query->a << query->b : 0;
}

uint64_t model_shift_right(struct query *query) {
  return (uint64_t)(first(query) >> (query->b < 64 ? query->b : 64));
}

uint64_t model_funnel_left(struct query *query) {
  return (query->b << 32 | query->a) << query->c % 32 >> 32;
}

uint64_t model_funnel_right(struct query *query) {
  return (query->b << 32 | query->a) >> query->c % 32;
}

uint64_t model_bitwise_choice(struct query *query) {
  return (query->a & query->b) | (~query->a & query->c);
}

uint64_t model_and(struct query *query) {
  return query->a & query->b;
}

uint64_t model_or(struct query *query) {
  return query->a | query->b;
}

uint64_t model_xor(struct query *query) {
  return query->a ^ query->b;
}

/* Each nibble of c picks one of eight bytes; its top bit asks for that byte's sign in all bits. */
uint64_t model_permute(struct query *query) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; i++) {
    const unsigned selector = query->c >> 4 * i;
    const uint64_t byte = (query->b << 32 | query->a) >> 8 * (selector & 7) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

uint64_t model_population(struct query *query) {
  return (uint64_t)__builtin_popcountll(query->a);
}

uint64_t model_leading_zeros(struct query *query) {
  return query->a ? (uint64_t)__builtin_clz(query->a) : 32;
}

uint64_t model_top_signed_bit(struct query *query) {
  const uint32_t bits = first(query) < 0 ? ~query->a : query->a;
  return bits ? 31 - (uint64_t)__builtin_clz(bits) : UINT32_MAX;
}

uint64_t model_reversed(struct query *query) {
  uint64_t result = 0;
  for (unsigned bit = 0; bit < 32; bit++) {
    result = result << 1 | (query->a >> bit & 1);
  }
  return result;
}

/* c bits from bit b on, extended as the type says. */
uint64_t model_extract(struct query *query) {
  const uint64_t field = model_shift_right(query);
  const unsigned length = query->c < 32 ? query->c : 32;
  const bool negative = query->modifiers.is_signed && length > 0 && field >> (length - 1) & 1;
  return negative ? field | ~low_bits(length) : field & low_bits(length);
}

/* The low bits of a go into b at bit c; b's own top five bits say how many. */
uint64_t model_insert(struct query *query) {
  const unsigned start = query->c < 32 ? query->c : 32;
  const uint64_t field = low_bits(query->b >> 27) << start;
  return (query->a << start & field) | (query->b & ~field);
}

static int64_t part(const struct query *query, uint64_t word, unsigned bits, unsigned which) {
  const int64_t value = (int64_t)(word >> bits * which & low_bits(bits));
  const int64_t top = query->modifiers.is_signed ? INT64_C(1) << (bits - 1) : 0;
  return (value ^ top) - top;
}

static uint64_t dot(const struct query *query, unsigned first_bits) {
  uint64_t sum = query->c;
  for (unsigned i = 0; i < 32 / first_bits; i++) {
    sum += (uint64_t)(part(query, query->a, first_bits, i) * part(query, query->b, 8, i));
  }
  return sum;
}

uint64_t model_dot_of_bytes(struct query *query) {
  return dot(query, 8);
}

uint64_t model_dot_of_halves(struct query *query) {
  return dot(query, 16);
}

static uint64_t clamped_byte(__int128 value) {
  return (uint8_t)(value < INT8_MIN ? INT8_MIN : value > INT8_MAX ? INT8_MAX : value);
}

uint64_t model_pack_bytes(struct query *query) {
  return query->c << 16 | clamped_byte(first(query)) << 8 | clamped_byte(second(query));
}

uint64_t model_increment(struct query *query) {
  return query->a >= query->b ? 0 : query->a + 1;
}

uint64_t model_decrement(struct query *query) {
  return query->a == 0 || query->a > query->b ? query->b : query->a - 1;
}

uint64_t model_exchange(struct query *query) {
  return query->b;
}

uint64_t model_compare_and_swap(struct query *query) {
  return query->c & 1 || query->a == query->b ? query->c : query->a;
}
