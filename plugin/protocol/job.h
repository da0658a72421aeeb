/* A process on a card, as an operator would name it. Text that is not known is empty. */
#ifndef PROTOCOL_JOB_H
#define PROTOCOL_JOB_H

struct job {
  unsigned pid;       /* as NVML gives it, so perhaps of another namespace */
  char name[16];      /* the kernel's short name for it; its owner chose the bytes */
  char slurm_job[24]; /* a number or, in newer versions of Slurm, an opaque id */
  char pod_uid[40];
};

#endif
