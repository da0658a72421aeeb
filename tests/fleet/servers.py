"""The real programs around the plugin, on loopback, set up from the files in config/."""

import json
import os
import re
import shutil
import socket
import subprocess
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

import pytest

from harness import COLLECTD, PATIENCE, wait_until

SOURCE = Path(__file__).parents[2]
CONFIG = SOURCE / "config"
RULES = CONFIG / "prometheus/gpu_selftest.rules.yml"
# Where ./dev unpacked the servers' packages, or else the host's own root.
SERVERS = Path(os.environ.get("GPU_SELFTEST_SERVERS", "/"))
LOOPBACK = "127.0.0.1"


def program(name):
    path = shutil.which(name, path=f"{SERVERS}/usr/bin:{SERVERS}/usr/sbin:{os.environ['PATH']}")
    return path or pytest.skip(f"{name} is not installed")


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as listener:
        listener.bind((LOOPBACK, 0))
        return listener.getsockname()[1]


def example(name, changes):
    """A file of config/ with the changes that an operator would make to it."""
    text = (CONFIG / name).read_text()
    for old, new in changes.items():
        assert old in text, f"{name} no longer has {old}"
        text = text.replace(old, str(new))
    return text


def network_host(port, password="change-me"):
    changes = {'"collectd.example.org" "25826"': f'"{LOOPBACK}" "{port}"', "change-me": password}
    return example("collectd/network-host.conf", changes)


def write_prometheus(port):
    changes = {'Port "9103"': f'Host "{LOOPBACK}"\nPort "{port}"'}
    return example("collectd/write_prometheus.conf", changes)


def fetch(port, path):
    """The body of the answer, which is empty while the server is starting."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(f"http://{LOOPBACK}:{port}{path}", timeout=PATIENCE) as answer:
            return answer.read().decode()
    except urllib.error.HTTPError as error:
        assert error.code == 503, error.read().decode()
        return ""
    except urllib.error.URLError:
        return ""


def scrape(port):
    """The plugin's lines at a write_prometheus endpoint."""
    return re.findall(r"^collectd_gpu_selftest_.*", fetch(port, "/metrics"), re.MULTILINE)


class Server:
    """A daemon in the foreground, with its output in a file; a context manager."""

    def __init__(self, log_path, command, environment=None):
        self.log_path = log_path
        self.command = command
        self.environment = os.environ | (environment or {})

    def __enter__(self):
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                self.command, env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        return self

    def __exit__(self, error, *_):
        self.process.kill()
        self.process.wait()
        if error:
            print(self.log())

    def log(self):
        return self.log_path.read_text(errors="replace")

    def wait(self, condition, what):
        def check():
            assert self.process.poll() is None, f"{self.command[0]} exited:\n{self.log()}"
            return condition()

        return wait_until(check, what)


class Central(Server):
    """A collectd with stock types and without our plugin, between the hosts and Prometheus."""

    def __init__(self, directory, extra=""):
        directory.mkdir()
        self.network_port = free_port(socket.SOCK_DGRAM)
        self.http_port = free_port()
        (directory / "network.auth").write_text("gpu: change-me\n")
        changes = {
            '"0.0.0.0" "25826"': f'"{LOOPBACK}" "{self.network_port}"',
            "/etc/collectd": directory,
        }
        (directory / "collectd.conf").write_text(f"""
            Hostname "central"
            FQDNLookup false
            BaseDir "{directory}"
            Interval 1
            LoadPlugin logfile
            <Plugin logfile>
              File "stderr"
            </Plugin>
            {example("collectd/network-central.conf", changes)}
            {write_prometheus(self.http_port)}
            {extra}\n""")
        super().__init__(directory / "log", [COLLECTD, "-f", "-C", directory / "collectd.conf"])


class Prometheus(Server):
    """Scrapes one collectd and evaluates our rules, every `interval`."""

    def __init__(self, directory, target_port, interval="1s"):
        directory.mkdir()
        self.port = free_port()
        changes = {
            "collectd.example.org:9103": f"{LOOPBACK}:{target_port}",
            "30s": interval,
            RULES.name: RULES,
        }
        (directory / "prometheus.yml").write_text(example("prometheus/prometheus.yml", changes))
        command = [
            program("prometheus"),
            f"--config.file={directory}/prometheus.yml",
            f"--storage.tsdb.path={directory}/data",
            f"--web.listen-address={LOOPBACK}:{self.port}",
        ]
        super().__init__(directory / "log", command)

    def ask(self, endpoint, **parameters):
        body = fetch(self.port, f"/api/v1/{endpoint}?{urllib.parse.urlencode(parameters)}")
        return json.loads(body)["data"] if body else {}

    def query(self, expression):
        """A list of (labels, value)."""
        result = self.ask("query", query=expression).get("result", [])
        return [(series["metric"], float(series["value"][1])) for series in result]

    def firing(self):
        alerts = self.ask("alerts").get("alerts", [])
        return [alert for alert in alerts if alert["state"] == "firing"]
