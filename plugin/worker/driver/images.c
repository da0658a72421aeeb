#include "worker/driver/images.h"

#include <string.h>

#define EMBED(name, cards)                                                                         \
  extern const char name##_start[] __attribute__((visibility("hidden")));                          \
  extern const char name##_end[] __attribute__((visibility("hidden")));                            \
  __asm__(".pushsection .rodata\n.balign 64\n" #name "_start:\n.incbin \"kernels/" #name           \
          ".fatbin\"\n" #name "_end:\n.popsection");
IMAGE_TABLE(EMBED)

#define ROW(name, cards) {name##_start, name##_end, cards},
const struct image images[IMAGE_COUNT] = {IMAGE_TABLE(ROW)};

bool image_serves(const struct image *image, unsigned capability) {
  const bool serves[] = {[ANY_CARD] = true,
                         [KNOWN_CARDS] = capability / 10 <= NEWEST_ARCHITECTURE / 10,
                         [HOPPER_CARDS] = capability == 90};
  return image->start != image->end && serves[image->cards];
}

bool image_may_hold(const struct image *image, const char *kernel) {
  return (image == &images[IMAGE_peer]) == (strncmp(kernel, "peer_", strlen("peer_")) == 0);
}
