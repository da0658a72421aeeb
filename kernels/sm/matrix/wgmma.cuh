// The subject of the dense exam for a row of WGMMA_INSTRUCTIONS (matrix.h).
//
// The four warps of a group hold the same fragments, so each scheduler's matrix unit gets the same
// questions. They store b, and a unless it stays in registers, afresh for each tile.
#pragma once

#include "kernels/sm/instructions/operands.cuh"
#include "kernels/sm/matrix/matrix.h"
#include "kernels/sm/matrix/warpgroup.cuh"

namespace {

// A core is one word of a fragment from each lane. The indices are the fragment, the 8 rows, and
// the half of the row.
struct WgmmaOperands {
  uint32_t a[3][8][2][WARP];
  uint32_t b[6][2][WARP];
};

// Execute::run(d, a, descriptor of a, descriptor of b) executes the instruction.
template <class Execute, format A, format B, format C> class Wgmma {
public:
  static constexpr uint32_t WORDS = 3 * 6 * 4;
  static constexpr bool SAME_IN_EVERY_LANE = false;

  DEVICE explicit Wgmma(const dense_args &args) : seed(args.seed) {}

  template <class Take> DEVICE void answer(uint32_t tile, Take &take) {
    const uint32_t lane = threadIdx.x % WARP;
    uint32_t as[TILE_SIDE];
    uint32_t cs[TILE_SIDE];
    uint32_t d[WORDS];
    Values<A>(seed, tile, lane, 0).load(as);
    Values<C>(seed, tile, lane, 2).load(cs);
    const WgmmaOperands &shared = store(as, Values<B>(seed, tile, lane, 1));
    UNROLL for (uint32_t i = 0; i < WORDS; i++) {
      d[i] = cs[matrix_addend(i / 24, i / 4 % 6, 4) * 4 + i % 4];
    }
    pin(as);
    pin(d);
    wgmma_begin();
    UNROLL for (uint32_t i = 0; i < 9; i++) {
      Execute::run(d + 8 * i, as + i / 3 * 4, matrix_descriptor(shared.a[i / 3], 128, 256, false),
                   matrix_descriptor(shared.b[i % 3 * 2], 128, 256, false));
    }
    wgmma_commit();
    wgmma_wait<0>();
    pin(as);
    pin(d);
    UNROLL for (const uint32_t word : d) {
      take(word);
    }
  }

private:
  // Tiles use two buffers in turn. A warp that has passed one tile's barrier knows that all have
  // finished with the tile before.
  DEVICE const WgmmaOperands &store(const uint32_t (&as)[TILE_SIDE], const Values<B> &bs) {
    const uint32_t lane = threadIdx.x % WARP;
    const uint32_t warp = threadIdx.x / WARP % 4;
    const uint32_t group = threadIdx.x / DENSE_LANES;
    static_assert((DENSE_TABLE_OFFSET + OPERAND_TABLE_BYTES) % 128 == 0, "cores must be aligned");
    auto *buffers = reinterpret_cast<WgmmaOperands *>(dense_table<char>() + OPERAND_TABLE_BYTES);
    WgmmaOperands &shared = buffers[__shfl_sync(ALL_LANES, 2 * group + turn, 0)];
    turn ^= 1;
    UNROLL for (uint32_t i = 0; i < TILE_SIDE && Execute::A_IS_SHARED; i++) {
      shared.a[i / 4][2 * warp + i % 2][i / 2 % 2][lane] = as[i];
    }
    UNROLL for (uint32_t i = 0; i < TILE_SIDE / 4; i++) {
      const uint32_t word = 4 * i + warp;
      shared.b[word / 2][word % 2][lane] = bs[word];
    }
    publish_to_async_units();
    asm volatile("bar.sync %0, %1;" ::"r"(1 + group), "n"(int{DENSE_LANES}) : "memory");
    return shared;
  }

  uint64_t seed;
  uint32_t turn = 0;
};

} // namespace

// clang-format off
#define SUMS "{%0,%1,%2,%3,%4,%5,%6,%7}, "
#define WGMMA_SHARED_HALF(ptx) WGMMA(ptx, SUMS "%12, %13", ", 1, 1, 0, 0")
#define WGMMA_SHARED_SCALED(ptx) WGMMA(ptx, SUMS "%12, %13", ", 1, 1")
#define WGMMA_SHARED_PLAIN(ptx) WGMMA(ptx, SUMS "%12, %13", "")
#define WGMMA_HELD_HALF(ptx) WGMMA(ptx, SUMS "{%8,%9,%10,%11}, %13", ", 1, 1, 0")
#define WGMMA_HELD_TRANSPOSED(ptx) WGMMA(ptx, SUMS "{%8,%9,%10,%11}, %13", ", 1, 1, 1")
#define WGMMA_HELD_SCALED(ptx) WGMMA(ptx, SUMS "{%8,%9,%10,%11}, %13", ", 1, 1")
#define WGMMA_HELD_PLAIN(ptx) WGMMA(ptx, SUMS "{%8,%9,%10,%11}, %13", "")
// clang-format on

#define WGMMA_KERNEL(probe, id, form, name, ptx, A, B, C, ...)                                     \
  namespace {                                                                                      \
  struct probe##_##id##_executor {                                                                 \
    static constexpr bool A_IS_SHARED = #form[0] == 'S';                                           \
    static DEVICE void run(uint32_t *d, const uint32_t *a, uint64_t shared_a, uint64_t shared_b) { \
      asm volatile(WGMMA_##form(ptx)                                                               \
                   : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]),       \
                     "+r"(d[6]), "+r"(d[7])                                                        \
                   : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(shared_a), "l"(shared_b)      \
                   : "memory");                                                                    \
    }                                                                                              \
  };                                                                                               \
  }                                                                                                \
  DENSE_KERNEL(probe##_##id, Wgmma<probe##_##id##_executor, A, B, C>)
