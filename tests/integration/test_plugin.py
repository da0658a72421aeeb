"""The plugin inside a real collectd: what it publishes, and that it does the daemon no harm."""

import re
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

from harness import COLLECTD, PATIENCE, PRELOAD, Collectd, wait_until

HEALTH = "health-overall"


def test_good_wrong_and_hung_cards_while_other_plugins_keep_reading(machine):
    host = machine("ok,wrong,hang", gpus=[{"match": 2, "timeout": "3s"}])
    with Collectd(host, "LoadPlugin load") as collectd:
        collectd.wait_for(host.uuid(2), {HEALTH: 2, "bool-hung": 1})
        collectd.wait_for(host.uuid(1), {HEALTH: 2, "bool-sm_int-bad": 1, "count-bad_sms": 1})
        collectd.wait_for_cycles(host.uuid(1), "sm_int", 1)
        assert collectd.values(host.uuid(0))[HEALTH] == 0
    wrong, hung = sorted(collectd.notifications())
    assert (wrong.severity, wrong.subject) == ("FAILURE", host.uuid(1))
    assert (hung.severity, hung.subject) == ("FAILURE", host.uuid(2))
    for part in (host.uuid(1), "sm_int wrong on SM 2", "expected ", "got ", "seed "):
        assert part in wrong.message
    assert f"replay: gpu-selftest run --gpu {host.uuid(1)}" in collectd.log()

    # Both plugins went on being read, in step, while the worker hung.
    reads = collectd.reads()
    assert sum(HEALTH not in read.get(host.uuid(2), {}) for read in reads) >= 3
    assert abs(collectd.output_path.read_text().count("/load/load ") - len(reads)) <= 3


def test_a_full_cycle_reaches_csv_files_within_the_stock_types(machine, tmp_path):
    host = machine("ok", probes=["all"], interval="1h")
    writer = f'LoadPlugin csv\n<Plugin csv>\nDataDir "{tmp_path}/csv"\n</Plugin>'
    folder = tmp_path / "csv/node" / f"gpu_selftest-{host.uuid(0)}"
    with Collectd(host, writer, values=False) as collectd:
        collectd.wait(lambda: list(folder.glob("invocations-sm_shared-*")))
    values = {
        path.name[: -len("-2000-01-01")]: float(path.read_text().split(",")[-1])
        for path in folder.iterdir()
    }
    assert values[HEALTH] == values["bool-sum_atomic-bad"] == values["errors-dot"] == 0
    assert values["gauge-info-name=Simulated GPU"] == values["invocations-dot"] == 1
    assert (values["count-sms"], values["percent-sm_coverage"]) == (4, 100)
    assert values["gauge-mem_read-bytes_per_second"] > 0
    assert "bool-sm_tensor-bad" not in values

    lines = Path("/usr/share/collectd/types.db").read_text().splitlines()
    types = dict(line.split(maxsplit=1) for line in lines if line[:1].isalpha())
    for name, value in values.items():
        _, _, least, most = types[name.split("-")[0]].split(":")
        assert least == "U" or value >= float(least), name
        assert most == "U" or value <= float(most), name


def test_each_card_is_published_once_an_interval_with_several_read_threads(machine):
    host = machine("ok")
    with Collectd(host, threads=5) as collectd:

        def times(position):
            line = rf"-{host.uuid(position)}/bool-wrong interval=0\.250 ([\d.]+):"
            return [float(stamp) for stamp in re.findall(line, collectd.output_path.read_text())]

        collectd.wait(lambda: times(0))
        host.set_spec(",".join(["ok"] * 6))
        collectd.wait(lambda: all(len(times(position)) >= 8 for position in range(6)))
    for position in range(6):
        stamps = times(position)
        assert len(stamps) <= (max(stamps) - min(stamps)) / 0.25 + 3


def test_a_driver_that_arrives_late_is_picked_up(machine):
    host = machine("nodriver")
    with Collectd(host) as collectd:
        collectd.wait_for("host", {"bool-driver_missing": 1, "count-gpus": 0})
        assert list(collectd.reads()[-1]) == ["host"]
        host.set_spec("ok")
        collectd.wait_for(host.uuid(0), {HEALTH: 0})
        collectd.wait_for("host", {"bool-driver_missing": 0, "count-gpus": 1})
        severities = [each.severity for each in collectd.wait_for_notifications(2)]
    assert severities == ["WARNING", "OKAY"]


@pytest.mark.parametrize("spec", ["nodriver", "olddriver"])
def test_a_driver_that_goes_away_is_neither_a_pass_nor_a_fault(machine, spec):
    host = machine("ok")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 0})
        host.set_spec(spec)
        collectd.wait_for(host.uuid(0), {HEALTH: None, "bool-skipped": 1, "bool-lost": 0})
    assert not collectd.notifications(host.uuid(0))


def test_a_hung_inventory_does_not_stop_known_cards_being_tested(machine):
    host = machine("ok")
    assert host.cli().returncode == 0
    host.configure(probes=["sm_int"], timeout="1s", gpus=[{"match": 0, "timeout": "60s"}])
    host.set_spec("hunginventory")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 0, "invocations-sm_int": 2})
        (warning,) = collectd.wait_for_notifications(1)
    assert (warning.severity, warning.subject) == ("WARNING", "host")
    assert "hung" in warning.message


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        (None, 'gpu_selftest.yaml:2:1: unknown key "intervall"'),
        ("Intervall 5", 'unknown option "Intervall"'),
        ("Config 5", "takes one path"),
    ],
)
def test_a_bad_configuration_stops_this_plugin_alone(machine, block, cause):
    host = machine("ok")
    host.config.write_text("splay: 0\nintervall: 5m\n")
    with Collectd(host, "LoadPlugin load", block=block) as collectd:
        (failure,) = collectd.wait_for_notifications(1)
        collectd.wait(lambda: collectd.output_path.read_text().count("/load/load ") > 2)
    assert failure.severity == "FAILURE"
    assert cause in failure.message
    assert "[error] gpu_selftest plugin: " in collectd.log()
    assert not collectd.reads()


def test_the_first_notification_reaches_a_plugin_that_is_loaded_later(machine):
    host = machine("ok", intervall="5m")
    with socket.socket(type=socket.SOCK_DGRAM) as central:
        central.bind(("127.0.0.1", 0))
        central.settimeout(PATIENCE)
        collectd = Collectd(host)
        with collectd.config.open("a") as config:
            config.write('PluginDir "/usr/lib/collectd"\nLoadPlugin network\n<Plugin network>\n')
            config.write(f'Server "127.0.0.1" "{central.getsockname()[1]}"\n</Plugin>\n')
        with collectd:
            assert b'unknown key "intervall"' in central.recv(2000)


def test_cycles_start_on_multiples_of_the_interval(machine):
    host = machine("ok", interval="1h")
    now = time.time()
    # The only multiple of this interval for days around is four seconds from now.
    count = int(now // 500000)
    interval = round((now + 4) / count, 3)
    start = interval * count
    host.configure(probes=["sm_int"], interval=f"{interval}s")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {"timestamp-last_pass": lambda last: last >= start})
        assert collectd.values(host.uuid(0))["invocations-sm_int"] <= 2


def test_the_exec_plugin_reaping_every_child_changes_nothing(machine):
    host = machine("ok,crash")
    with Collectd(host, 'LoadPlugin exec\n<Plugin exec>\nExec nobody "/bin/true"\n</Plugin>') as c:
        c.wait_for(host.uuid(1), {HEALTH: 2, "bool-crashed": 1})
        assert c.wait_for_cycles(host.uuid(0), "sm_int", 3)[HEALTH] == 0
    assert len(c.notifications()) == 1


def test_no_driver_library_enters_collectd(machine):
    host = machine("ok")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 0})
        maps = Path(f"/proc/{collectd.process.pid}/maps").read_text()
    assert "gpu_selftest.so" in maps
    assert "libcuda" not in maps
    assert "libnvidia" not in maps


@pytest.mark.parametrize(
    ("word", "how"), [("hang", signal.SIGTERM), ("stuck", signal.SIGTERM), ("hang", signal.SIGKILL)]
)
def test_collectd_goes_without_waiting_for_a_hung_worker_and_leaves_none(machine, word, how):
    host = machine(f"ok,{word}", timeout="1h")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 0})
        assert host.workers()
        collectd.stop(how)
    wait_until(lambda: not host.workers(), "the workers to go")
    assert not collectd.notifications()
    assert host.cli("status").returncode == 0


@pytest.mark.parametrize(("block", "cause"), [(None, '"intervall"'), ('Wroker "x"', '"Wroker"')])
def test_a_trial_run_of_collectd_prints_a_mistake(machine, block, cause):
    command = [COLLECTD, "-T", "-C", Collectd(machine("ok", intervall="5m"), block=block).config]
    environment = {"LD_PRELOAD": PRELOAD, "ASAN_OPTIONS": "detect_leaks=0"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    assert cause in done.stderr
