#include "worker/driver/cgroup.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

enum { OPAQUE_ID_LENGTH = 14, UID_LENGTH = 36, STATIC_POD_UID_LENGTH = 32 };

static bool consists_of(const char *text, const char *letters) {
  return text[0] && !text[strspn(text, letters)];
}

/* "job_123", or an opaque id such as "s5K1KKYAYG5D00". */
static void find_slurm_job(const char *group, struct job *job) {
  const bool numbered = strncmp(group, "job_", 4) == 0 && consists_of(group + 4, DIGITS);
  const bool opaque = group[0] == 's' && strlen(group) == OPAQUE_ID_LENGTH &&
                      consists_of(group + 1, DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
  if (numbered || opaque) {
    snprintf(job->slurm_job, sizeof job->slurm_job, "%s", numbered ? group + 4 : group);
  }
}

/* "pod<uid>", or under systemd "kubepods-burstable-pod<uid with underscores>.slice". */
static void find_pod(const char *group, struct job *job) {
  const char *start = strncmp(group, "pod", 3) == 0 ? group : strstr(group, "-pod");
  if (!start) {
    return;
  }
  const char *uid = strchr(start, 'd') + 1;
  const size_t length = strspn(uid, DIGITS "abcdef-_");
  for (size_t i = 0; (length == UID_LENGTH || length == STATIC_POD_UID_LENGTH) && i < length; i++) {
    job->pod_uid[i] = (char)(uid[i] == '_' ? '-' : uid[i]);
  }
}

void cgroup_name_job(char *line, struct job *job) {
  bool under_slurm = false;
  for (const char *group; (group = strsep(&line, "/\n"));) {
    if (under_slurm && !job->slurm_job[0]) {
      find_slurm_job(group, job);
    }
    if (!job->pod_uid[0]) {
      find_pod(group, job);
    }
    under_slurm |= strstr(group, "slurm") != NULL;
  }
}
