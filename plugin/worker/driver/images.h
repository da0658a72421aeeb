/* The compiled kernels, embedded in the program. */
#ifndef WORKER_DRIVER_IMAGES_H
#define WORKER_DRIVER_IMAGES_H

extern const char plain_kernels[];
extern const char injected_kernels[];

#endif
