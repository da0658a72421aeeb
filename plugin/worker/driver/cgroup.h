/* The Slurm job and the Kubernetes pod that a control group's path names. Pure. */
#ifndef WORKER_DRIVER_CGROUP_H
#define WORKER_DRIVER_CGROUP_H

#include "protocol/job.h"

/* Takes a line of /proc/PID/cgroup, and cuts it up. What `job` has already stays, so the outermost
 * group counts: a job may make groups of any name inside its own. */
void cgroup_name_job(char *line, struct job *job);

#endif
