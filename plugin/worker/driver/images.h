/* The compiled kernels, embedded in the program. */
#ifndef WORKER_DRIVER_IMAGES_H
#define WORKER_DRIVER_IMAGES_H

/* IMAGE(name, capability): kernels/<name>.cu, in the order in which a kernel is looked for. An
 * image with a compute capability holds instructions that no other card has, earlier or later. */
#define IMAGE_TABLE(IMAGE)                                                                         \
  IMAGE(portable, 0)                                                                               \
  IMAGE(integers, 0)                                                                               \
  IMAGE(floats, 0)                                                                                 \
  IMAGE(movers, 0)                                                                                 \
  IMAGE(hopper, 90)                                                                                \
  IMAGE(drill, 0)

#define IMAGE_ID(name, capability) IMAGE_##name,
enum { IMAGE_TABLE(IMAGE_ID) IMAGE_COUNT };

struct image {
  const char *start;
  const char *end; /* the same as `start` if the build leaves this architecture out */
  unsigned capability;
};

extern const struct image images[IMAGE_COUNT];

#endif
