#!/usr/bin/env bash
# package.sh TARBALL DIRECTORY NVCC=PATH [CONFIGURE_FLAG...]
# Builds the deb and the RPM from a release tarball, and leaves them in DIRECTORY.
set -euo pipefail

tarball=$1 packages=$2 nvcc=${3#NVCC=} flags=${*:4}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

tar -C "$work" -xf "$tarball"
cd "$work/$(basename "$tarball" .tar.gz)"
cp -r packaging/debian debian
GPU_SELFTEST_CONFIGURE_FLAGS="NVCC=$nvcc $flags" DEB_BUILD_OPTIONS=terse \
  dpkg-buildpackage --build=binary --no-sign

# This host's rpm knows nothing of what dpkg installed, hence --nodeps; and its script that
# compresses man pages needs bash.
rpmbuild -tb --quiet --nodeps --define "_topdir $work/rpm" --define "_dbpath $work/rpm/database" \
  --define "__brp_compress bash /usr/lib/rpm/brp-compress /usr" \
  --define "built_kernels $PWD/build/kernels" \
  --define "nvcc $nvcc" --define "configure_flags $flags %{nil}" "$tarball"

mv "$work"/*.deb "$work"/rpm/RPMS/*/*.rpm "$packages"
