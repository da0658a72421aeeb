"""A pod's reporter container, run on this host from the pod's own command and environment."""

import os
import shlex
import subprocess
from pathlib import Path

from chart import CONTAINER, by_name, environment_of
from cluster import LOOPBACK
from harness import PATIENCE, wait_until


class Reporter:
    """Reports on a Machine with the token of the pod on `node`; a context manager."""

    def __init__(self, release, node, machine):
        self.directory = machine.directory / "pod"
        self.directory.mkdir(exist_ok=True)
        self.pod = release.pod_on(node)
        self.container = by_name(self.pod["spec"]["containers"])["reporter"]
        self.environment = environment_of(self.container, node.name) | {
            "KUBERNETES_SERVICE_HOST": LOOPBACK,
            "KUBERNETES_SERVICE_PORT": str(release.cluster.port),
            "GPU_SELFTEST_CREDENTIALS": str(self.directory),
            "PATH": f"{self.directory}:{os.environ['PATH']}",
            "TMPDIR": str(self.directory),
        }
        (self.directory / "ca.crt").write_bytes(release.cluster.certificate.read_bytes())
        self.set_token(release.token(self.pod))
        command = shlex.join(map(str, machine.command()))
        self.set_program("gpu-selftest", f'echo >>"$TMPDIR/looks"\nexec {command} "$@"')
        (self.directory / "looks").write_text("")

    def _replace(self, name, text, mode):
        draft = self.directory / "draft"
        draft.write_text(text)
        draft.chmod(mode)
        draft.replace(self.directory / name)

    def set_token(self, token):
        self._replace("token", token, 0o600)

    def set_program(self, name, script):
        """Puts a shell script first on the reporter's PATH."""
        self._replace(name, f"#!/bin/sh\n{script}\n", 0o755)

    @staticmethod
    def _from_source(command):
        return [CONTAINER / Path(command[0]).name, *command[1:]]

    def __enter__(self):
        with (self.directory / "log").open("w") as log:
            self.process = subprocess.Popen(
                self._from_source(self.container["command"]),
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self

    def __exit__(self, error, *_):
        self.process.terminate()
        try:
            status = self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            print(self.log())
        assert error or status == 0

    def log(self):
        return (self.directory / "log").read_text()

    def wait_for_log(self, text):
        wait_until(lambda: text in self.log(), f'"{text}" in the log')

    def wait_for_a_round(self):
        """Returns once the reporter has looked at the verdicts afresh, and acted on them."""
        looks = self.directory / "looks"
        start = looks.stat().st_size
        wait_until(lambda: looks.stat().st_size >= start + 2, "a round of the reporter's")

    def is_ready(self):
        probe = self._from_source(self.container["readinessProbe"]["exec"]["command"])
        return subprocess.run(probe, env=self.environment, check=False).returncode == 0
