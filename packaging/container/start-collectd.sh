#!/bin/sh
# The image's default command: becomes collectd, with what its configuration cannot read from the
# environment.
#
#   GPU_SELFTEST_HOST            the host's name in metrics (the container's own)
#   GPU_SELFTEST_LISTEN_ADDRESS  where metrics are served (every address)
#   GPU_SELFTEST_LISTEN_PORT     (9103)
set -eu
trap 'exit 0' TERM INT # the first process of a container gets no signal that it does not handle

refuse() {
  printf 'gpu-selftest: %s\n' "$*" >&2
  exit 3
}

host=${GPU_SELFTEST_HOST:-$(uname -n)}
address=${GPU_SELFTEST_LISTEN_ADDRESS-}
port=${GPU_SELFTEST_LISTEN_PORT:-9103}

case $host in
*[!A-Za-z0-9._-]*) refuse "GPU_SELFTEST_HOST must be a host name, not \"$host\"" ;;
esac
case $address in
*[!A-Za-z0-9.:-]*) refuse "GPU_SELFTEST_LISTEN_ADDRESS must be an address, not \"$address\"" ;;
esac
{ [ "$port" -ge 1 ] && [ "$port" -le 65535 ]; } 2>/dev/null ||
  refuse "GPU_SELFTEST_LISTEN_PORT must be from 1 to 65535, not \"$port\""

# With bad settings collectd would run on and test nothing. A container that ends is noticed, and
# halts a rollout. With no real worker, a hung driver cannot hold up the check.
gpu-selftest check-config --worker /bin/true >/dev/null

config=${TMPDIR:-/tmp}/collectd.conf
cat >"$config" <<END
Hostname "$host"
Include "/etc/collectd/collectd.conf"
LoadPlugin write_prometheus
<Plugin write_prometheus>
  ${address:+Host \"$address\"}
  Port "$port"
</Plugin>
END
exec collectd -f -C "$config"
