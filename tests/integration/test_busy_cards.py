"""Cards with jobs: the smallest size, waiting for a job to settle, and yielding to a new one."""

import json
import mmap
import os
import shlex
import subprocess

import pytest

from harness import BUILD, PATIENCE, Collectd, wait_until

MEBIBYTE = 2**20
NEVER_ENDS = 600
FOREIGN_PID = 6000000  # over the kernel's limit, so that its age cannot be seen
MEMORY_RATE = "gauge-mem_read-bytes_per_second"


def skipped_for(reason):
    return {"bool-skipped": 1, f"gauge-skip_reason={reason}": 1}


@pytest.fixture
def own_pid():
    """This process, looking like a job: it has the CUDA library mapped."""
    with (BUILD / "sim/libcuda.so.1").open("rb") as library:
        mapping = mmap.mmap(library.fileno(), 0, prot=mmap.PROT_READ)
    with mapping:
        yield os.getpid()


def outcomes(gpu):
    return {
        (probe["name"], part["name"]): part["outcome"]
        for probe in gpu["probes"]
        for part in probe.get("parts", [probe])
    }


def test_an_idle_run_keeps_off_cards_that_have_a_job_or_are_disabled(machine):
    host = machine("ok,busy+wrong,wrong", when_busy="full", gpus=[{"match": 2, "enabled": False}])
    status, gpus = host.json("run", "--idle", "--gpu", "0,1,2")
    assert (status, [gpu.get("skip_reason") for gpu in gpus]) == (0, [None, "busy", "disabled"])
    refused = host.cli("run", "--idle", "--force")
    assert refused.returncode == 3
    assert "give one" in refused.stderr


def test_with_a_gibibyte_free_everything_runs_that_runs_on_a_roomy_card(machine):
    _, (roomy,) = machine("busy", probes=["all"]).json()
    status, (tight,) = machine("tight", probes=["all"]).json()
    assert (status, roomy["plan"]["smallest"], tight["plan"]["smallest"]) == (0, False, True)
    assert outcomes(tight) == outcomes(roomy)
    assert set(outcomes(tight).values()) <= {"pass", "unsupported"}
    assert "skip_reason" not in tight
    assert any("bytes_per_second" in probe for probe in roomy["probes"])
    assert not any("bytes_per_second" in probe for probe in tight["probes"])


@pytest.mark.parametrize(
    ("headroom", "reason"), [("4GiB", "no_memory"), ("400MiB", "no_memory"), ("300MiB", None)]
)
def test_a_headroom_that_is_set_holds_for_the_smallest_size_too(machine, headroom, reason):
    _, (gpu,) = machine("tight", headroom=headroom).json()
    assert gpu.get("skip_reason") == reason


def test_a_wrong_result_at_the_smallest_size_replays_on_an_idle_card(machine):
    host = machine("tight+wrong", probes=["mem_write", "sm_int"])
    _, (gpu,) = host.json()
    host.set_spec("wrong")
    wrong = [probe for probe in gpu["probes"] if probe["outcome"] == "wrong"]
    assert wrong
    for probe in wrong:
        _, (again,) = host.json(*shlex.split(probe["evidence"]["replay"])[1:])
        assert again["plan"]["smallest"]
        for field in ("elements", "expected", "got"):
            assert again["probes"][0][field] == probe[field]


def test_a_replay_that_does_not_fit_is_skipped_and_not_made_smaller(machine):
    status, (gpu,) = machine("tight").json("--light", "--buffer", 416 * MEBIBYTE)
    assert (status, gpu["skip_reason"]) == (3, "no_memory")


def test_beside_a_job_the_memory_rate_is_taken_once_in_half_an_hour(machine):
    host = machine("busy", probes=["mem_read"], settle="0s")
    calls = host.trace_calls()

    def timed_laps():
        return calls().count("cuEventElapsedTime_v2") + calls().count("cuEventElapsedTime")

    with Collectd(host) as collectd:
        collectd.wait_for(
            host.uuid(0), {"invocations-mem_read": lambda n: n > 1, MEMORY_RATE: None}
        )
    assert timed_laps() == 3  # of one exam
    state = host.state_dir / f"{host.uuid(0)}.json"
    assert json.loads(state.read_text())["history"]["courtesy"]["last_larger"] > 0


def test_a_young_job_is_left_alone_by_the_plugin_and_not_by_the_operator(machine, own_pid):
    host = machine("hidden", settle="7d", stale_after="30d", metrics="summary")
    host.set_jobs(own_pid)
    calls = host.trace_calls()
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), skipped_for("settling") | {"bool-busy": 1})
    assert "cuInit" not in calls()
    assert host.json("status")[1][0]["skip_reason"] == "settling"
    assert host.cli().returncode == 0
    assert "skip_reason" not in host.json("status")[1][0]


def test_a_job_that_is_seen_to_be_old_is_examined_in_the_first_cycle(machine, own_pid):
    host = machine("hidden", settle="10ms", interval="1d", stale_after="30d")
    host.set_jobs(own_pid)
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {"health-overall": 0, "bool-busy": 1})


def test_a_pid_that_is_some_other_process_here_says_nothing_of_the_job(machine):
    host = machine("hidden", settle="10ms", interval="1d", stale_after="30d")
    host.set_jobs(1)
    host.contain("--pid", "--fork", "--mount-proc")
    (gpu,) = host.json("run", "--scheduled")[1]
    assert (gpu["skip_reason"], gpu["jobs"]) == ("settling", [{"pid": 1}])


@pytest.mark.parametrize("spec", ["busy", "hidden"])
def test_a_job_of_unknown_age_is_examined_once_it_has_stayed(machine, spec):
    host = machine(spec, settle="1s")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {"health-overall": 0})
        log = collectd.log()
    assert log.index("may still be starting") < log.index("passed")


def test_a_card_that_always_has_a_young_job_still_gets_the_smallest_exam(machine, own_pid):
    host = machine("busy", probes=["mem_read"], settle="7d", stale_after="66s")
    host.set_jobs(own_pid)
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {"health-overall": 0, "bool-stale": 0})
        assert not any(MEMORY_RATE in read.get(host.uuid(0), {}) for read in collectd.reads())


def stall_after_sum_atomic(host):
    """The card never finishes mem_read, so only yielding can end the exam."""
    calls = host.trace_calls()
    host.cli("--state-dir", host.directory / "rehearsal", "--probe", "sum_atomic")
    host.environment["GPU_SIM_WEDGE"] = f"{calls().count('cuLaunchKernel') + 1}:{NEVER_ENDS}"
    host.set_jobs()
    return host.trace_calls()


@pytest.mark.parametrize("spec", ["ok", "busy"])
def test_the_plugin_yields_to_a_new_process_and_keeps_what_had_finished(machine, spec):
    host = machine(spec, probes=["sum_atomic", "mem_read"], interval="1d", timeout="1h", settle=0)
    calls = stall_after_sum_atomic(host)
    with Collectd(host) as collectd:
        wait_until(lambda: "cuStreamQuery" in calls())
        host.set_jobs(FOREIGN_PID)
        values = collectd.wait_for(host.uuid(0), skipped_for("yielded"))
        assert not collectd.notifications()
    assert (values["invocations-sum_atomic"], values["bool-hung"]) == (1, 0)
    assert not {"invocations-mem_read", "timestamp-last_pass"} & set(values)
    assert "cuDevicePrimaryCtxRelease_v2" in calls()


def run_and_start_a_job(host, calls, when, *arguments):
    command = host.command(*arguments, "--format", "json")
    with subprocess.Popen(command, env=host.environment, stdout=subprocess.PIPE) as process:
        wait_until(lambda: when in calls())
        host.set_jobs(FOREIGN_PID)
        (gpu,) = json.loads(process.communicate(timeout=PATIENCE)[0])["gpus"]
    return process.returncode, gpu


def test_run_yields_too(machine):
    host = machine("ok", probes=["sum_atomic", "mem_read", "sm_int"], timeout="1h")
    status, gpu = run_and_start_a_job(host, stall_after_sum_atomic(host), "cuStreamQuery")
    assert (status, gpu["skip_reason"], gpu["plan"]["yielded"]) == (3, "yielded", True)
    assert [probe["outcome"] for probe in gpu["probes"]] == ["pass", "skipped", "skipped"]
    assert gpu["jobs"] == [{"pid": FOREIGN_PID}]


@pytest.mark.parametrize("command", [["run"], ["run", "--idle"], ["run", "--scheduled"]])
def test_a_job_that_comes_while_the_context_is_made_sees_nothing_more_taken(machine, command):
    host = machine("ok", probes=["mem_write"])
    host.environment["GPU_SIM_FAIL"] = "cuCtxSetCurrent:1:sleep2000"
    host.set_jobs()
    calls = host.trace_calls()
    _, gpu = run_and_start_a_job(host, calls, "cuCtxSetCurrent", *command)
    assert gpu["skip_reason"] == "yielded"
    later = calls()[calls().index("cuCtxSetCurrent") + 1 :]
    assert [name for name in later if name.startswith("cu")] == ["cuDevicePrimaryCtxRelease_v2"]


@pytest.mark.parametrize("command", [["run", "--force"], ["soak", "--duration", "1s"]])
def test_a_forced_run_and_a_soak_do_not_yield(machine, command):
    host = machine("ok", probes=["sum_atomic"])
    host.environment["GPU_SIM_FAIL"] = "cuCtxSetCurrent:1:sleep500"
    host.set_jobs()
    status, gpu = run_and_start_a_job(host, host.trace_calls(), "cuCtxSetCurrent", *command)
    assert (status, gpu["plan"]["yielded"]) == (0, False)


@pytest.mark.parametrize(
    ("spec", "settings", "reason"),
    [
        ("busy", {"when_busy": "skip"}, "busy"),
        ("full", {}, "no_memory"),
        ("exclusive", {}, "compute_mode"),
        ("prohibited", {}, "compute_mode"),
        ("mps", {}, "mps"),
        ("ok", {"gpus": [{"match": "0", "enabled": False}]}, "disabled"),
        ("ok", {"probes": ["sm_wgmma"]}, "unsupported"),
        ("nofabric", {}, "error"),
    ],
)
def test_each_skip_has_its_reason_in_json_and_in_the_summary(machine, spec, settings, reason):
    host = machine(spec, metrics="summary", **settings)
    assert host.json()[1][0]["skip_reason"] == reason
    with Collectd(host) as collectd:
        assert len(collectd.wait_for(host.uuid(0), skipped_for(reason))) <= 40


def test_a_reason_goes_when_its_cause_does(machine):
    host = machine("ok")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {"health-overall": 0})
        host.cli("pause").check_returncode()
        collectd.wait_for(host.uuid(0), skipped_for("paused"))
        host.cli("resume").check_returncode()
        collectd.wait_for(host.uuid(0), {"bool-skipped": 0, "gauge-skip_reason=paused": None})
