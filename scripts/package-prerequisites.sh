# shellcheck shell=bash
# What only "./dev package" needs, under .tools/.
source scripts/prerequisites.sh

# That of Enterprise Linux 8 and Debian 10.
oldest_glibc=2.28
declare -A machine_of=([amd64]=x86_64 [arm64]=aarch64)

# The commit of release 0.1.0, whose packages the tests upgrade from.
released_commit=33a502c254c9640109348e3c70cedea779c24210

# Debian's sources of the two libraries that the packaged programs carry, under .tools/libraries.
# apt gets lists of its own, so that the host's need no deb-src line.
need_library_sources() {
  local target=$tools/libraries
  [[ ! -f $target/complete ]] || return 0
  say "fetching the sources of jansson and libyaml"
  rm -rf "$target"
  mkdir -p "$target/lists/partial" "$target/parts"
  "${as_root[@]}" apt-get -qq update
  # shellcheck disable=SC2016 # apt's variables
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' \
    "Origin: $(dpkg-vendor --query Vendor)" 'Created-By: Packages' | sort -u >"$target/sources.list"
  local apt=(apt-get -qq -o APT::Sandbox::User=root -o "Dir::Cache=$target"
    -o "Dir::State::Lists=$target/lists" -o "Dir::Etc::SourceList=$target/sources.list"
    -o "Dir::Etc::SourceParts=$target/parts")
  "${apt[@]}" update
  (cd "$target" && "${apt[@]}" source --only-source jansson libyaml >/dev/null)
  touch "$target/complete"
}

# build_library NAME PREFIX CONFIGURE_FLAG...: a static archive that a shared object can link.
build_library() (
  local name=$1 prefix=$2
  shift 2
  cp -a "$tools/libraries/$name"-*/ "$prefix/$name"
  cd "$prefix/$name" || exit
  eval "$(DEB_BUILD_MAINT_OPTIONS=hardening=+all dpkg-buildflags --export=sh)"
  if ! { autoreconf --force --install &&
    ./configure --prefix="$prefix" --disable-shared --with-pic "$@" &&
    make -j"$(nproc)" install; } &>build.log; then
    say "cannot build $name: see $PWD/build.log"
    exit 1
  fi
  {
    echo "The programs contain $name $(dpkg-parsechangelog --show-field Version), under these terms:"
    echo
    cat LICENSE* License* 2>/dev/null || true
    echo
  } >>"$prefix/notices"
)

# need_toolchain CPU: compilers for the oldest glibc on amd64 or arm64, from conda-forge, with the two
# libraries. Sets toolchain to their directory, and toolchain_flags to the arguments of configure.
need_toolchain() {
  local platform=${machine_of[$1]#x86_}
  local wanted=("gxx_impl_linux-$platform=14.3" "sysroot_linux-$platform=$oldest_glibc")
  toolchain=$tools/toolchain-$1
  local prefix=$toolchain/bin/${machine_of[$1]}-conda-linux-gnu name
  toolchain_flags=("--host=${machine_of[$1]}-linux-gnu" "CC=$prefix-gcc" "CXX=$prefix-g++"
    "AR=$prefix-ar" "RANLIB=$prefix-ranlib" "STRIP=$prefix-strip" PKG_CONFIG=pkgconf
    "PKG_CONFIG_LIBDIR=$toolchain/static/lib/pkgconfig")
  [[ $(cat "$toolchain/requirements" 2>/dev/null) != "${wanted[*]}" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    say "the packages are built with conda-forge's compilers: put micromamba on the PATH"
    return 1
  fi
  need_packages libtool
  need_library_sources
  say "fetching ${wanted[*]}"
  rm -rf "$toolchain"
  micromamba create --quiet --yes --prefix "$toolchain" --override-channels --channel conda-forge \
    "${wanted[@]}"
  # conda's own specs would put this directory in every program's search path.
  rm -f "$toolchain"/lib/gcc/*/*/specs
  # collectd's headers are the same for every processor, and include each other by this name.
  ln -s /usr/include/collectd "$toolchain"/*-conda-linux-gnu/sysroot/usr/include/
  mkdir "$toolchain/static"
  for name in jansson libyaml; do
    build_library "$name" "$toolchain/static" "${toolchain_flags[@]}"
  done
  echo "${wanted[*]}" >"$toolchain/requirements"
}

# need_debian_roots SUITE...: a minimal system of each, as a tar file. Only root can make one. Sets
# GPU_SELFTEST_DEBIAN_ROOTS to the files, joined by colons.
need_debian_roots() {
  export GPU_SELFTEST_DEBIAN_ROOTS=
  ((EUID == 0)) || return 0
  need_packages debootstrap
  local suite root
  for suite; do
    root=$tools/debian/$suite
    if [[ ! -f $root.tar ]]; then
      say "making a minimal Debian $suite"
      rm -rf "$root"
      mkdir -p "$root"
      # Its mounts end with it, even if it is interrupted.
      unshare --mount debootstrap --variant=minbase "$suite" "$root" >"$root.log"
      tar -C "$root" --exclude='./dev/*' --exclude='*.deb' -cf "$root.new" .
      rm -rf "$root"
      mv "$root.new" "$root.tar"
    fi
    GPU_SELFTEST_DEBIAN_ROOTS+=${GPU_SELFTEST_DEBIAN_ROOTS:+:}$root.tar
  done
}

# need_released_packages NVCC=PATH [CONFIGURE_FLAG...]: the deb and the RPM of 0.1.0, made by its own
# script for one kind of card. Sets GPU_SELFTEST_RELEASED to their directory, if git has the commit.
need_released_packages() {
  git cat-file -e "$released_commit" 2>/dev/null || return 0
  export GPU_SELFTEST_RELEASED=$tools/released
  [[ ! -f $GPU_SELFTEST_RELEASED/complete ]] || return 0
  say "building the packages of the last release"
  local source=$GPU_SELFTEST_RELEASED/source
  rm -rf "$GPU_SELFTEST_RELEASED"
  mkdir -p "$source"
  git archive "$released_commit" | tar -C "$source" -x
  if ! (cd "$source" && autoreconf --install && ./configure "$@" && make dist &&
    scripts/package.sh "$PWD"/*.tar.gz "$GPU_SELFTEST_RELEASED" "$@" --with-cuda-archs=90) \
    &>"$source.log"; then
    say "cannot build them: see $source.log"
    return 1
  fi
  rm -rf "$source"
  touch "$GPU_SELFTEST_RELEASED/complete"
}
