#include "grid.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <iterator>
#include <sys/mman.h>
#include <ucontext.h>
#include <vector>

#include "spec.h"

namespace sim {

const Thread *current;
uint64_t bytes_moved;
uint64_t operations;

namespace {

constexpr unsigned WARP = 32;
constexpr size_t STACK_BYTES = 64 << 10;
constexpr unsigned OPERATIONS_PER_CYCLE = 128;

struct Barrier {
  unsigned arrived = 0;
  unsigned generation = 0;
};

struct Warp {
  Barrier barrier;
  uint32_t slots[2][WARP] = {};
};

struct alignas(16) Vector {
  char bytes[16];
};

struct Block {
  Barrier barrier;
  std::vector<Warp> warps;
  std::vector<Vector> shared;
  uint64_t first_operation;
};

struct Fiber {
  void *context[5];
  Thread thread;
  Block *block;
  bool done;
  bool polling;
  const Barrier *awaited;
  unsigned awaited_generation;

  bool can_run() const { return !done && (!awaited || awaited->generation != awaited_generation); }
};

const Launch *launch;
Fiber *running;
void *scheduler[5];

// swapcontext makes a system call at each switch; these built-ins only move the stack pointer.
[[noreturn]] __attribute__((noinline)) void jump(void **to) {
  __builtin_longjmp(to, 1);
}

__attribute__((noinline)) void switch_context(void **from, void **to) {
  if (__builtin_setjmp(from) == 0) {
    jump(to);
  }
}

void yield() {
  switch_context(running->context, scheduler);
}

void fiber_main() {
  for (;;) {
    yield();
    launch->kernel(launch->parameters);
    running->done = true;
  }
}

__attribute__((noinline)) void start(Fiber &fiber) {
  // Staggered, so that the tops of the stacks do not all fall in one set of the CPU's cache.
  static size_t stagger;
  stagger = (stagger + 320) % 8192;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_size = STACK_BYTES - stagger;
  context.uc_stack.ss_sp =
      mmap(nullptr, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  makecontext(&context, fiber_main, 0);
  running = &fiber;
  if (__builtin_setjmp(scheduler) == 0) {
    setcontext(&context);
  }
}

Fiber &fiber_at(size_t index) {
  static std::deque<Fiber> fibers;
  while (fibers.size() <= index) {
    start(fibers.emplace_back());
  }
  return fibers[index];
}

void arrive(Barrier &barrier, unsigned threads) {
  if (++barrier.arrived == threads) {
    barrier = {0, barrier.generation + 1};
    return;
  }
  running->awaited = &barrier;
  running->awaited_generation = barrier.generation;
  yield();
  running->awaited = nullptr;
}

// Runs a warp as far as it goes without the others; false if it could not move.
bool advance(Fiber *const *lanes) {
  bool moved = false;
  for (bool again = true; again;) {
    again = false;
    for (unsigned lane = 0; lane < WARP; lane++) {
      if (lanes[lane]->can_run()) {
        running = lanes[lane];
        current = &running->thread;
        running->polling = false;
        switch_context(scheduler, running->context);
        moved = true;
        again |= !running->polling;
      }
    }
  }
  return moved;
}

unsigned sm_slot(unsigned block) {
  return block % std::size(SM_IDS);
}

void run_together(unsigned first, unsigned count, unsigned row) {
  std::vector<Block> blocks(count);
  std::vector<Fiber *> fibers;
  for (unsigned i = 0; i < count; i++) {
    Block &block = blocks[i];
    block.warps.resize(launch->threads / WARP);
    block.shared.resize(launch->shared_bytes / sizeof(Vector));
    memset(block.shared.data(), 0xa5, launch->shared_bytes); // a block inherits nothing useful
    block.first_operation = operations;
    const unsigned sm = SM_IDS[sm_slot(first + i)];
    for (unsigned thread = 0; thread < launch->threads; thread++) {
      Fiber &fiber = fiber_at(fibers.size());
      fiber.thread = {{thread, 0},
                      {first + i, row},
                      {launch->threads, 1},
                      launch->grid,
                      sm,
                      launch->miscomputes && sm == FAULTY_SM && thread == 0,
                      block.shared.data()};
      fiber.block = &block;
      fiber.done = false;
      fibers.push_back(&fiber);
    }
  }
  for (bool moved = true; moved;) {
    moved = false;
    for (size_t warp = 0; warp < fibers.size(); warp += WARP) {
      moved |= advance(&fibers[warp]);
    }
  }
  if (!std::all_of(fibers.begin(), fibers.end(), [](const Fiber *fiber) { return fiber->done; })) {
    fputs("simulated driver: some threads of a block wait at a barrier that others left\n", stderr);
    abort();
  }
}

uint64_t cycles_since(uint64_t first_operation, unsigned sm) {
  const uint64_t cycles = (operations - first_operation) / OPERATIONS_PER_CYCLE;
  return launch->lags && sm == FAULTY_SM ? 2 * cycles : cycles;
}

} // namespace

uint64_t block_cycles() {
  return cycles_since(running->block->first_operation, current->sm);
}

void sync_block() {
  operations++;
  arrive(running->block->barrier, launch->threads);
}

uint32_t exchange(uint32_t value, unsigned from_lane) {
  operations++;
  Warp &warp = running->block->warps[current->thread.x / WARP];
  uint32_t *slots = warp.slots[warp.barrier.generation % 2];
  slots[current->thread.x % WARP] = value;
  arrive(warp.barrier, WARP);
  return slots[from_lane];
}

void let_other_blocks_run() {
  running->polling = true;
  yield();
}

Work run(const Launch &requested) {
  launch = &requested;
  bytes_moved = 0;
  uint64_t cycles[std::size(SM_IDS)] = {};
  const unsigned together = requested.cooperative ? requested.grid.x : 1;
  for (unsigned row = 0; row < requested.grid.y; row++) {
    for (unsigned block = 0; block < requested.grid.x; block += together) {
      const uint64_t before = operations;
      run_together(block, together, row);
      cycles[sm_slot(block)] += cycles_since(before, SM_IDS[sm_slot(block)]);
    }
  }
  launch = nullptr;
  return {bytes_moved, *std::max_element(std::begin(cycles), std::end(cycles))};
}

} // namespace sim
