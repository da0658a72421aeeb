// What a program is given for one round of one thread: random inputs, and steps to take.
#pragma once

#include "kernels/sm/movement/fragments.cuh"
#include "kernels/sm/programs/ledger.cuh"

namespace {

struct ProgramScratch {
  uint64_t cells[PROGRAM_THREADS_MAX];
  uint32_t words[PROGRAM_THREADS_MAX];
  // These two by threadIdx.x. Kept here, they leave their registers to the program.
  volatile uint32_t threads[PROGRAM_THREADS_MAX];
  volatile uint32_t digests[PROGRAM_THREADS_MAX];
  uint32_t slots[PROGRAM_WARPS_MAX]; // at the start, in the order of the block's warps
  uint32_t sm;
  uint32_t witness; // 0 or 1, if the block is one
  uint64_t start;
};
static_assert(sizeof(ProgramScratch) <= PROGRAM_SHARED_BYTES, "a block is given no more");

// This thread's number, counted through both ranks.
DEVICE uint32_t my_thread() {
  return shared_memory<ProgramScratch>()->threads[threadIdx.x];
}

// The bits that a float keeps when it has been stored in a narrower format.
constexpr uint32_t AS_BF16 = 0xffff0000U;
constexpr uint32_t AS_FP16 = 0xffffe000U;
constexpr uint32_t AS_FP32 = 0xffffffffU;

DEVICE float kept(float x, uint32_t width) {
  return bits_as<float>(bits_as<uint32_t>(x) & width);
}

DEVICE uint64_t joined(uint32_t high, uint32_t low) {
  return uint64_t{high} << 32 | low;
}

template <bool TRANSCRIBES> class Round {
public:
  DEVICE Round(const program_args &its_args, uint32_t round, Ledger<TRANSCRIBES> &its_ledger)
      : args(its_args), ledger(its_ledger), state(program_start(args.seed, round, my_thread())),
        number(round) {
    ledger.transcribe(STEP_start, state, my_thread());
    ledger.digest(state);
    // One warp in four leaves out a random half of its lanes, or all from some lane on.
    const uint32_t warp = program_start(~args.seed, round, my_thread() / WARP);
    active = warp % 4 != 0 || (warp % 8 ? state >> 31 : threadIdx.x % WARP <= warp >> 27);
  }

  // Steps that stay within a lane belong under this, so that each also meets a partly active warp.
  DEVICE bool takes_part() const { return active; }

  // The count for a loop of such steps.
  DEVICE uint32_t times(uint32_t count) const { return active ? count : 0; }

  // Inputs. Only the upper bits of bits() are fit to choose by.

  DEVICE uint32_t bits() {
    state = state * 0x2c9277b5U + 0xac564b05U;
    settle(state);
    return state;
  }

  DEVICE uint32_t below(uint32_t count) { return __umulhi(bits(), count); }

  DEVICE uint32_t word() {
    const uint32_t before = state;
    const uint32_t random = bits();
    return drawn(STEP_word, random ^ random >> 16, before);
  }

  // The same in every thread, so the compiler keeps it in a uniform register.
  DEVICE uint32_t uniform(uint32_t purpose) const {
    return (static_cast<uint32_t>(args.seed) + number) * (purpose | 1);
  }

  // A positive number whose logarithm is spread evenly from 2^lowest up to 2^highest.
  DEVICE float magnitude(int lowest, int highest) {
    return bits_as<float>(((lowest + 127) << 23) + below((highest - lowest) << 23));
  }

  // For input(): one of these for a round stands for the spread of a tensor's values.
  DEVICE float scale(int lowest, int highest) { return magnitude(lowest - 31, highest - 31); }

  DEVICE uint32_t width() {
    const uint32_t random = bits();
    return random >> 31 ? AS_BF16 : random >> 29 ? AS_FP32 : AS_FP16;
  }

  DEVICE float input(float its_scale, uint32_t its_width = AS_FP32) {
    const uint32_t before = state;
    const float value = static_cast<float>(static_cast<int32_t>(bits())) * its_scale;
    return drawn(STEP_input, kept(value, its_width), before);
  }

  // It takes no conversion, which would be several times slower.
  DEVICE double wide_input(float its_scale) {
    const uint32_t before = state;
    const uint32_t random = bits();
    const double unit = bits_as<double>(joined(0x3ff00000U | random >> 12, random * 0x9e3779b1U));
    const uint32_t widened = (bits_as<uint32_t>(its_scale) >> 3) + ((1023 - 127 + 32) << 20);
    return drawn(STEP_wide_input, (unit - 1.5) * bits_as<double>(joined(widened, 0x9e3779b1U)),
                 before);
  }

  // Steps.

  template <step STEP, class A, class B = Absent, class C = Absent>
  DEVICE Number<RESULT_OF<STEP>> take(A a, B b = {}, C c = {}) {
    const auto result = start<STEP>(a, b, c);
    finish(result);
    return result;
  }

  // The two halves of take(). Steps must be finished in the order in which they were started.
  template <step STEP, class A, class B, class C>
  DEVICE Number<RESULT_OF<STEP>> start(A a, B b, C c) {
    const auto result = Execute<STEP>::run(as<OPERAND_OF<STEP, 0>>(a), as<OPERAND_OF<STEP, 1>>(b),
                                           as<OPERAND_OF<STEP, 2>>(c), cell<REACH_OF<STEP>>());
    ledger.transcribe(STEP, result, a, b, c);
    return bits_as<Number<RESULT_OF<STEP>>>(result);
  }
  template <class T> DEVICE void finish(T result) {
    ledger.digest(bits_as<Word<sizeof result == 8 ? B64 : B32>>(result));
  }

  // The value, straight from a load, as most of a job's operands come.
  template <class T> DEVICE T reloaded(T value) const {
    using Bits = Word<sizeof value == 8 ? B64 : B32>;
    void *own = shared_memory<ProgramScratch>()->cells + threadIdx.x;
    *static_cast<volatile Bits *>(own) = bits_as<Bits>(value);
    return bits_as<T>(Bits{*static_cast<volatile Bits *>(own)});
  }

  // The whole warp takes this step: sums += a * b.
  template <step STEP>
  DEVICE void multiply(uint32_t (&sums)[4], const uint32_t (&a)[4], const uint32_t (&b)[2]) {
    const uint32_t before[4] = {sums[0], sums[1], sums[2], sums[3]};
    __syncwarp();
    Execute<STEP>::run(sums, a, b);
    UNROLL for (uint32_t i = 0; i < 4; i++) {
      ledger.transcribe(STEP, sums[i], a[i], b[i % 2], before[i]);
      ledger.digest(sums[i]);
    }
  }

  // The whole block takes this step. Gives the value of the thread whose number differs in `flip`.
  template <class T> DEVICE T exchange(T value, uint32_t flip) {
    uint32_t *words = shared_memory<ProgramScratch>()->words;
    const uint32_t place = my_thread() % PROGRAM_THREADS_MAX;
    __syncthreads();
    words[place] = bits_as<uint32_t>(value);
    __syncthreads();
    const uint32_t received = words[place ^ flip % PROGRAM_TEAM];
    ledger.transcribe(STEP_exchange, received, value);
    ledger.digest(received);
    return bits_as<T>(received);
  }

  // The whole warp takes this step: its words go through shared memory as an 8 by 8 matrix. A card
  // without ldmatrix leaves them as they are.
  template <bool TRANSPOSED> DEVICE uint32_t through_matrix(uint32_t word) {
#if KERNEL_ARCHITECTURE >= 75
    const uint32_t lane = threadIdx.x % WARP;
    auto *words = reinterpret_cast<volatile uint32_t *>(shared_memory<ProgramScratch>()->cells +
                                                        (threadIdx.x - lane));
    __syncwarp(); // these are other lanes' cells
    words[lane] = word;
    __syncwarp();
    const uint32_t stored = word;
    load_matrices<1, TRANSPOSED>(&word, shared_address(const_cast<const uint32_t *>(words)));
    __syncwarp();
    ledger.transcribe(STEP_matrix_load, word, stored);
    ledger.digest(word);
#endif
    return word;
  }

  // The whole warp takes this step.
  DEVICE float shuffle(float x, uint32_t flip) {
    return bits_as<float>(take<STEP_sm_int_shfl_bfly_b32>(x, flip));
  }

#define FOR_BOTH_WIDTHS(name, id)                                                                  \
  template <class... T> DEVICE float name(float x, T... more) {                                    \
    return take<STEP_sm_fp32_##id>(x, more...);                                                    \
  }                                                                                                \
  template <class... T> DEVICE double name(double x, T... more) {                                  \
    return take<STEP_sm_fp64_##id>(x, more...);                                                    \
  }
  FOR_BOTH_WIDTHS(fma, fma_rn)
  FOR_BOTH_WIDTHS(add, add_rn)
  FOR_BOTH_WIDTHS(mul, mul_rn)
  FOR_BOTH_WIDTHS(div, div_rn)
  FOR_BOTH_WIDTHS(root, sqrt_rn)
  DEVICE float sub(float x, float y) {
    return take<STEP_sm_fp32_sub_rn>(x, y);
  }
  DEVICE double sub(double x, double y) {
    return add(x, -y);
  }
  DEVICE float max(float x, float y) {
    return take<STEP_sm_fp32_max>(x, y);
  }
  DEVICE float min(float x, float y) {
    return take<STEP_sm_fp32_min>(x, y);
  }

  // A result as the next kernel of a job would load it. The conversion is a step where the card has
  // one.
  DEVICE float stored(float x, uint32_t its_width) {
    if constexpr (Execute<STEP_sm_convert_rn_bf16x2_f32>::EXISTS) {
      take<STEP_sm_convert_rn_bf16x2_f32>(x, -x);
    }
    return kept(x, its_width);
  }

private:
  template <format FORMAT, class T> static DEVICE Word<FORMAT> as(T value) {
    if constexpr (FORMAT == NONE) {
      return 0;
    } else {
      return bits_as<Word<FORMAT>>(value);
    }
  }

  template <class T> DEVICE T drawn(step id, T value, uint32_t before) {
    ledger.transcribe(id, value, before);
    return value;
  }

  // An atomic has a cell of the thread's own, so that its result is known.
  template <reach REACH> DEVICE uint64_t cell() const {
    if constexpr (REACH == REACH_SHARED) {
      return shared_address(shared_memory<ProgramScratch>()->cells + threadIdx.x);
    } else if constexpr (REACH == REACH_GLOBAL) {
      return args.cells + uint64_t{blockIdx.x * blockDim.x + threadIdx.x} * PROGRAM_CELL_BYTES;
    } else {
      return 0;
    }
  }

  const program_args &args;
  Ledger<TRANSCRIBES> &ledger;
  uint32_t state;
  uint32_t number;
  bool active;
};

} // namespace
