"""The packages that `./dev package` built, installed under a temporary root by the real tools."""

import os
import re
import subprocess
from pathlib import Path

import pytest

NAME = "collectd-gpu-selftest"
PACKAGES = Path(os.environ["GPU_SELFTEST_BUILD"]) / "packages"
SETTINGS = "etc/collectd/gpu_selftest.yaml"
SNIPPET = "etc/collectd/gpu_selftest.conf"
STATE = "var/lib/collectd/gpu_selftest"


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def built(pattern):
    (path,) = PACKAGES.glob(pattern)
    return path


class Deb:
    include_directory = "etc/collectd/collectd.conf.d"
    module = "usr/lib/collectd/gpu_selftest.so"

    def __init__(self, root):
        self.root = root
        self.path = built(f"{NAME}_*.deb")
        (root / "var/lib/dpkg").mkdir(parents=True)

    def dpkg(self, *arguments):
        force = "--force-depends,not-root,bad-path,script-chrootless,confold"
        run("dpkg", f"--root={self.root}", f"--log={self.root}/dpkg.log", force, *arguments)

    def install(self):
        self.dpkg("--install", self.path)

    def upgrade(self):
        """To a later version whose own configuration files differ."""
        tree = self.root.parent / "later"
        run("dpkg-deb", "--raw-extract", self.path, tree)
        run("sed", "-i", "s/^Version: /Version: 1:/", tree / "DEBIAN/control")
        run("sed", "-i", "1i # A later version.", tree / SETTINGS, tree / SNIPPET)
        run("dpkg-deb", "-Znone", "--build", tree)
        self.dpkg("--install", tree.with_suffix(".deb"))

    def remove(self):
        self.dpkg("--remove", NAME)

    def version(self):
        return run("dpkg-deb", "--field", self.path, "Version").split("+")[0]

    def dependencies(self):
        return run("dpkg-deb", "--field", self.path, "Depends", "Recommends")


class Rpm:
    include_directory = "etc/collectd.d"
    module = "usr/lib64/collectd/gpu_selftest.so"

    def __init__(self, root):
        self.root = root
        self.path = built(f"{NAME}-[0-9]*.rpm")

    def rpm(self, *arguments):
        return run("rpm", f"--dbpath={self.root}/rpmdb", *arguments)

    def install(self, *flags):
        relocation = ["--badreloc", f"--relocate=/={self.root}"]
        self.rpm("--upgrade", "--nodeps", "--noscripts", *relocation, *flags, self.path)

    def upgrade(self):
        """To the same version, since an RPM cannot be edited; the flags are checked as well."""
        self.install("--replacepkgs")

    def remove(self):
        self.rpm("--erase", "--nodeps", "--noscripts", NAME)

    def query(self, form):
        return self.rpm("--query", "--package", "--queryformat", form, self.path)

    def version(self):
        return self.query("%{VERSION}")

    def dependencies(self):
        return self.query("[%{REQUIRENAME}\n]")


@pytest.fixture(params=[Deb, Rpm])
def package(request, tmp_path):
    package = request.param(tmp_path / "root")
    package.install()
    return package


def test_the_deb_is_lintian_clean():
    run("lintian", "--fail-on", "error,warning", built(f"{NAME}_*.deb"))


def test_it_has_the_version_of_the_tarball(package):
    assert built("*.tar.gz").name == f"{NAME}-{package.version()}.tar.gz"


def test_it_holds_the_product_and_nothing_of_the_simulator(package):
    for path in (
        package.module,
        "usr/bin/gpu-selftest",
        "usr/libexec/gpu-selftest-worker",
        "usr/share/bash-completion/completions/gpu-selftest",
        "usr/share/man/man1/gpu-selftest.1.gz",
        f"usr/share/man/man5/{NAME}.5.gz",
        f"usr/share/doc/{NAME}/docs/runbook.md",
        f"usr/share/doc/{NAME}/examples/prometheus/gpu_selftest.rules.yml",
    ):
        assert (package.root / path).is_file(), path
    assert list(package.root.rglob("lib*.so*")) == []
    included = package.root / package.include_directory / "gpu_selftest.conf"
    assert f'Config "/{SETTINGS}"' in included.read_text()
    run(package.root / "usr/bin/gpu-selftest", "check-config", package.root / SETTINGS)


def test_collectd_starts_after_the_persistence_daemon_without_needing_it(package):
    (dropin,) = (package.root / "usr/lib/systemd/system/collectd.service.d").glob("*.conf")
    settings = [line for line in dropin.read_text().splitlines() if not line.startswith("#")]
    assert settings == ["[Unit]", "After=nvidia-persistenced.service"]


def test_it_depends_on_neither_the_toolkit_nor_a_driver(package):
    assert "collectd" in package.dependencies()
    assert not re.search("cuda|nvidia", package.dependencies())


def test_an_upgrade_keeps_edited_configuration_and_state(package):
    edited = [package.root / path for path in (SETTINGS, SNIPPET, f"{STATE}/evidence")]
    for path in edited:
        path.write_text("# mine\n")
    package.upgrade()
    assert [path.read_text() for path in edited] == ["# mine\n"] * 3


def test_the_rpm_never_replaces_edited_configuration(tmp_path):
    flags = Rpm(tmp_path).query("[%{FILEFLAGS:fflags} %{FILENAMES}\n]").splitlines()
    assert {f"cn /{SETTINGS}", f"cn /{SNIPPET}"} <= set(flags)


def test_removal_leaves_collectd_nothing_to_load_and_keeps_the_evidence(package):
    for path in (SNIPPET, f"{STATE}/evidence"):
        (package.root / path).write_text("# mine\n")
    package.remove()
    assert list(package.root.glob(f"{package.include_directory}/*")) == []
    assert (package.root / STATE / "evidence").exists()


def test_purging_the_deb_removes_its_state(tmp_path):
    package = Deb(tmp_path)
    package.install()
    (tmp_path / STATE / "evidence").touch()
    package.dpkg("--purge", NAME)
    assert not (tmp_path / STATE).exists()
