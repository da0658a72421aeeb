#include "worker/driver/images.h"

#define EMBED(symbol, path)                                                                        \
  __asm__(".pushsection .rodata\n.balign 64\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol    \
          ":\n.incbin \"" path "\"\n.popsection")

EMBED(plain_kernels, "kernels/plain.fatbin");
EMBED(injected_kernels, "kernels/injected.fatbin");
