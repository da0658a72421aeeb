/* sm_copy: the instructions that bring tiles to the tensor cores and take them away. */
#include "probes/probes.h"
#include "probes/sm/movement/bulk.h"
#include "probes/sm/movement/cluster.h"

/* Each function below gives word `position` of matrix `number`, where a matrix's 32 words are
 * counted row by row. That is also the word that lane `position` holds of it in registers. */
typedef uint32_t matrix_word(const struct manifest *manifest, uint32_t position, uint32_t number);

static uint32_t from_registers(const struct manifest *manifest, uint32_t position,
                               uint32_t number) {
  return cargo_word(manifest->lanes[position], number);
}

/* The lanes have stored one row each, of four matrices at a time. */
static uint32_t from_rows(const struct manifest *manifest, uint32_t position, uint32_t number) {
  return cargo_word(manifest->lanes[number % 4 * 8 + position / 4], number / 4 * 4 + position % 4);
}

static uint32_t transposed(matrix_word *word, const struct manifest *manifest, uint32_t position,
                           uint32_t number) {
  const uint32_t column = position / 4;
  const uint32_t upper = position % 4 * 8 + column / 2;
  const uint32_t shift = column % 2 * 16;
  return (word(manifest, upper, number) >> shift & 0xffff) |
         word(manifest, upper + 4, number) >> shift << 16;
}

static uint32_t from_rows_transposed(const struct manifest *manifest, uint32_t position,
                                     uint32_t number) {
  return transposed(from_rows, manifest, position, number);
}

static uint32_t from_registers_transposed(const struct manifest *manifest, uint32_t position,
                                          uint32_t number) {
  return transposed(from_registers, manifest, position, number);
}

/* A lane loads one row, of four matrices at a time. */
static uint32_t in_row(matrix_word *word, const struct manifest *manifest, uint32_t lane,
                       uint32_t number) {
  return word(manifest, lane % 8 * 4 + number % 4, number / 4 * 4 + lane / 8);
}

static uint32_t stored(const struct manifest *manifest, uint32_t lane, uint32_t number) {
  return in_row(from_registers, manifest, lane, number);
}

static uint32_t stored_transposed(const struct manifest *manifest, uint32_t lane, uint32_t number) {
  return in_row(from_registers_transposed, manifest, lane, number);
}

/* clang-format off */
#define COPY(name, first, ...) {name, "sm_copy_" name, .since = first, __VA_ARGS__}
#define ASYNC(name, instruction, tiles, bytes)                                                     \
  COPY(name, 80, ROUTE(cargo_plan_stock, instruction, cargo_stock_word, tiles, bytes))
#define MATRIX(name, first, instruction, word, tiles)                                              \
  COPY(name, first, ROUTE(cargo_plan, instruction, word, tiles))
#define TENSOR(name, instruction, tiles, rank, type, way, spread)                                  \
  COPY(name, 90, ROUTE(bulk_plan_tensor, instruction, bulk_tensor_word, tiles,                     \
       .more = &(const struct trip){rank, CU_TENSOR_MAP_DATA_TYPE_##type, way, spread}))

DEFINE_PROBE(sm_copy,
  ASYNC("async_4", "cp.async.ca.shared.global", 192, 4),
  ASYNC("async_8", "cp.async.ca.shared.global", 192, 8),
  ASYNC("async_16", "cp.async.ca.shared.global", 192, 16),
  ASYNC("async_past_l1", "cp.async.cg.shared.global", 40, 16),
  MATRIX("ldmatrix", 75, "ldmatrix", from_rows, 436),
  MATRIX("ldmatrix_trans", 75, "ldmatrix.trans", from_rows_transposed, 436),
  MATRIX("stmatrix", 90, "stmatrix", stored, 328),
  MATRIX("stmatrix_trans", 90, "stmatrix.trans", stored_transposed, 328),
  MATRIX("movmatrix", 75, "movmatrix", from_registers_transposed, 164),
  COPY("bulk", 90, ROUTE(cargo_plan, "cp.async.bulk", bulk_linear_word, 164,
                         .memory_bytes_per_sm = BOXES_PER_SM * BOX_BYTES)),
  TENSOR("tensor_2d", "cp.async.bulk.tensor.2d", 68, 2, UINT32, SWIZZLED_STORE, 0),
  TENSOR("tensor_3d", "cp.async.bulk.tensor.3d", 68, 3, BFLOAT16, SWIZZLED_LOAD, 0),
  TENSOR("tensor_5d", "cp.async.bulk.tensor.5d", 16, 5, UINT32, SWIZZLED_LOAD, 0),
  TENSOR("im2col", "cp.async.bulk.tensor.4d.im2col", 16, 4, UINT32, IM2COL_LOAD, 0),
  TENSOR("reduce_u32", "cp.reduce.async.bulk.tensor.2d.add", 28, 2, UINT32, SWIZZLED_STORE,
         SPREAD_U32),
  TENSOR("reduce_f32", "cp.reduce.async.bulk.tensor.4d.add", 28, 4, FLOAT32, SWIZZLED_STORE,
         SPREAD_F32),
  TENSOR("reduce_bf16", "cp.reduce.async.bulk.tensor.3d.add", 28, 3, BFLOAT16, SWIZZLED_STORE,
         SPREAD_BF16),
  COPY("cluster", 90, CLUSTER(cluster_plan_round_trips), .seen_on = 90,
       .instruction = "st.shared::cluster, ld.shared::cluster"),
  COPY("cluster_exchange", 90, CLUSTER(cluster_plan_exchange), .seen_on = 90,
       .instruction = "st.async, cp.async.bulk.tensor.2d.multicast::cluster"));
/* clang-format on */
