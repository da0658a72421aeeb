"""The main job on this host's first GPU, under the real collectd. Skipped without a GPU."""

import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from harness import Collectd, RealMachine


@pytest.fixture
def host(tmp_path):
    machine = RealMachine(tmp_path, interval="2s")
    if not machine.uuid():
        pytest.skip("needs a GPU")
    return machine


def open_device_files(pids):
    found = []
    for pid in pids:
        for link in Path(f"/proc/{pid}/fd").iterdir():
            with suppress(OSError):
                found.append(os.readlink(link))
    return [name for name in found if name.startswith("/dev/nvidia")]


def test_the_command_verifies_the_card(host):
    done = host.cli("--gpu", host.uuid(), "--format", "lines")
    lines = done.stdout.splitlines()
    assert "REDUCE n=1048576 sum=549756338176 expected=549756338176 bad=0" in lines
    assert (done.returncode, lines[-1]) == (0, "STATUS OK")


def test_collectd_publishes_flags_throughput_and_properties_under_the_uuid(host):
    with Collectd(host) as collectd:
        values = collectd.wait_for(host.uuid(), {"health-overall": 0})
        assert not collectd.notifications()
    assert values["bool-sum_atomic-bad"] == values["bool-sm_fp32-bad"] == 0
    assert 0 < values["gauge-mem_read-bytes_per_second"] < values["gauge-peak-bytes_per_second"]
    assert values["percent-sm_coverage"] == 100 and values["count-sms"] > 0


def test_nothing_of_ours_holds_the_card_between_cycles(host):
    with Collectd(host) as collectd:
        collectd.wait_for_cycles(host.uuid(), "mem_read", 1)
        host.cli("pause").check_returncode()
        assert not host.workers()
        assert not open_device_files([collectd.process.pid])
        assert "libcuda" not in Path(f"/proc/{collectd.process.pid}/maps").read_text()


def test_a_drill_flips_a_real_bit_and_names_its_sm(host):
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(), {"health-overall": 0})
        host.cli("drill", host.uuid(), "--sm", 3).check_returncode()
        alarm, all_clear = collectd.wait_for_notifications(2, host.uuid())
        collectd.wait_for(host.uuid(), {"health-overall": 0, "errors-sm_int": 0})
    assert (alarm.severity, all_clear.severity) == ("FAILURE", "OKAY")
    assert "DRILL" in alarm.message and "SM 3" in alarm.message


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can drop to another user")
def test_workers_need_no_privilege(host):
    host.configure(user="nobody")
    assert host.cli("--gpu", host.uuid()).returncode == 0


def test_the_serial_number_is_the_one_that_nvidia_smi_shows(host):
    query = ["nvidia-smi", "-i", host.uuid(), "--query-gpu=serial", "--format=csv,noheader"]
    shown = subprocess.check_output(query, text=True).strip()
    assert host.json("list")[1][0].get("serial", "[N/A]") == shown


HOLD_A_CONTEXT = """
import ctypes, sys
cuda, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
print(cuda.cuInit(0) or cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0), flush=True)
sys.stdin.read()
"""


def test_a_job_on_the_card_is_named(host):
    with subprocess.Popen(
        [sys.executable, "-c", HOLD_A_CONTEXT],
        env=os.environ | {"CUDA_VISIBLE_DEVICES": host.uuid()},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as job:
        assert job.stdout.readline() == b"0\n"
        name = Path(f"/proc/{job.pid}/comm").read_text().strip()
        (seen,) = host.json("run", "--gpu", host.uuid())[1][0]["jobs"]
    if seen["pid"] != job.pid:
        assert "name" not in seen
        pytest.skip("the driver gives the pids of another namespace")
    assert seen["name"] == name
