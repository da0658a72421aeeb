#!/bin/sh
# Drains a Slurm node that has a failed GPU. In slurm.conf:
#
#   HealthCheckProgram=/etc/slurm/gpu-selftest-health-check.sh
#   HealthCheckInterval=300
#
# On a healthy node it only reads the plugin's stored verdicts, and costs jobs nothing. It never
# resumes a node: that is for whoever clears the failure.

# Slurm sets no search path.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin

# Exit status 2 is "failed"; a card that is only degraded keeps its jobs.
failed() {
  gpu-selftest "$@" >/dev/null
  [ $? -eq 2 ]
}

draining() {
  sinfo --noheader --nodes "$SLURMD_NODENAME" --format %T | grep -q '^drain'
}

failed status || exit 0
draining && exit 0

# Unlike "status", "run" overlooks a drill, and a card that hung once and works again. A wrong
# result stays latched for both.
failed run || exit 0

# Keep the reason of anyone who drained the node during the exam.
draining && exit 0
scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN Reason="failed GPU: see gpu-selftest status"
