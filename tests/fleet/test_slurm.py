"""The health check of config/slurm, run by a real slurmd."""

import os
import shlex
import subprocess
import sysconfig

import pytest

from harness import Collectd, Machine
from servers import CONFIG, LOOPBACK, SERVERS, Server, free_port, program

PLUGINS = SERVERS / "usr/lib" / sysconfig.get_config_var("MULTIARCH") / "slurm-wlm"
# Slurm listens on the address of the host's name, so its daemons get a host named localhost.
AS_LOCALHOST = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]


def write_script(path, *words):
    path.write_text(f'#!/bin/sh\n{shlex.join(map(str, words))} "$@"\n')
    path.chmod(0o755)


class Cluster:
    """One node, whose health check runs every second."""

    def __init__(self, machine):
        directory = machine.directory
        self.environment = {
            "SLURM_CONF": f"{directory}/slurm.conf",
            "LD_LIBRARY_PATH": f"{PLUGINS}:{machine.environment['LD_LIBRARY_PATH']}",
            "PATH": f"{directory}:{SERVERS}/usr/bin:/usr/bin:/bin",
        }
        # slurmd gives its health check no environment, so these scripts carry the test's.
        simulator = {key: value for key, value in machine.environment.items() if "GPU_SIM" in key}
        variables = [f"{key}={value}" for key, value in (self.environment | simulator).items()]
        write_script(directory / "gpu-selftest", *machine.command())
        self.tally = directory / "checks"
        self.tally.touch()
        check = CONFIG / "slurm/health-check.sh"
        counted = ["sh", "-c", '"$0"; echo >>"$1"', check, self.tally]
        write_script(directory / "check", "env", *variables, *counted)
        (directory / "slurm.conf").write_text(f"""
            ClusterName=test
            SlurmctldHost=localhost({LOOPBACK})
            SlurmctldPort={free_port()}
            SlurmdPort={free_port()}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            AuthType=auth/none
            CredType=cred/none
            PluginDir={PLUGINS}
            ProctrackType=proctrack/pgid
            StateSaveLocation={directory}/slurmctld
            SlurmdSpoolDir={directory}/slurmd
            SlurmctldPidFile={directory}/slurmctld.pid
            SlurmdPidFile={directory}/slurmd.pid
            HealthCheckProgram={directory}/check
            HealthCheckInterval=1
            NodeName=node NodeHostname=localhost NodeAddr={LOOPBACK}
            PartitionName=all Nodes=node\n""")
        controller = [*AS_LOCALHOST, program("slurmctld-wlm"), "-D"]
        node = [
            *AS_LOCALHOST,
            program("slurmd-wlm"),
            "-DN",
            "node",
            "-d",
            program("slurmstepd-wlm"),
        ]
        self.controller = Server(directory / "slurmctld.log", controller, self.environment)
        self.node = Server(directory / "slurmd.log", node, self.environment)

    def run(self, name, *arguments):
        command = [program(name), *arguments]
        return subprocess.check_output(command, env=self.environment, text=True).strip()

    def state_after_a_check(self):
        """The node's state and reason, once a check that began after this call has ended."""
        before = self.tally.stat().st_size
        self.node.wait(lambda: self.tally.stat().st_size >= before + 2, "a health check")
        return self.run("sinfo", "--noheader", "--format", "%T: %E")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path, "ok,ok", timeout="5m", probes=["sm_int"])


@pytest.fixture
def cluster(machine):
    if os.geteuid() != 0 or subprocess.run([*AS_LOCALHOST, "true"]).returncode != 0:
        pytest.skip("a private slurmd needs root and a UTS namespace")
    cluster = Cluster(machine)
    with cluster.controller, cluster.node:
        cluster.node.wait(lambda: cluster.state_after_a_check() == "idle: none", "an idle node")
        yield cluster


def test_a_failed_gpu_drains_the_node_and_no_other_reason_is_overwritten(machine, cluster):
    assert machine.cli("run").returncode == 0
    assert cluster.state_after_a_check() == "idle: none"

    machine.set_spec("ok,wrong")
    assert machine.cli("run").returncode == 2
    drained = "drained: failed GPU: see gpu-selftest status"
    cluster.node.wait(lambda: cluster.state_after_a_check() == drained, "the node to be drained")
    # Checks may overlap, so let any end that began before the node was drained.
    assert cluster.state_after_a_check() == drained

    cluster.run("scontrol", "update", "NodeName=node", "State=DRAIN", "Reason=awaiting parts")
    assert cluster.state_after_a_check() == "drained: awaiting parts"


def test_a_drill_does_not_drain_the_node(machine, cluster):
    assert machine.cli("drill", "1").returncode == 0
    with Collectd(machine) as collectd:
        collectd.wait_for(machine.uuid(1), {"bool-drill": 1})
        assert cluster.state_after_a_check() == "idle: none"
        assert collectd.values(machine.uuid(1))["bool-drill"] == 1
