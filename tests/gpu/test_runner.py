"""What the runner keeps when a card hangs or faults in the middle of a cycle, and when it is asked
to stop. The simulated card accepts work that it will never do, as a real one does."""

import json
import re
import subprocess

import pytest

from harness import CLI, Machine, wait_until

NEVER_ENDS = 600
ILLEGAL_ADDRESS = 700
PROBES = ["sum_atomic", "mem_read", "sm_shared"]


def launches(machine, *options):
    trace = machine.directory / "trace"
    trace.write_text("")
    machine.environment["GPU_SIM_TRACE"] = str(trace)
    machine.cli("--state-dir", machine.directory / "rehearsal", *options)
    return trace.read_text().split().count("cuLaunchKernel")


def outcomes(machine, *options):
    done = machine.cli("--format", "json", *options)
    gpu = json.loads(done.stdout)["gpus"][0]
    return {probe["name"]: probe["outcome"] for probe in gpu["probes"]}, gpu


@pytest.mark.parametrize("size", [[], ["--light"]])
@pytest.mark.parametrize(("code", "outcome"), [(NEVER_ENDS, "timeout"), (ILLEGAL_ADDRESS, "error")])
def test_a_late_hang_or_fault_is_charged_to_its_probe_and_loses_no_pass(
    tmp_path, size, code, outcome
):
    machine = Machine(tmp_path, "ok", probes=PROBES, timeout="3s")
    machine.environment["GPU_SIM_WEDGE"] = f"{launches(machine, *size)}:{code}"
    found, gpu = outcomes(machine, *size)
    assert found == {"sum_atomic": "pass", "mem_read": "pass", "sm_shared": outcome}
    assert gpu["health"] == "failed"


@pytest.mark.parametrize("code", [NEVER_ENDS, ILLEGAL_ADDRESS])
def test_work_queued_behind_a_hang_or_fault_is_not_blamed(tmp_path, code):
    machine = Machine(tmp_path, "ok", probes=PROBES, timeout="3s")
    first = launches(machine, "--light", "--probe", "sum_atomic")
    machine.environment["GPU_SIM_WEDGE"] = f"{first + 1}:{code}"
    found, _ = outcomes(machine, "--light")
    assert (found["sum_atomic"], found["sm_shared"]) == ("pass", "skipped")
    assert found["mem_read"] in ("timeout", "error")


@pytest.mark.parametrize("size", [[], ["--light"]])
@pytest.mark.parametrize("code", [NEVER_ENDS, ILLEGAL_ADDRESS])
def test_a_wrong_result_is_latched_although_the_next_launch_fails(tmp_path, size, code):
    machine = Machine(tmp_path, "ok", probes=["sm_shared"], timeout="3s")
    machine.environment["GPU_SIM_WEDGE"] = f"2:{code}"
    machine.set_spec("wrong")
    found, gpu = outcomes(machine, *size)
    assert found == {"sm_shared": "wrong"}
    assert gpu["latched"]["bad_sms"] == [2]
    assert gpu["latched"]["probes"][0]["evidence"]["repeatable"] is None


@pytest.mark.parametrize("code", [NEVER_ENDS, ILLEGAL_ADDRESS])
def test_a_wrong_result_with_no_stamp_behind_it_is_latched_all_the_same(tmp_path, code):
    machine = Machine(tmp_path, "ok", probes=["sm_int"], timeout="3s")
    machine.environment |= {
        "GPU_SIM_DEFECT": "sm_int_mad_lo_s32:0:0",
        "GPU_SIM_WEDGE": f"2:{code}",
        "GPU_SIM_TRACE": str(tmp_path / "trace"),
    }
    found, gpu = outcomes(machine, "--light")
    work = re.findall("cuLaunchKernel|cuStreamWriteValue32", (tmp_path / "trace").read_text())
    assert work[:2] == ["cuLaunchKernel", "cuLaunchKernel"]
    assert found == {"sm_int": "wrong"} and gpu["latched"]["bad_sms"] == [2]


def test_a_request_to_stop_is_honoured_while_the_card_is_busy(tmp_path):
    machine = Machine(tmp_path, "ok", probes=PROBES)
    trace = tmp_path / "trace"
    trace.write_text("")
    environment = machine.environment | {
        "GPU_SIM_WEDGE": f"3:{NEVER_ENDS}",
        "GPU_SIM_TRACE": str(trace),
    }
    command = [CLI, "--config", machine.config, "--format", "json"]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        wait_until(lambda: "cuStreamQuery" in trace.read_text())
        process.terminate()
        gpu = json.loads(process.communicate()[0])["gpus"][0]
    calls = trace.read_text().split()
    after = calls[calls.index("cuStreamQuery") :]
    assert "cuLaunchKernel" not in after and "cuDevicePrimaryCtxRelease_v2" in after
    assert [probe["outcome"] for probe in gpu["probes"]] == ["pass", "skipped", "skipped"]


def test_a_wrong_row_of_a_sweep_prints_a_replay_of_its_size(tmp_path):
    machine = Machine(tmp_path, "wrong", timeout="5m")
    machine.environment["GPU_SIM_FAIL"] = "cuStreamWriteValue32_v2:2:999"  # after the first row
    printed = machine.cli("sweep").stdout
    del machine.environment["GPU_SIM_FAIL"]
    expected = re.search(r"expected (\S+),", printed)[1]
    command = re.search(r"replay: gpu-selftest (.*)", printed)[1]
    (again,) = machine.json(*command.split())[1][0]["probes"]
    assert (again["outcome"], again["elements"], again["expected"]) == ("wrong", 2**20, expected)
