/* Run-time binding of NVIDIA's libraries, so that a host needs the driver and no toolkit. Their
 * headers rename many functions to versioned ones; these macros follow the renaming. */
#ifndef WORKER_DRIVER_LIBRARY_H
#define WORKER_DRIVER_LIBRARY_H

#include <dlfcn.h>

#define LIBRARY_POINTER(function) __typeof__(function) *function;
#define LIBRARY_SYMBOL(function) #function

/* Sets api->function from `library`; the first name that is not found stays in `missing`. */
#define LIBRARY_BIND(function)                                                                     \
  api->function = (__typeof__(api->function))dlsym(library, LIBRARY_SYMBOL(function));             \
  missing = missing || api->function ? missing : LIBRARY_SYMBOL(function);

/* The same for a function that the driver may lack, which then stays NULL. */
#define LIBRARY_BIND_OPTIONAL(function)                                                            \
  api->function = (__typeof__(api->function))dlsym(library, #function);

#endif
