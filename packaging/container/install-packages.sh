#!/bin/sh
# Runs in the image as it is built: adds Debian's programs, and removes what no container reads.
# Licences stay, and so does dpkg's database, for scanners.
set -eu

export DEBIAN_FRONTEND=noninteractive
apt-get -qq update
apt-get -qq upgrade
# The two libraries are write_prometheus's. curl and jq are for report-to-node.sh.
apt-get -qq install --no-install-recommends collectd-core libmicrohttpd12 libprotobuf-c1 \
  libyaml-0-2 libjansson4 curl jq

find /usr/share/doc -type f ! -name copyright -delete
rm -rf /usr/share/info /usr/share/locale/* /usr/share/man /var/cache/apt /var/cache/debconf/*-old \
  /var/lib/apt/lists/* /var/lib/dpkg/*-old /var/log/*
find /usr -xdev -type f -perm /6000 -exec chmod ug-s {} +
