# shellcheck shell=bash
# "./dev package". dev sources this, and provides `configure`, `run_make` and `command_build`.
: "${build:?source this from dev}"
source scripts/package-prerequisites.sh
source tests/kubernetes/prerequisites.sh

packages=$build/packages
host_cpu=$(dpkg --print-architecture)

# make_debs WORK CPU CONFIGURE_FLAG...
make_debs() (
  local work=$1 cpu=$2
  shift 2
  tar -C "$work" -xf "$packages"/*.tar.gz
  cd "$work"/collectd-gpu-selftest-*/ || exit
  cp -r packaging/debian debian
  cp "$toolchain/static/notices" third-party-licenses
  echo third-party-licenses >debian/gpu-selftest.docs
  echo 'embedded-library libyaml *' |
    tee debian/{,collectd-}gpu-selftest.lintian-overrides >/dev/null
  # The libraries to build against are the toolchain's, and not those that dpkg knows of.
  GPU_SELFTEST_CONFIGURE_FLAGS="$*" GPU_SELFTEST_GLIBC=$oldest_glibc DEB_BUILD_OPTIONS=terse \
    dpkg-buildpackage --build=binary --no-sign --host-arch "$cpu" --no-check-builddeps
  mv "$work"/*.deb "$packages"
)

# make_rpms WORK CPU CONFIGURE_FLAG...: `kernels` is the directory that has them.
make_rpms() (
  local work=$1 cpu=$2
  shift 2
  local machine=${machine_of[$cpu]}
  eval "$(DEB_HOST_ARCH=$cpu DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=sh)"
  # This host's rpm knows nothing of what dpkg installed, hence --nodeps; and its script that
  # compresses man pages needs bash.
  rpmbuild -tb --quiet --nodeps --target "$machine-linux" \
    --define "_topdir $work/rpm" --define "_dbpath $work/rpm/database" \
    --define "__brp_compress bash /usr/lib/rpm/brp-compress /usr" \
    --define "__strip $toolchain/bin/$machine-conda-linux-gnu-strip" --define "_lib lib64" \
    --define "flavor $(sed -n 's/^CUDA_FLAVOR = //p' "$kernels/Makefile")" \
    --define "notices $toolchain/static/notices" --define "nvcc ${toolkit_flags[0]#NVCC=}" \
    --define "configure_flags $*" "$packages"/*.tar.gz
  mv "$work"/rpm/RPMS/*/*.rpm "$packages"
)

# make_packages CPU
make_packages() (
  need_toolchain "$1"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  local flags=("${toolkit_flags[@]}" "${toolchain_flags[@]}" "--with-kernels=$kernels")
  # A distribution's compiler does this by default, and a debugger finds the symbols by it.
  export DEB_LDFLAGS_APPEND=-Wl,--build-id
  make_debs "$work" "$1" "${flags[@]}"
  make_rpms "$work" "$1" "${flags[@]}"
)

# make_simulator CPU: a simulated driver that runs wherever the packages do.
make_simulator() {
  need_toolchain "$1"
  local build=$build/for-packages/$1
  GPU_SELFTEST_CONFIGURE_FLAGS='' configure "${toolchain_flags[@]}" \
    'CXXFLAGS=-O2 -static-libstdc++ -static-libgcc'
  run_make -s simulator
}

# make_image: the image, with the programs of this host's debs, and the chart.
make_image() (
  need_kubernetes
  need_image_builder
  stage=$(mktemp -d)
  trap 'rm -rf "$stage"' EXIT
  local deb image=$packages/gpu-selftest-image.tar
  for deb in "$packages"/{,collectd-}gpu-selftest_*_"$host_cpu".deb; do
    dpkg-deb --extract "$deb" "$stage"
  done
  packaging/container/build.sh --base "$base_image" --archive "$image" "$stage"
  if command -v helm >/dev/null; then packaging/helm/package.sh "$packages"; fi
  GPU_SELFTEST_IMAGE=$image GPU_SELFTEST_BUILD=$build pytest-3 tests/kubernetes
)

# make_release [--quick [CPU]]
make_release() {
  local cpus=(amd64 arm64) suites=(bullseye bookworm trixie) kernels=$build/for-packages/kernels cpu
  case $* in
  '') ;;
  --quick | '--quick amd64' | '--quick arm64')
    cpus=("${2:-$host_cpu}") suites=(bookworm) kernels=$build
    ;;
  *)
    say "package takes nothing, --quick, --quick amd64 or --quick arm64, and not \"$*\""
    return 2
    ;;
  esac
  need_packages debhelper lintian rpm
  need_test_peers
  need_toolkit
  command_build

  if (($#)); then
    run_make -s dist
  else
    GPU_SELFTEST_CONFIGURE_FLAGS=${GPU_SELFTEST_CONFIGURE_FLAGS-} build=$kernels \
      configure --with-cuda-archs=all
    build=$kernels run_make -s kernel-images
    # Proving the tarball does not need every architecture.
    run_make distcheck \
      DISTCHECK_CONFIGURE_FLAGS="${toolkit_flags[*]} --with-cuda-archs=$(host_architectures)"
  fi
  rm -rf "$packages"
  mkdir "$packages"
  mv "$build"/collectd-gpu-selftest-*.tar.gz "$packages"
  for cpu in "${cpus[@]}"; do
    make_packages "$cpu"
    make_simulator "$cpu"
  done

  if [[ ${cpus[*]} == *$host_cpu* ]]; then
    need_debian_roots "${suites[@]}"
    need_released_packages "${toolkit_flags[@]}"
  fi
  GPU_SELFTEST_BUILD=$build GPU_SELFTEST_KERNELS=$kernels pytest-3 tests/packaging
  if [[ ${cpus[*]} == *$host_cpu* ]]; then make_image; fi
  ls "$packages"/*
}
