"""The hooks of config/slurm, run by a real slurmd."""

import json

import pytest

from harness import PRELOAD, Collectd, Machine
from slurm_cluster import Cluster

pytestmark = pytest.mark.skipif(bool(PRELOAD), reason="no sanitizer changes a shell script")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, "ok,ok", timeout="5m", probes=["sm_int"])


def until(file):
    """A job that runs until the file exists."""
    return f"touch {file}.started; until [ -e {file} ]; do sleep 0.1; done"


def test_a_failed_gpu_drains_the_node_but_a_drill_does_not_and_no_reason_is_overwritten(machine):
    with Cluster(machine) as cluster:
        assert machine.cli("drill", "1").returncode == 0
        with Collectd(machine) as collectd:
            collectd.wait_for(machine.uuid(1), {"bool-drill": 1})
            assert cluster.state_after_a_check() == "idle: none"
            assert collectd.values(machine.uuid(1))["bool-drill"] == 1

        machine.set_spec("ok,wrong")
        assert machine.cli("run").returncode == 2
        drained = f"drained: failed GPU: GPU 1, {machine.uuid(1)}: sm_int wrong on SM 2"
        cluster.node.wait(lambda: cluster.state().startswith(drained), "the node to be drained")
        # Checks may overlap, so let any end that began before the node was drained.
        assert cluster.state_after_a_check().endswith("; see gpu-selftest status")

        cluster.run("scontrol", "update", "NodeName=node", "State=DRAIN", "Reason=awaiting parts")
        assert cluster.state_after_a_check() == "drained: awaiting parts"


def test_a_card_that_goes_wrong_in_the_first_of_four_jobs_keeps_the_second_from_starting(machine):
    directory = machine.directory
    machine.set_spec("ok")
    # The exam of a wrong card takes long enough for both of Slurm's schedulers to look at the node.
    machine.edit_records('0,/"wrong"/ {/"wrong"/e sleep 2\n}')
    with Cluster(machine, gpus=1, hooks=["epilog"]) as cluster:
        first = cluster.submit(until("first"), "--gres=gpu:1")
        rest = [cluster.submit(f"touch ran{number}", "--gres=gpu:1") for number in range(3)]
        cluster.wait_for_job(first, "RUNNING")
        machine.set_spec("wrong")
        (directory / "first").touch()
        cluster.wait_for_job(first, "COMPLETED")
        assert cluster.state().startswith(f"drained: failed GPU: GPU 0, {machine.uuid(0)}: sm_int")
        assert [cluster.job_state(job) for job in rest] == ["PENDING"] * 3
        assert not list(directory.glob("ran*"))
        assert cluster.durations("epilog")[0] > 2

        machine.set_spec("ok")
        assert machine.cli("clear", "0").returncode == 0
        cluster.run("scontrol", "update", "NodeName=node", "State=RESUME")
        for job in rest:
            cluster.wait_for_job(job, "COMPLETED")
        assert cluster.state() == "idle: none"


def test_the_plugin_is_paused_from_the_first_job_to_the_last_and_each_has_its_card_examined(
    machine,
):
    def status():
        report = json.loads(machine.cli("status", "--format", "json").stdout)
        return report["paused"], [gpu["index"] for gpu in report["gpus"] if "last_pass" in gpu]

    with Cluster(machine, hooks=["prolog", "epilog", "health-check"]) as cluster:
        jobs = {}
        for name in ("first", "second"):
            jobs[name] = cluster.submit(until(name), "--gres=gpu:1")
            cluster.node.wait((machine.directory / f"{name}.started").exists, "the job to start")
        cluster.wait_for_job(cluster.submit("true"), "COMPLETED")
        assert status() == (True, [])
        for name, expected in (("second", (True, [1])), ("first", (False, [0, 1]))):
            (machine.directory / name).touch()
            cluster.wait_for_job(jobs[name], "COMPLETED")
            assert status() == expected
        assert cluster.state() == "idle: none"
