/* The age of a process that NVML lists, from /proc. */
#ifndef WORKER_DRIVER_PROCESS_AGE_H
#define WORKER_DRIVER_PROCESS_AGE_H

/* In seconds. Negative if it cannot be seen, as when the pid is one of another namespace. */
double process_age(unsigned pid);

#endif
