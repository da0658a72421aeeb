"""Whatever happens to the disk, the directory or the process, only `clear` forgets a failure."""

import contextlib
import pwd
import shutil
import signal
from pathlib import Path

import pytest

from harness import Collectd

HEALTH = "health-overall"


def test_a_wrong_result_is_stored_and_sent_while_its_rerun_hangs(machine):
    host = machine("wrong", timeout="1h")
    trace = host.directory / "trace"
    host.environment["GPU_SIM_TRACE"] = str(trace)
    host.cli("--state-dir", host.directory / "scratch")
    host.environment["GPU_SIM_FAIL"] = (
        f"cuLaunchKernel:{trace.read_text().split().count('cuLaunchKernel')}:hang"
    )
    with Collectd(host) as collectd:
        assert collectd.wait_for_notifications(1)[0].severity == "FAILURE"
        collectd.stop(signal.SIGKILL)
    assert host.json("status")[1][0]["conditions"] == ["latched"]


@pytest.mark.parametrize(
    ("spec", "probe", "command", "ending"),
    [
        ("wrong", "sm_int", ["run"], "--seed 7"),
        ("wrong", "sm_int", ["run", "--light"], "--seed 7 --light"),
        ("wrong", "sm_int", ["run", "--light", "--buffer=4MiB"], "--buffer 4194304 --light"),
        ("sags", "sm_convert", ["soak", "--duration=0.3s"], "--seed 7"),
        ("badcell", "mem_write", ["run", "--idle"], "--seed 7 --idle"),
    ],
)
def test_a_finding_that_met_a_full_disk_keeps_a_replay_that_finds_it_again(
    machine, spec, probe, command, ending
):
    host = machine("ok", probes=[probe])
    assert host.cli().returncode == 0
    host.set_spec(spec)
    full = host.write("simulated/disk_full")
    assert host.cli(*command, "--seed=7").returncode == 2
    full.unlink()
    for _ in ("from the marker", "saved again"):
        (found,) = host.json("status")[1][0]["latched"]["probes"]
        replay = found["evidence"]["replay"]
        assert replay.split()[1] == command[0] and replay.endswith(ending)
        host.cli()
    again = replay.replace("--duration 10s", "--duration 0.3s").split()[1:]
    assert host.cli(*again, "--state-dir", host.directory / "fresh").returncode == 2


def test_a_stalled_disk_delays_no_verdict_and_status_knows(machine):
    host = machine("ok,ok")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(1), {HEALTH: 0})
        stall = host.write("simulated/disk_stalled")
        collectd.wait_for("host", {"bool-state_unwritable": 1})
        assert host.cli("status").returncode == 3
        host.set_spec("ok,wrong")
        collectd.wait_for(host.uuid(1), {HEALTH: 2, "bool-sm_int-bad": 1})
        assert host.cli("status").returncode == 2
        host.set_spec("ok,ok")
        errors = collectd.wait_for(host.uuid(1), {"bool-sm_int-bad": 0})["errors-sm_int"]
        stall.unlink()
        collectd.wait_for("host", {"bool-state_unwritable": 0})
    assert [each.severity for each in collectd.notifications()] == ["FAILURE"]
    assert host.json("status")[1][1]["latched"]["wrong_results"] == errors


def test_a_full_disk_hides_no_failure_from_status_or_from_a_restart(machine):
    host = machine("ok")
    assert host.cli().returncode == 0
    full = host.write("simulated/disk_full")
    host.set_spec("wrong")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 2, "bool-sm_int-bad": 1})
        status, (gpu,) = host.json("status")
        assert (status, gpu["latched"]["bad_sms"]) == (2, [2])
        collectd.stop(signal.SIGKILL)
    host.set_spec("ok")
    assert "--probe sm_int --seed " in host.cli("status").stdout
    assert (host.cli("clear", "0").returncode, host.cli().returncode) == (3, 2)
    full.unlink()
    assert [host.cli(*words).returncode for words in ([], ["clear", "0"], [])] == [2, 0, 0]


def test_a_marker_does_not_revive_a_stored_fault_that_the_plugin_has_seen_end(machine):
    host = machine("ok", observe=True)
    assert (host.examine("ok"), host.examine("gone")) == (0, 2)
    host.write("simulated/disk_full")
    host.set_spec("wrong")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 1, "bool-sm_int-bad": 1})
        assert host.json("status")[1][0]["conditions"] == ["observed_wrong"]


def test_a_directory_that_is_removed_or_restored_from_a_backup_forgets_nothing(machine):
    host = machine("ok,ok")
    assert host.cli().returncode == 0
    backup = shutil.copytree(host.state_dir, host.directory / "backup")
    host.set_spec("wrong,gone")
    assert host.cli().returncode == 2
    host.set_spec("ok,gone")
    host.configure(probes=["sm_int"], interval="7d")

    def stored():
        return [gpu["conditions"] for gpu in host.json("status")[1]]

    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {"bool-sm_int-bad": 0})
        host.state_dir.rename(host.directory / "removed")
        collectd.wait(lambda: stored() == [["latched"], ["lost"]])
        (backup / f"{host.uuid(0)}.json").replace(host.state_dir / f"{host.uuid(0)}.json")
        collectd.wait(lambda: stored() == [["latched"], ["lost"]])


@pytest.mark.parametrize("mistake", ["intervall: 5m", "\tprobes: ["])
def test_with_bad_settings_status_tells_a_failure_and_never_passes(machine, mistake):
    host = machine("ok")
    bad = host.directory / "bad.yaml"
    bad.write_text(f"# state_dir: /elsewhere\n{mistake}\nstate_dir: '{host.state_dir}' # here\n")
    for word, status in (("ok", 3), ("wrong", 2)):
        host.set_spec(word)
        host.cli()
        done = host.cli("status", "--config", bad)
        assert done.returncode == status
        assert "bad.yaml:" in done.stderr


def test_status_does_not_pass_a_host_on_which_one_card_cannot_be_tested(machine):
    host = machine("ok,nofabric")
    assert (host.cli().returncode, host.cli("status").returncode) == (3, 3)


def is_stopped(pid):
    with contextlib.suppress(OSError):
        return "(stopped)" in Path(f"/proc/{pid}/status").read_text()


def test_clear_and_pause_reach_a_plugin_that_cannot_write_the_directory(open_machine):
    host = open_machine
    assert host.cli().returncode == 0
    host.set_spec("wrong")
    collectd = Collectd(host)
    collectd.user = pwd.getpwnam("nobody").pw_uid
    collectd.log_path.touch()
    collectd.log_path.chmod(0o666)
    with collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 2, "bool-sm_int-bad": 1})
        host.set_spec("ok")
        collectd.wait_for(host.uuid(0), {"bool-sm_int-bad": 0})
        assert host.cli("status").returncode == 2
        assert host.cli("clear", "0").returncode == 0
        collectd.wait_for(host.uuid(0), {HEALTH: 0})

        host.set_spec("stuck")
        collectd.wait(lambda: any(is_stopped(pid) for pid in host.workers()))
        assert host.cli("pause").returncode == 0
        assert not host.workers()

        assert host.cli("resume").returncode == 0
        host.set_spec("wrong")
        collectd.wait_for(host.uuid(0), {HEALTH: 2})
        host.state_dir.chmod(0o700)
        for command in ("clear", "drill"):
            refused = host.cli(command, "0")
            assert (refused.returncode, "has not followed" in refused.stderr) == (3, True)
