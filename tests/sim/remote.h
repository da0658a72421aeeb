// The other card's memory, as the launch or the copy in hand reaches it across a link.
#pragma once

#include <cstdint>
#include <cstring>

namespace sim {

struct Remote {
  uintptr_t start;
  size_t bytes; // 0 while the worker has one card
  bool spoils_loads;
  bool spoils_stores;
  uint64_t loaded;
  uint64_t stored;

  bool holds(const void *address) const {
    return reinterpret_cast<uintptr_t>(address) - start < bytes;
  }

  // Carries `data` from or to that address. A bad link changes the first word of every 512 bytes.
  void carry(const void *address, void *data, size_t size, bool is_store) {
    (is_store ? stored : loaded) += size;
    const size_t first = -reinterpret_cast<uintptr_t>(address) % 512;
    for (size_t at = first; (is_store ? spoils_stores : spoils_loads) && at + 4 <= size;
         at += 512) {
      uint32_t word = 0;
      memcpy(&word, static_cast<char *>(data) + at, sizeof word);
      word += 0x200;
      memcpy(static_cast<char *>(data) + at, &word, sizeof word);
    }
  }
};

inline Remote remote;

} // namespace sim
