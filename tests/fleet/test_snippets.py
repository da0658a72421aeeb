"""The collectd snippets of config/, and rrdtool, each against the real program at the other end."""

import math
import re
import subprocess
import sys

import pytest

from harness import Collectd, Machine
from servers import (
    LOOPBACK,
    SERVERS,
    Central,
    Server,
    example,
    free_port,
    network_host,
    program,
    scrape,
    write_prometheus,
)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path / "node", "ok,wrong", probes=["sm_int"])


def test_write_prometheus_labels_a_value_with_its_host_and_gpu(machine):
    port = free_port()
    labels = f'gpu_selftest="{machine.uuid(1)}",type="overall",instance="node"'
    with Collectd(machine, write_prometheus(port)) as collectd:
        sample = f"collectd_gpu_selftest_health{{{labels}}} 2 "
        collectd.wait(lambda: any(line.startswith(sample) for line in scrape(port)), sample)


def test_a_notification_reaches_the_central_collectd_with_its_evidence(tmp_path, machine):
    with Central(tmp_path / "central") as central:
        central.wait(lambda: "Initialization complete" in central.log(), "the listener")
        with Collectd(machine, network_host(central.network_port)):
            pattern = rf"FAILURE, host = node,.* message = {machine.uuid(1)}.*sm_int.*SM \d+"
            central.wait(lambda: re.search(pattern, central.log()), "the notification")


def test_the_central_collectd_takes_nothing_from_a_host_with_the_wrong_password(tmp_path, machine):
    with (
        Central(tmp_path / "central") as central,
        Collectd(machine, network_host(central.network_port, password="another")),
    ):
        central.wait(lambda: "Checksum mismatch" in central.log(), "a refused packet")
        assert scrape(central.http_port) == []


def test_thresholds_report_a_failed_card_a_degraded_one_and_a_silent_host(tmp_path):
    machine = Machine(tmp_path / "node", "ok,wrong,exclusive", probes=["sm_int"], stale_after="1s")

    def by_threshold(severity, subject, words):
        pattern = (
            rf"= {severity}, host = node,.* plugin_instance = {subject},.* message = .*{words}"
        )
        return re.search(pattern, central.log())

    with Central(tmp_path / "central", example("collectd/threshold.conf", {})) as central:
        with Collectd(machine, network_host(central.network_port), interval=1):
            central.wait(lambda: by_threshold("FAILURE", machine.uuid(1), "threshold"), "failure")
            central.wait(lambda: by_threshold("WARNING", machine.uuid(2), "threshold"), "warning")
        central.wait(lambda: by_threshold("FAILURE", "host", "has not been updated"), "silence")
        assert not by_threshold("(FAILURE|WARNING)", machine.uuid(0), "")


def carbon(directory, port):
    directory.mkdir()
    (directory / "storage-schemas.conf").write_text("[all]\npattern = .*\nretentions = 1s:10m\n")
    (directory / "carbon.conf").write_text(
        f"[cache]\nLINE_RECEIVER_INTERFACE = {LOOPBACK}\nLINE_RECEIVER_PORT = {port}\n"
        f"PICKLE_RECEIVER_PORT = 0\nCACHE_QUERY_INTERFACE = {LOOPBACK}\nCACHE_QUERY_PORT = 0\n"
        "ENABLE_TAGS = False\n"
    )
    command = [sys.executable, program("carbon-cache"), f"--config={directory}/carbon.conf"]
    environment = {
        "GRAPHITE_ROOT": str(directory),
        "PYTHONPATH": f"{SERVERS}/usr/lib/python3/dist-packages",
    }
    return Server(directory / "log", [*command, "--debug", "start"], environment)


def test_graphite_stores_each_gpu_under_its_own_path(tmp_path, machine):
    whisper = pytest.importorskip("whisper")
    port = free_port()
    snippet = example(
        "collectd/write_graphite.conf", {"graphite.example.org": LOOPBACK, "2003": port}
    )
    root = tmp_path / "carbon/storage/whisper/collectd/node/gpu_selftest"

    def latest(position, name):
        path = root / machine.uuid(position) / f"{name}.wsp"
        points = whisper.fetch(str(path), 0)[1] if path.exists() and path.stat().st_size else []
        return next((value for value in reversed(points) if value is not None), None)

    with carbon(tmp_path / "carbon", port) as server, Collectd(machine, snippet):
        server.wait(lambda: latest(0, "health/overall") == 0, "the healthy card")
        server.wait(lambda: latest(1, "health/overall") == 2, "the failed card")
        server.wait(lambda: latest(1, "errors/sm_int") == 1, "the count of wrong results")
        server.wait(lambda: latest(0, "gauge/info-name=Simulated_GPU") == 1, "the card's name")


def test_rrdtool_keeps_every_value(tmp_path):
    """A value outside its type's range is stored as NaN, with no complaint."""
    rrdtool = program("rrdtool")
    machine = Machine(tmp_path, "ok,wrong", timeout="5m")
    snippet = f"""
        LoadPlugin rrdtool
        <Plugin rrdtool>
          DataDir "{tmp_path}/rrd"
          HeartBeat 60
          RRATimespan 1200
        </Plugin>"""

    def stored(subject, name):
        path = tmp_path / f"rrd/node/gpu_selftest-{subject}/{name}.rrd"
        rows = subprocess.run(
            [rrdtool, "fetch", path, "AVERAGE", "--start=-120"], capture_output=True, text=True
        ).stdout.splitlines()[2:]
        values = [float(row.split()[1]) for row in rows]
        return next((value for value in reversed(values) if not math.isnan(value)), None)

    with Collectd(machine, snippet, interval=1) as collectd:
        collectd.wait_for(machine.uuid(0), {"health-overall": 0})
        collectd.wait_for(machine.uuid(1), {"duration-cycle": lambda seconds: seconds > 0})
        reads = len(collectd.reads())
        collectd.wait(lambda: len(collectd.reads()) > reads + 4, "some whole steps")
        read = collectd.reads()[-1]

    assert read[machine.uuid(0)]["gauge-mem_read-bytes_per_second"] > 0
    for subject, values in read.items():
        for name, value in values.items():
            # A counter is stored as its rate, and there has been only one cycle.
            expected = 0 if name.startswith(("errors", "invocations")) else value
            assert stored(subject, name) == pytest.approx(expected, rel=1e-5, abs=1e-6), name
