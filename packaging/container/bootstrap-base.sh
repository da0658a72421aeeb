#!/usr/bin/env bash
# bootstrap-base.sh FILE
# Makes a base image from Debian's packages, where no registry is in reach. It needs root,
# debootstrap and buildah. Use it with: build.sh --base oci-archive:FILE
set -euo pipefail

if (($# != 1)); then
  echo "Usage: bootstrap-base.sh FILE" >&2
  exit 2
fi

root=$(mktemp -d)
container=$(buildah from scratch)
trap 'buildah rm "$container" >/dev/null; rm -rf --one-file-system "$root"' EXIT

chmod 755 "$root"
debootstrap --variant=minbase bookworm "$root" | sed '/^I: /d'
# debootstrap leaves out the security updates, which are beside its mirror.
sed -i -E 'p; s|/? bookworm main$|-security bookworm-security main|' "$root/etc/apt/sources.list"
rm -rf "$root"/var/cache/apt/* "$root"/var/lib/apt/lists/* "${root:?}"/dev/* "$root/etc/hostname"
: >"$root/etc/resolv.conf"
buildah add --quiet "$container" "$root" /
buildah commit --quiet "$container" "oci-archive:$1.new" >/dev/null
mv "$1.new" "$1"
