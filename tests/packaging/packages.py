"""The packages that `./dev package` built, installed under a temporary root by the real tools."""

import os
import subprocess
from pathlib import Path

import pytest

from harness import BUILD

SOURCE = Path(__file__).parents[2]
PACKAGES = BUILD / "packages"
COMMAND = "gpu-selftest"
PLUGIN = "collectd-gpu-selftest"
SETTINGS = "etc/collectd/gpu_selftest.yaml"
SNIPPET = "etc/collectd/gpu_selftest.conf"
STATE = "var/lib/collectd/gpu_selftest"

MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
HOST_CPU = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
CPUS = [cpu for cpu in MACHINES if any(PACKAGES.glob(f"*_{cpu}.deb"))]
assert CPUS, f"{PACKAGES} has no packages: run ./dev package"


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def built(pattern, directory=PACKAGES):
    (path,) = directory.glob(pattern)
    return path


def released(pattern):
    """A package of the last release."""
    if not os.environ.get("GPU_SELFTEST_RELEASED"):
        pytest.skip("needs the last release's packages, which are built from git's history")
    return built(pattern, Path(os.environ["GPU_SELFTEST_RELEASED"]))


def simulator(cpu):
    """The directory of a simulated driver for that processor and the oldest glibc."""
    return BUILD / "for-packages" / cpu / "sim"


class Debs:
    include_directory = "etc/collectd/collectd.conf.d"
    module = "usr/lib/collectd/gpu_selftest.so"

    def __init__(self, root, cpu):
        self.root = root
        self.paths = {name: built(f"{name}_*_{cpu}.deb") for name in (COMMAND, PLUGIN)}
        (root / "var/lib/dpkg").mkdir(parents=True)

    def dpkg(self, *arguments):
        force = "--force-depends,architecture,not-root,bad-path,script-chrootless,confold"
        run("dpkg", f"--root={self.root}", f"--log={self.root}/dpkg.log", force, *arguments)

    def install(self, *names):
        self.dpkg("--install", *(self.paths[name] for name in names))

    def upgrade(self):
        """To a later version whose own configuration files differ."""
        for name, file in ((COMMAND, SETTINGS), (PLUGIN, SNIPPET)):
            tree = self.root.parent / name
            run("dpkg-deb", "--raw-extract", self.paths[name], tree)
            run("sed", "-i", "s/^Version: /Version: 1:/", tree / "DEBIAN/control")
            run("sed", "-i", "1i # A later version.", tree / file)
            run("dpkg-deb", "-Znone", "--build", tree)
            self.dpkg("--install", tree.with_suffix(".deb"))

    def remove(self, *names):
        self.dpkg("--remove", *names)

    def version(self, name):
        return run("dpkg-deb", "--field", self.paths[name], "Version").split("+")[0]

    def dependencies(self, name):
        return run("dpkg-deb", "--field", self.paths[name], "Depends", "Recommends")


class Rpms:
    include_directory = "etc/collectd.d"
    module = "usr/lib64/collectd/gpu_selftest.so"

    def __init__(self, root, cpu):
        self.root = root
        self.paths = {
            name: built(f"{name}-[0-9]*.{MACHINES[cpu]}.rpm") for name in (COMMAND, PLUGIN)
        }

    def rpm(self, *arguments):
        return run("rpm", f"--dbpath={self.root}/rpmdb", *arguments)

    def install_files(self, *arguments):
        relocation = ["--badreloc", f"--relocate=/={self.root}"]
        self.rpm("--upgrade", "--nodeps", "--noscripts", "--ignorearch", *relocation, *arguments)

    def install(self, *names):
        self.install_files(*(self.paths[name] for name in names))

    def upgrade(self):
        """To the same version, since an RPM cannot be edited; the flags are checked as well."""
        self.install_files("--replacepkgs", *self.paths.values())

    def remove(self, *names):
        self.rpm("--erase", "--nodeps", "--noscripts", *names)

    def query(self, name, form):
        return self.rpm("--query", "--package", "--queryformat", form, self.paths[name])

    def version(self, name):
        return self.query(name, "%{VERSION}")

    def dependencies(self, name):
        return self.query(name, "[%{REQUIRENAME}\n]")
