# shellcheck shell=sh
# Running commands from a hook: the site's settings, time limits and the log.

# Slurm shows nobody what a hook prints, so this goes to the system's log as well.
log() {
  printf 'gpu-selftest: %s\n' "$1" >&2
  timeout 1 logger --tag gpu-selftest --priority daemon.warning -- "$1" 2>/dev/null || true
}

# Slurm drains the node of a hook that fails, so a mistake in the site's file must not end this one.
site_file=${GPU_SELFTEST_SLURM_SETTINGS:-/etc/default/gpu-selftest-slurm}
# shellcheck source=/dev/null
if [ -r "$site_file" ]; then
  if (. "$site_file") 2>/dev/null; then . "$site_file"; else log "ignoring $site_file: sh fails on it"; fi
fi
export PATH LC_ALL=C

# seconds_or DEFAULT NAME VALUE: the value of that setting, if it is a number of seconds.
seconds_or() {
  case $3 in
  '') ;;
  0* | *[!0-9]* | ????????*) log "$2 is \"$3\", and not 1 to 9999999 seconds; using $1" ;;
  *) set -- "$3" ;;
  esac
  echo "$1"
}

# within SECONDS COMMAND...: its output and then "exit STATUS", or as much as came in time. Nothing
# waits for the command itself, which may be stuck in the kernel beyond any signal, and it inherits
# neither Slurm's pipes nor our lock.
within() {
  seconds=$1
  shift
  ({
    timeout --kill-after=3 "$seconds" "$@"
    echo "exit $?"
  } </dev/null 2>/dev/null 9>&- &) | timeout "$seconds" cat
}

# exit_of OUTPUT: the status that `within` added, which is empty if time ran out.
exit_of() {
  printf '%s\n' "$1" | sed -n '$ { /^exit 124$/d; s/^exit \([0-9]*\)$/\1/p; }'
}

# complaint_of SECONDS COMMAND...: the last thing that it says on standard error.
complaint_of() {
  seconds=$1
  shift
  within "$seconds" sh -c '"$@" 2>&1 >/dev/null' sh "$@" | sed '$d' | tail -n 1
}
