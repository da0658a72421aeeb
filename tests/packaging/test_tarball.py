"""The tarball's own ways to build, with the kernels that the packages have."""

import os
import subprocess

import pytest

from harness import make_variable
from packages import built, run


@pytest.fixture
def configure(tmp_path):
    run("tar", "-C", tmp_path, "--strip-components=1", "-xf", built("*.tar.gz"))
    toolkit = [f"NVCC={make_variable('NVCC')}", f"CPPFLAGS={make_variable('CUDA_CPPFLAGS')}"]

    def configure(*flags):
        command = ["./configure", f"--prefix={tmp_path}/prefix", "CFLAGS=-O0", *toolkit, *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    return configure


def test_the_command_builds_and_installs_without_collectds_headers(configure, tmp_path):
    flags = [f"--with-kernels={os.environ['GPU_SELFTEST_KERNELS']}", "--with-collectd-source=none"]
    assert "collectd's headers are missing" in configure(*flags).stderr
    configure(*flags, "--without-collectd").check_returncode()
    run("make", "-C", tmp_path, f"-j{os.cpu_count()}", "install", "NVCC=false")
    run(tmp_path / "prefix/bin/gpu-selftest", "check-config")
    assert (tmp_path / "prefix/libexec/gpu-selftest-worker").is_file()
    assert list(tmp_path.rglob("*.so")) == []


def test_a_directory_without_kernels_is_refused(configure, tmp_path):
    done = configure(f"--with-kernels={tmp_path}/docs")
    assert done.returncode != 0
    assert f"{tmp_path}/docs has no compiled kernels" in done.stderr
