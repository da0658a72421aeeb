# shellcheck shell=sh
# Keeps the plugin paused from the first job's prolog to the last job's epilog.
#
# The directory has a file for each job, named for the boot and the job and holding its GPUs, and
# pause-end, by which we know our own pause from an operator's. It outlives a reboot, as a pause does.

: "${GPU_SELFTEST_SLURM_DIR:=/var/lib/gpu-selftest-slurm}"
# Each prolog and health check renews the pause, and one that they all forget ends by itself.
pause_seconds=$(seconds_or 90000 GPU_SELFTEST_SLURM_PAUSE "${GPU_SELFTEST_SLURM_PAUSE-}")
job_prefix=$GPU_SELFTEST_SLURM_DIR/job.$(cat /proc/sys/kernel/random/boot_id).
pause_record=$GPU_SELFTEST_SLURM_DIR/pause-end

# locked SECONDS COMMAND...: one hook at a time. It goes on without the lock rather than hold up Slurm.
locked() {
  (
    flock --wait "$1" 9 || log "another hook still holds $GPU_SELFTEST_SLURM_DIR"
    shift
    "$@"
  ) 9<"$GPU_SELFTEST_SLURM_DIR"
}

# False on a node that has no prolog of ours, or that has been idle since its pause was lifted.
is_holding() {
  [ -n "$(ls "$GPU_SELFTEST_SLURM_DIR" 2>/dev/null)" ]
}

has_jobs() {
  set -- "$GPU_SELFTEST_SLURM_DIR"/job.*
  [ -e "$1" ]
}

# Seconds since the epoch, "never" or "none"; empty if there is no telling.
pause_end() {
  report=$(within 5 gpu-selftest status)
  until=$(printf '%s\n' "$report" | sed -n 's/^The plugin is paused until \(.*\)\.$/\1/p')
  if [ -n "$until" ]; then
    date --date "$until" +%s 2>/dev/null || echo never
  elif [ -n "$(exit_of "$report")" ]; then
    echo none
  fi
}

# is_ours END: to within a minute, since the end that `status` gives moves with steps of the clock.
is_ours() {
  [ -e "$pause_record" ] &&
    awk -v end="$1" '/^[0-9]+$/ && ($0 - end) ^ 2 <= 60 ^ 2 { ours = 1 } END { exit !ours }' "$pause_record"
}

# hold_pause SECONDS: waits that long for the workers to leave. An operator's pause stays as it is.
hold_pause() {
  end=$(pause_end)
  [ "$end" = none ] || is_ours "$end" || return 0
  # Both ends, since the pause may keep its old one if we are killed or it cannot be written.
  printf '%s\n' "$end" $(($(date +%s) + pause_seconds)) >"$pause_record" || return
  complaint=$(complaint_of "$1" gpu-selftest pause --for "$pause_seconds")
  [ -z "$complaint" ] || log "pausing for jobs: $complaint"
}

lift_pause() {
  end=$(pause_end)
  [ -n "$end" ] || return 0
  if is_ours "$end"; then
    within 5 gpu-selftest resume | grep -qx 'exit 0' || return 0
  fi
  rm -f "$pause_record"
}

# A job gets no epilog if the node reboots, or if slurmd is down when it ends.
forget_ended_jobs() {
  has_jobs || return 0
  listed=$(within 2 squeue --all --noheader --nodelist "$SLURMD_NODENAME" --format %A)
  for file in "$GPU_SELFTEST_SLURM_DIR"/job.*; do
    if [ "$file" != "$job_prefix${file##*.}" ]; then
      rm -f "$file"
    elif [ "$(exit_of "$listed")" = 0 ]; then
      printf '%s\n' "$listed" | grep -qx "${file##*.}" || rm -f "$file"
    fi
  done
}

job_starts() {
  printf '%s\n' "${CUDA_VISIBLE_DEVICES:-${SLURM_JOB_GPUS-}}" >"$job_prefix$SLURM_JOB_ID" &&
    hold_pause 15
}

# Prints the GPUs of the other jobs, one to a line. Of jobs that end together, the last to come here
# finds none. The job's file stays, and with it the pause.
job_gives_up_gpus() {
  [ ! -e "$job_prefix$SLURM_JOB_ID" ] || : >"$job_prefix$SLURM_JOB_ID"
  forget_ended_jobs
  cat "$job_prefix"* 2>/dev/null | tr , '\n'
}

job_ends() {
  rm -f "$job_prefix$SLURM_JOB_ID"
  forget_ended_jobs
  has_jobs || lift_pause
}

review_pause() {
  forget_ended_jobs
  if has_jobs; then hold_pause 2; else lift_pause; fi
}
