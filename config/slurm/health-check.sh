#!/bin/sh
# shellcheck source-path=SCRIPTDIR
# Drains a Slurm node that has a failed GPU. In slurm.conf:
#
#   HealthCheckProgram=/usr/share/gpu-selftest/slurm/health-check.sh
#   HealthCheckInterval=300
#
# On a healthy node it only reads the plugin's verdicts, and costs jobs nothing. It never resumes a
# node: that is for whoever clears the failure. Slurm kills a health check after 60 s; whatever
# hangs, this one has drained the node within 47.

# Slurm sets no search path.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
. "$(dirname "$0")/lib/commands.sh"
. "$(dirname "$0")/lib/drain.sh"
. "$(dirname "$0")/lib/pause.sh"

# A wrong result is final, and so is the word of a plugin that `run` could not read from the disk. Any
# other failure may be over, but only an exam that ends can show that.
has_recovered() {
  [ -z "$(failure_in "$verdicts" latched)" ] || return 1
  report_has "$verdicts" '"unsaved": true' && return 1
  set --
  report_has "$verdicts" '"paused": true' && set -- --idle
  report=$(within 20 gpu-selftest run --format json "$@")
  case $(exit_of "$report") in
  0 | 1) ;;
  # Nothing was verified, as on cards that are full, but it listed them and found none failed.
  3) report_has "$report" '"gpus": \[' ;;
  *) return 1 ;;
  esac
}

check() {
  verdicts=$(within 12 gpu-selftest status --format json)
  failure=$(failure_in "$verdicts")
  if [ -z "$failure" ]; then
    report_has "$verdicts" '"host_health": "failed"' || return 0
    failure=$(reason_in "$verdicts")
  fi
  draining || has_recovered || drain "$failure"
}

check
status=$?
! is_holding || locked 1 review_pause
exit "$status"
