# shellcheck shell=sh
# From a JSON report of gpu-selftest to a drained node.

# A drill is not among these, and a card that is only degraded keeps its jobs.
FAILURES='latched|lost|hung|crashed|device_fault|memory_failed|needs_reset'

# Leaves one line that fits Slurm's database, with nothing in it that a shell, a terminal or a parser
# of sinfo's output would act on. The text may be the driver's, and still has JSON's escapes.
plain_text() {
  sed -E 's/\\(u....|.)/ /g' | tr -c '\nA-Za-z0-9.,:_+%/-' ' ' | tr -s ' ' | cut -c -200
}

# failure_in REPORT [CONDITIONS]: the card that has one of them and the cause, or nothing. A wrong
# result comes first. The report has one value to a line, indented by its depth, so no text inside a
# value can pass for a field.
failure_in() {
  printf '%s\n' "$1" | awk -v wanted="^        \"(${2:-$FAILURES})\",?\$" '
    function value(  text) {
      text = $0
      sub(/^ *"[a-z_]*": "?/, "", text)
      sub(/"?,?$/, "", text)
      return text
    }
    /^    [{]/ { number = uuid = cause = failed = latched = "" }
    /^      "[a-z_]*": / { field = $1 }
    /^      "index": / { number = "GPU " value() ", " }
    /^      "uuid": / { uuid = value() }
    /^      "reason": / { cause = value(); sub(/; latched until .*/, "", cause) }
    field == "\"conditions\":" && $0 ~ wanted { failed = 1; if (/latched/) latched = 1 }
    /^    [}]/ && failed && (!count++ || (latched && !chose_latched)) {
      card = number uuid
      why = cause
      chose_latched = latched
    }
    END { if (count) print card (count > 1 ? ", and " (count - 1) " more" : "") ": " why }' |
    plain_text
}

# reason_in REPORT: what it says of the host as a whole.
reason_in() {
  printf '%s\n' "$1" | sed -En 's/^  "reason": "(.*)",?$/\1/p' | plain_text
}

# report_has REPORT FIELD: whether the host has that field and value, such as '"paused": true'.
report_has() {
  printf '%s\n' "$1" | grep -Eqx "  $2,?"
}

# a_gpu_has REPORT FIELD: the same for any of its GPUs, whose fields are indented further.
a_gpu_has() {
  report_has "$1" "    $2"
}

draining() {
  within 4 sinfo --noheader --nodes "$SLURMD_NODENAME" --format %T | grep -Eq '^(drain|fail)'
}

# drain FAILURE: keeps the reason of whoever drained the node first. False if Slurm did not follow.
drain() {
  draining && return 0
  log "draining $SLURMD_NODENAME: $1"
  within 6 scontrol update NodeName="$SLURMD_NODENAME" State=DRAIN \
    Reason="failed GPU: $1; see gpu-selftest status" | grep -qx 'exit 0'
}
