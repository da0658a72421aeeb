"""A real Slurm of one node, on loopback, that runs the hooks of config/slurm on simulated cards.

with Cluster(machine, gpus=2, hooks=["epilog"]) as cluster:
    job = cluster.submit("sleep 1", "--gres=gpu:1")
    cluster.wait_for_job(job, "COMPLETED")
    assert cluster.state() == "idle: none"
"""

import contextlib
import os
import shlex
import subprocess
import sysconfig

import pytest

from harness import PATIENCE
from servers import LOOPBACK, SERVERS, Server, free_port, program
from slurm_hooks import HOOKS, hook_environment, write_script

PLUGINS = SERVERS / "usr/lib" / sysconfig.get_config_var("MULTIARCH") / "slurm-wlm"
# Slurm listens on the address of the host's name, so its daemons get a host named localhost.
AS_LOCALHOST = ["unshare", "--uts", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]

SETTINGS = {
    "health-check": "HealthCheckProgram={}\nHealthCheckInterval=1",
    "prolog": "Prolog={}\nPrologFlags=Alloc",
    "epilog": "Epilog={}",
}


class Cluster:
    """A context manager. The node is named "node", and has four CPUs and `gpus` GPUs. A health
    check runs every second."""

    def __init__(self, machine, gpus=2, hooks=("health-check",)):
        if os.geteuid() != 0 or subprocess.run([*AS_LOCALHOST, "true"]).returncode != 0:
            pytest.skip("a private slurmd needs root and a UTS namespace")
        self.directory = directory = machine.directory
        self.environment = {
            "SLURM_CONF": f"{directory}/slurm.conf",
            "LD_LIBRARY_PATH": f"{PLUGINS}:{machine.environment['LD_LIBRARY_PATH']}",
            "PATH": f"{directory}/bin:{SERVERS}/usr/bin:/usr/bin:/bin",
        }
        hook_lines = "\n".join(SETTINGS[hook].format(self._wrap(machine, hook)) for hook in hooks)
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
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1
            SlurmdParameters=config_overrides
            GresTypes=gpu
            {hook_lines}
            NodeName=node NodeHostname=localhost NodeAddr={LOOPBACK} CPUs=4 {self._gres(gpus)}
            PartitionName=all Nodes=node Default=YES\n""")
        controller = [*AS_LOCALHOST, self._daemon("slurmctld"), "-D"]
        stepd = self._daemon("slurmstepd")
        node = [*AS_LOCALHOST, self._daemon("slurmd"), "-DN", "node", "-d", stepd]
        self.controller = Server(directory / "slurmctld.log", controller, self.environment)
        self.node = Server(directory / "slurmd.log", node, self.environment)

    def _daemon(self, name):
        """Under the name that Debian's file has, a daemon ignores the GPUs of slurm.conf."""
        link = self.directory / "daemons" / name
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(program(f"{name}-wlm"))
        return link

    def _wrap(self, machine, hook):
        """slurmd passes a hook none of its environment, so a script carries the test's. It also
        writes a line to the hook's tally, with the times of its start and its end."""
        variables = hook_environment(machine) | self.environment
        command = [
            "env",
            *(f"{key}={value}" for key, value in variables.items()),
            f"{HOOKS}/{hook}.sh",
        ]
        tally = self.directory / f"{hook}.tally"
        tally.touch()
        now = "$(/bin/date +%s.%N)"
        body = f"start={now}\n{shlex.join(command)}\nstatus=$?\n"
        body += f"echo $start {now} >>{tally}\nexit $status"
        write_script(self.directory / hook, body)
        return self.directory / hook

    def _gres(self, gpus):
        """Slurm wants a device file for each GPU, and does not open it."""
        files = [self.directory / f"nvidia{number}" for number in range(gpus)]
        for file in files:
            file.symlink_to("/dev/null")
        lines = [f"Name=gpu File={file}\n" for file in files]
        (self.directory / "gres.conf").write_text("".join(lines))
        return f"Gres=gpu:{gpus}" if gpus else ""

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            stack.enter_context(self.controller)
            stack.enter_context(self.node)
            self.node.wait(lambda: self.state() == "idle: none", "an idle node")
            stack.callback(self._end_jobs)
            self._running = stack.pop_all()
        return self

    def __exit__(self, *error):
        return self._running.__exit__(*error)

    def _end_jobs(self):
        self.run("scancel", "--partition", "all")
        self.node.wait(lambda: not self.run("squeue", "--noheader"), "the jobs to end")

    def run(self, name, *arguments):
        command = [program(name), *arguments]
        return subprocess.check_output(
            command, env=self.environment, cwd=self.directory, text=True, timeout=PATIENCE
        ).strip()

    def submit(self, script, *options):
        """Queues a shell script to run in the machine's directory, and returns the job's id."""
        return self.run("sbatch", "--parsable", *options, "--wrap", script)

    def job_state(self, job):
        return self.run("squeue", "--noheader", "--states", "all", "--jobs", job, "--format", "%T")

    def wait_for_job(self, job, state):
        """A job is COMPLETED only once its epilog has ended."""
        self.node.wait(lambda: self.job_state(job) == state, f"job {job} to be {state}")

    def state(self):
        """Such as "idle: none" or "drained: awaiting parts"."""
        return self.run("sinfo", "--noheader", "--format", "%T: %E")

    def durations(self, hook):
        """The seconds that each finished run of the hook took."""
        lines = (self.directory / f"{hook}.tally").read_text().splitlines()
        return [float(end) - float(start) for start, end in map(str.split, lines)]

    def state_after_a_check(self):
        """The node's state and reason, once a check that began after this call has ended."""
        wanted = len(self.durations("health-check")) + 2
        self.node.wait(lambda: len(self.durations("health-check")) >= wanted, "a health check")
        return self.state()
