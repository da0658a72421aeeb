#!/bin/sh
# Runs in the image as it is built: refuses programs that could not work there.
set -eu

for file in /usr/bin/gpu-selftest /usr/libexec/gpu-selftest-worker \
  /usr/lib/collectd/gpu_selftest.so /usr/lib/collectd/write_prometheus.so; do
  if ! needs=$(ldd "$file" 2>&1) || echo "$needs" | grep -q 'not found'; then
    printf '%s\n' "$file cannot be loaded on this base image:" "$needs" >&2
    exit 1
  fi
done

# Failures that were kept anywhere but on the volume would be lost with the container.
state_dir=$(gpu-selftest check-config | grep '^state_dir:')
case $state_dir in
*[\ \"\']/var/lib/collectd/gpu_selftest*) ;;
*)
  echo "the programs were built for $state_dir; configure with --localstatedir=/var" >&2
  exit 1
  ;;
esac
