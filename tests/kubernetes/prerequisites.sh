# shellcheck shell=bash
# What the image and the tests of this folder need. Source it after scripts/prerequisites.sh.
: "${tools:?source scripts/prerequisites.sh first}"

# Helm and a control plane from conda-forge, under .tools/kubernetes. Sets GPU_SELFTEST_KUBERNETES
# to that directory, and adds its programs to the PATH.
need_kubernetes() {
  need_packages curl jq openssl python3-yaml
  local target=$tools/kubernetes
  local wanted=(etcd=3.4.16 kubernetes-client=1.34.3 kubernetes-helm=4.2.0 kubernetes-server=1.34.3)
  export GPU_SELFTEST_KUBERNETES=$target PATH=$target/bin:$PATH
  [[ $(cat "$target/requirements" 2>/dev/null) != "${wanted[*]}" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    say "micromamba is missing: the chart's tests are skipped unless helm, kubectl, etcd," \
      "kube-apiserver and kube-controller-manager are on the PATH"
    return 0
  fi
  say "fetching ${wanted[*]}"
  rm -rf "$target"
  micromamba create --quiet --yes --prefix "$target" --override-channels --channel conda-forge \
    "${wanted[@]}"
  echo "${wanted[*]}" >"$target/requirements"
}

# Sets up buildah to work without a container runtime, in a store of its own, and sets base_image
# for packaging/container/build.sh. That is GPU_SELFTEST_BASE_IMAGE, or one made from Debian's
# packages; only root can make one, so anyone else gets Debian's own.
need_image_builder() {
  need_packages buildah bubblewrap debootstrap iproute2
  base_image=${GPU_SELFTEST_BASE_IMAGE:-debian:12-slim}
  ((EUID == 0)) || return 0
  local target=$tools/image
  rm -rf "$target/store" "$target/run"
  mkdir -p "$target"
  printf '[storage]\ndriver = "vfs"\ngraphroot = "%s"\nrunroot = "%s"\n' \
    "$target/store" "$target/run" >"$target/storage.conf"
  export CONTAINER_ENGINE=buildah BUILDAH_ISOLATION=chroot \
    CONTAINERS_STORAGE_CONF=$target/storage.conf
  [[ -z ${GPU_SELFTEST_BASE_IMAGE-} ]] || return 0
  if [[ ! -f $target/base.tar ]]; then
    say "making a base image"
    packaging/container/bootstrap-base.sh "$target/base.tar"
  fi
  # shellcheck disable=SC2034 # for the caller
  base_image=oci-archive:$target/base.tar
}
