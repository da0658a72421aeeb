#include "worker/driver/images.h"

#define EMBED(name, capability)                                                                    \
  extern const char name##_start[] __attribute__((visibility("hidden")));                          \
  extern const char name##_end[] __attribute__((visibility("hidden")));                            \
  __asm__(".pushsection .rodata\n.balign 64\n" #name "_start:\n.incbin \"kernels/" #name           \
          ".fatbin\"\n" #name "_end:\n.popsection");
IMAGE_TABLE(EMBED)

#define ROW(name, capability) {name##_start, name##_end, capability},
const struct image images[IMAGE_COUNT] = {IMAGE_TABLE(ROW)};
