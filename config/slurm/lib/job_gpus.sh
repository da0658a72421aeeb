# shellcheck shell=sh
# Which cards a job had. Slurm numbers the devices of gres.conf from 0, and names only MIG instances
# by UUID. Its numbers are nvidia-smi's indexes on most nodes, but not on all.

# count_gres ANSWER: how many GPUs Slurm manages on this node; empty if sinfo did not say.
count_gres() {
  printf '%s\n' "$1" | sed '/^exit /d; s/^(null)$/none:0/; s/([^)]*)//g' | head -n 1 | tr , '\n' |
    awk -F: 'NF > 1 { said = 1 } $1 == "gpu" { sum += $NF } END { if (said) print sum + 0 }'
}

# The N of each card's /dev/nvidiaN, in the order of the bus, which is that of the indexes.
device_minors() {
  # shellcheck disable=SC2016
  within 2 sh -c 'for card in /proc/driver/nvidia/gpus/*; do cat "$card/information"; done' |
    awk '/^Device Minor:/ { print $3 }'
}

# addresses_of LIST: with each index as a PCI address, where that is known. When a card drops out of the
# driver's list, the indexes of those after it change, and Slurm's numbers do not.
addresses_of() {
  printf '%s\n' /proc/driver/nvidia/gpus/*:* | awk -F/ -v list="$1" '
    $NF !~ /[*]/ { address[NR - 1] = $NF }
    END {
      count = split(list, each, ",")
      for (i = 1; i <= count; i++) printf "%s%s", (i > 1 ? "," : ""), (each[i] in address ? address[each[i]] : each[i])
    }'
}

# numbers_are_indexes COUNT: false if Slurm counts MIG instances, leaves cards out, or may go by
# device files that are in another order than the bus.
numbers_are_indexes() {
  a_gpu_has "$(within 2 gpu-selftest status --format json)" '"parent_uuid": .*' && return 1
  device_minors | awk -v managed="$1" '
    $1 != NR - 1 { differ = 1 }
    END { exit differ || (NR && managed != "" && managed != NR) }'
}

# Sets `gpus` to a list for --gpu, to "all" where there is no telling, or to nothing; and `managed`
# to Slurm's count of GPUs, if it was asked for.
find_job_gpus() {
  managed=
  gpus=${CUDA_VISIBLE_DEVICES:-${SLURM_JOB_GPUS-}}
  [ "$gpus" != NoDevFiles ] || gpus=${SLURM_JOB_GPUS-}
  printf '%s\n' "$gpus" | grep -Eqx '((GPU|MIG)-[0-9a-f-]{36},?)+' && return
  gres=$(within 2 sinfo --all --noheader --nodes "$SLURMD_NODENAME" --format %G)
  managed=$(count_gres "$gres")
  if [ -z "$gpus" ]; then
    # Where Slurm does not hand out the GPUs, any job may have used any of them.
    [ "$managed" != 0 ] || gpus=all
  elif ! printf '%s\n' "$gpus" | grep -Eqx '([0-9]+,?)+' || [ -z "$(exit_of "$gres")" ] ||
    ! numbers_are_indexes "$managed"; then
    gpus=all
  fi
}
