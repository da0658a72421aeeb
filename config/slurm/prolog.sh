#!/bin/sh
# shellcheck source-path=SCRIPTDIR
# For sites that want no exam beside jobs: pauses the plugin until the node's last job has ended. It
# needs the epilog, which resumes it, and the health check, which renews the pause under a long job
# and lifts it after a reboot. In slurm.conf:
#
#   Prolog=/usr/share/gpu-selftest/slurm/prolog.sh
#   PrologFlags=Alloc
#
# It never fails, since Slurm would drain the node and hold the job.

# Slurm sets no search path.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
. "$(dirname "$0")/lib/commands.sh"
. "$(dirname "$0")/lib/pause.sh"

if [ -z "${SLURM_JOB_ID-}" ]; then
  log "this is a prolog for slurmd, which sets SLURM_JOB_ID"
elif ! command -v gpu-selftest >/dev/null; then
  log "gpu-selftest is not in $PATH"
elif ! { mkdir -p "$GPU_SELFTEST_SLURM_DIR" && locked 20 job_starts; }; then
  log "cannot write to $GPU_SELFTEST_SLURM_DIR, so exams may go on beside job $SLURM_JOB_ID"
fi
exit 0
