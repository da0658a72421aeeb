#!/bin/sh
# shellcheck source-path=SCRIPTDIR
# Examines the GPUs of the job that has just ended, and drains the node if one has failed. Slurm
# starts no job on the node meanwhile. In slurm.conf:
#
#   Epilog=/usr/share/gpu-selftest/slurm/epilog.sh
#
# It never enters a card that another job is on. Slurm drains a node whose epilog fails, so this
# fails only when a GPU has failed and scontrol could not drain the node with a better reason.

# Slurm sets no search path.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
. "$(dirname "$0")/lib/commands.sh"
. "$(dirname "$0")/lib/drain.sh"
. "$(dirname "$0")/lib/job_gpus.sh"
. "$(dirname "$0")/lib/pause.sh"

# Seconds. With the default `timeout`, the command takes a little over 120 to call a driver hung.
patience=$(seconds_or 150 GPU_SELFTEST_SLURM_PATIENCE "${GPU_SELFTEST_SLURM_PATIENCE-}")

# A job that went through our prolog may hold a shard of a card that it has not opened yet.
leave_out_gpus_of_other_jobs() {
  is_holding || return 0
  others=$(locked 20 job_gives_up_gpus)
  [ -z "$others" ] ||
    gpus=$(printf '%s\n' "$gpus" | tr , '\n' | grep -Fxv -- "$others" | paste -sd, -)
}

examine_once() {
  left=$((end - $(date +%s)))
  report=$(within $((left > 1 ? left : 1)) gpu-selftest run --idle --format json "$@")
}

skipped_for() {
  a_gpu_has "$report" "\"skip_reason\": \"$1\"" && [ "$(exit_of "$report")" != 2 ]
}

# Sets `report`. With none at all, the driver does not list a card that Slurm named, and only an
# exam of the whole node can tell why.
examine() {
  end=$(($(date +%s) + patience))
  [ "$gpus" = all ] || set -- --gpu "$(addresses_of "$gpus")"
  examine_once "$@"
  if [ "$report" = 'exit 3' ] && [ $# -gt 0 ]; then
    set --
    examine_once
  fi
  # A card that does not answer is called lost only the second time.
  ! skipped_for error || examine_once "$@"
  while skipped_for locked && [ "$(date +%s)" -lt "$end" ]; do examine_once "$@"; done
}

# Prints the failure that `report` shows, if any, and logs why it shows nothing.
judge() {
  case $(exit_of "$report") in
  0 | 1) return ;;
  2) failure_in "$report" | grep . || reason_in "$report" | grep . || echo "its exam failed" ;;
  '') log "job $SLURM_JOB_ID: the exam did not end within $patience s" ;;
  *)
    # One slurm.conf may also serve nodes that have no GPU.
    [ "$managed" = 0 ] && report_has "$report" '"gpus": \[\]' && return
    why=$(reason_in "$report" | grep . || complaint_of 5 gpu-selftest status | plain_text)
    log "job $SLURM_JOB_ID: ${why:-gpu-selftest run gave no report}"
    ;;
  esac
}

if [ -z "${SLURMD_NODENAME-}" ]; then
  log "this is an epilog for slurmd, which sets SLURMD_NODENAME"
  exit 0
fi
if ! command -v gpu-selftest >/dev/null; then
  log "gpu-selftest is not in $PATH"
  exit 0
fi

failure=
find_job_gpus
if [ -n "$gpus" ]; then
  leave_out_gpus_of_other_jobs
  [ -z "$gpus" ] || { examine && failure=$(judge); }
  # A wrong result is final, whoever found it and on whichever card, and need not wait for the next
  # health check. This also finds one that was stored by an exam that then ran out of time.
  [ -n "$failure" ] || failure=$(failure_in "$(within 5 gpu-selftest status --format json)" latched)
fi

status=0
[ -z "$failure" ] || drain "$failure; after job $SLURM_JOB_ID" || status=1
! is_holding || locked 20 job_ends
exit "$status"
