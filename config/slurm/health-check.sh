#!/bin/sh
# Drains a Slurm node that has a failed GPU. In slurm.conf:
#
#   HealthCheckProgram=/etc/slurm/gpu-selftest-health-check.sh
#   HealthCheckInterval=300
#
# On a healthy node it only reads the plugin's verdicts, and costs jobs nothing. It never resumes a
# node: that is for whoever clears the failure. Slurm kills a health check after 60 s; whatever
# hangs, this one takes at most 46.

# Slurm sets no search path.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin

# within SECONDS COMMAND...: its output and then "exit STATUS", or as much as came in time. Nothing
# waits for the command itself, which may be stuck in the kernel beyond any signal.
within() {
  seconds=$1
  shift
  ({
    timeout --kill-after=3 "$seconds" "$@"
    echo "exit $?"
  } 2>/dev/null &) | timeout "$seconds" cat
}

# verdicts_have PATTERN: whether a line of the status report is just that.
verdicts_have() {
  printf '%s\n' "$verdicts" | grep -Eqx " *($1),?"
}

draining() {
  within 4 sinfo --noheader --nodes "$SLURMD_NODENAME" --format %T | grep -q '^drain'
}

verdicts=$(within 12 gpu-selftest status --format json)

# A drill does not count, and a card that is only degraded keeps its jobs.
verdicts_have '"(latched|lost|hung|crashed|device_fault|memory_failed|needs_reset)"|"host_health": "failed"' ||
  exit 0
draining && exit 0

# A wrong result is final, and so is the word of a plugin that `run` could not read from the disk. Any
# other failure may be over, but only an exam that ends can show that.
if ! verdicts_have '"latched"|"unsaved": true'; then
  within 20 gpu-selftest run | grep -qx 'exit [01]' && exit 0
  # Keep the reason of anyone who drained the node during the exam.
  draining && exit 0
fi
within 6 scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN \
  Reason="failed GPU: see gpu-selftest status" | grep -qx 'exit 0'
