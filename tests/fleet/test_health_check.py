"""The Slurm health check when things around it fail, with scripts in place of Slurm's commands."""

import shlex
import subprocess
import time

import pytest

from harness import Collectd, Machine
from servers import CONFIG


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, "ok", probes=["sm_int"], interval="500ms")


def drains(machine):
    directory = machine.directory
    scripts = {
        "gpu-selftest": f'exec {shlex.join(map(str, machine.command()))} "$@"',
        "sinfo": "echo idle",
        "scontrol": f'echo "$@" >{directory}/asked',
    }
    for name, body in scripts.items():
        (directory / name).write_text(f"#!/bin/sh\n{body}\n")
        (directory / name).chmod(0o755)
    (directory / "asked").write_text("")
    environment = machine.environment | {"PATH": str(directory), "SLURMD_NODENAME": "node"}
    started = time.monotonic()
    subprocess.run([CONFIG / "slurm/health-check.sh"], env=environment, check=True, timeout=90)
    assert time.monotonic() - started < 50
    return "NodeName=node State=DRAIN" in (directory / "asked").read_text()


@pytest.mark.parametrize(("word", "drained"), [("wrong", True), ("crash", True), ("ok", False)])
def test_bad_settings_drain_a_failed_card_and_no_other(machine, word, drained):
    machine.set_spec(word)
    machine.cli()
    machine.configure(intervall="5m")
    assert drains(machine) == drained


@pytest.mark.parametrize("trouble", ["disk_full", "disk_stalled"])
def test_a_failure_that_the_plugin_cannot_save_drains(machine, trouble):
    with Collectd(machine) as collectd:
        collectd.wait_for(machine.uuid(0), {"health-overall": 0})
        machine.write(f"simulated/{trouble}")
        machine.set_spec("wrong")
        collectd.wait_for(machine.uuid(0), {"bool-latched": 1})
        collectd.wait_for("host", {"bool-state_unwritable": 1})
        machine.set_spec("ok")
        assert drains(machine)


def test_a_card_that_works_again_is_not_drained(machine):
    machine.set_spec("crash")
    assert machine.cli().returncode == 2
    machine.set_spec("ok")
    assert not drains(machine)


def test_a_host_that_is_a_card_short_drains(machine):
    machine.configure(probes=["sm_int"], expect_gpus=2)
    with Collectd(machine) as collectd:
        collectd.wait_for("host", {"bool-lost": 1})
        assert drains(machine)


def test_it_drains_in_time_though_the_driver_hangs(machine):
    machine.set_spec("crash")
    machine.cli()
    machine.environment["GPU_SIM_FAIL"] = "nvmlInit_v2:1:hang"
    assert drains(machine)
