/* A transfer from another NUMA node's memory can run at a third of the link's rate. */
#ifndef WORKER_DRIVER_NUMA_H
#define WORKER_DRIVER_NUMA_H

/* Has this thread's later allocations come from the node of the device at this PCI address. It is
 * only a preference: a host without NUMA, or a cpuset that excludes the node, is no error. */
void numa_prefer_node_of(const char *pci);

#endif
