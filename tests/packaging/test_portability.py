"""The packaged programs on glibc 2.28 itself, and for another processor under qemu-user."""

import json
import re
import shlex
import subprocess

import pytest

from harness import Machine
from packages import COMMAND, CPUS, HOST_CPU, MACHINES, PLUGIN, SOURCE, Debs, Rpms, run, simulator

PROGRAMS = ("usr/bin/gpu-selftest", "usr/libexec/gpu-selftest-worker")
GLIBC = re.compile(r"lib(c|m|dl|pthread|rt)\.so\.\d|ld-linux.*")


@pytest.fixture(params=CPUS)
def cpu(request):
    return request.param


@pytest.fixture(params=[Debs, Rpms])
def installed(request, tmp_path, cpu):
    packages = request.param(tmp_path / "root", cpu)
    packages.install(COMMAND, PLUGIN)
    return packages


class OldMachine(Machine):
    """Starts the command and the worker through the loader of glibc 2.28."""

    def __init__(self, root, cpu, spec):
        super().__init__(root.parent / "old", spec, timeout="20m")
        self.glibc = (
            SOURCE / f".tools/toolchain-{cpu}/{MACHINES[cpu]}-conda-linux-gnu/sysroot/lib64"
        )
        del self.environment["LD_PRELOAD"], self.environment["LD_LIBRARY_PATH"]
        preload = f"LD_PRELOAD={simulator(cpu)}/libhost.so"
        launcher = ["env"] if cpu == HOST_CPU else [f"qemu-{MACHINES[cpu]}", "-E"]
        self.loader = [self.glibc / "ld-2.28.so", "--inhibit-cache", "--library-path"]
        self.loader += [f"{self.glibc}:{simulator(cpu)}"]
        self.emulator = launcher[:1]
        self.program, worker = (root / path for path in PROGRAMS)
        self.worker = self.directory / "worker"
        words = map(str, [*launcher, preload, *self.loader, worker])
        self.worker.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        self.worker.chmod(0o755)

    def command(self, *arguments):
        return [*self.emulator, *self.loader, self.program, *super().command(*arguments)[1:]]

    def libraries(self, program):
        return re.findall(r"=> (\S+)", run(*self.emulator, *self.loader, "--list", program))


def exam(machine, *arguments):
    """With no time limit of its own, since an emulated exam takes minutes."""
    command = machine.command("run", "--format", "json", *arguments)
    done = subprocess.run(command, env=machine.environment, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)["gpus"]


def test_the_programs_and_the_module_need_only_glibc_2_28(installed):
    for path in (*PROGRAMS, installed.module):
        listing = run("readelf", "--wide", "--dynamic", "--version-info", installed.root / path)
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", listing)
        assert "libc.so.6" in needed
        assert [name for name in needed if not GLIBC.fullmatch(name)] == []
        assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", listing))) <= 28
        assert not re.search("RPATH|RUNPATH", listing)


def test_a_wrong_card_is_caught_with_the_same_answer_as_by_this_hosts_build(installed, cpu):
    old = OldMachine(installed.root, cpu, "ok,wrong")
    for path in (*(installed.root / path for path in PROGRAMS), simulator(cpu) / "libcuda.so.1"):
        libraries = old.libraries(path)
        assert libraries
        assert all(library.startswith(str(old.glibc)) for library in libraries), libraries

    arguments = ("--probe", "sm_int", "--seed", "7")
    status, (sound, wrong) = exam(old, *arguments)
    assert (status, sound["health"], wrong["health"]) == (2, "ok", "failed")
    ours = exam(Machine(old.directory / "ours", "ok,wrong"), *arguments)[1][1]
    assert "expected 0x" in ours["reason"]
    assert wrong["reason"] == ours["reason"]
    assert old.cli("status").returncode == 2
    assert old.cli("clear", "1").returncode == 0


def test_a_sound_card_passes_the_same_probes_as_with_this_hosts_build(tmp_path, cpu):
    def outcomes(machine):
        status, (gpu,) = exam(machine, "--light")
        assert status == 0, gpu
        return {probe["name"]: probe["outcome"] for probe in gpu["probes"]}

    debs = Debs(tmp_path / "root", cpu)
    debs.install(COMMAND)
    ours = outcomes(Machine(tmp_path / "ours", "ok", timeout="20m"))
    assert list(ours.values()).count("pass") > 19
    assert outcomes(OldMachine(debs.root, cpu, "ok")) == ours
