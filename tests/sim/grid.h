// Runs a kernel's own source on the host: each thread is a fiber, and blocks take the SMs in turn.
#pragma once

#include <cstdint>

namespace sim {

struct Index {
  unsigned x;
  unsigned y;
};

using Kernel = void (*)(void **parameters);

struct Launch {
  Kernel kernel;
  void **parameters;
  Index grid;
  unsigned threads;
  unsigned shared_bytes;
  bool cooperative; // all blocks at once, rather than one after another
  bool miscomputes; // on FAULTY_SM
  bool lags;        // on FAULTY_SM
};

// What a launch did, from which the driver makes up its duration.
struct Work {
  uint64_t bytes;
  uint64_t cycles; // of the busiest SM
};

Work run(const Launch &requested);

// What a kernel sees of the machine.
struct Thread {
  Index thread;
  Index block;
  Index block_size;
  Index grid_size;
  unsigned sm;
  bool faulty;
  void *shared;
};

extern const Thread *current;
extern uint64_t bytes_moved;
extern uint64_t operations;

uint64_t block_cycles();
void sync_block();
uint32_t exchange(uint32_t value, unsigned from_lane);
void let_other_blocks_run();

} // namespace sim
