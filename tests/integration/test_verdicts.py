"""Verdicts over time in a running plugin, and the commands that steer it."""

import random
import signal
import subprocess
import time

import pytest

from harness import Collectd, wait_until

HEALTH = "health-overall"
THROUGHPUT = "gauge-mem_read-bytes_per_second"


def severities(collectd, count):
    return [each.severity for each in collectd.wait_for_notifications(count)]


def test_a_wrong_result_outlasts_a_restart_and_ends_with_clear(machine):
    host = machine("wrong")
    gpu = host.uuid(0)
    with Collectd(host) as collectd:
        collectd.wait_for(gpu, {HEALTH: 2, "bool-sm_int-bad": 1})
    host.set_spec("ok")
    with Collectd(host) as collectd:
        values = collectd.wait_for(gpu, {"bool-sm_int-bad": 0})
        assert values[HEALTH] == 2
        assert values["bool-latched"] == values["bool-wrong"] == 1
        assert host.cli("clear", "0").returncode == 0
        cleared = collectd.wait_for(gpu, {HEALTH: 0, "bool-latched": 0, "count-bad_sms": 0})
        assert cleared["errors-sm_int"] == values["errors-sm_int"] > 0
        assert severities(collectd, 1) == ["OKAY"]


def test_a_failure_that_the_command_finds_reaches_the_plugin(machine):
    host = machine("ok", interval="7d")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 0})
        host.set_spec("wrong")
        assert host.cli().returncode == 2
        collectd.wait_for(host.uuid(0), {HEALTH: 2})
        assert severities(collectd, 1) == ["FAILURE"]


@pytest.mark.parametrize(
    ("word", "flag", "health"),
    [
        ("hang", "hung", 2),
        ("crash", "crashed", 2),
        ("lost", "lost", 2),
        ("gone", "lost", 2),
        ("ecc", "device_fault", 2),
        ("slow", "slow", 1),
        ("narrow", "link_narrowed", 1),
        ("refuses", "device_fault", 2),
        ("unknown", "lost", 2),
    ],
)
def test_each_trouble_has_its_flag_one_notification_and_a_recovery(machine, word, flag, health):
    host = machine("ok", probes=["mem_read", "h2d"], timeout="5s" if word == "hang" else "60s")
    gpu = host.uuid(0)
    with Collectd(host) as collectd:
        collectd.wait_for(gpu, {HEALTH: 0})
        host.set_spec(word)
        values = collectd.wait_for(gpu, {HEALTH: health, f"bool-{flag}": 1})
        assert (THROUGHPUT in values) == (health == 1)
        host.set_spec("ok")
        assert THROUGHPUT in collectd.wait_for(gpu, {HEALTH: 0, f"bool-{flag}": 0})
        told = [each.severity for each in collectd.wait_for_notifications(2, gpu)]
        assert told == ["FAILURE" if health == 2 else "WARNING", "OKAY"]


def test_a_card_removed_while_collectd_was_down_is_lost_until_it_is_forgotten(machine):
    host = machine("ok,ok")
    assert host.cli().returncode == 0
    host.set_spec("ok")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(1), {HEALTH: 2, "bool-lost": 1})
        assert "forgotten" in host.cli("clear", host.uuid(1)).stdout
        collectd.wait(lambda: not collectd.values(host.uuid(1)))
        collectd.wait_for_cycles(host.uuid(0), "sm_int", 2)
        assert not collectd.values(host.uuid(1))
        assert severities(collectd, 2) == ["FAILURE", "OKAY"]


def test_jobs_power_caps_and_mig_changes_raise_nothing(machine):
    host = machine(
        "ok,ok", probes=["mem_read", "l2_read", "h2d", "sm_int"], interval="100ms", settle=0
    )
    with Collectd(host) as collectd:
        collectd.wait_for_cycles(host.uuid(0), "sm_int", 6)
        for word in ("busy", "capped", "mig", "ok"):
            host.set_spec(f"ok,{word}")
            collectd.wait_for_cycles(host.uuid(0), "sm_int", 4)
        collectd.wait_for(host.uuid(1), {HEALTH: 0})
        assert set(collectd.reads()[-1]) == {"host", host.uuid(0), host.uuid(1)}
        assert any(subject.startswith("MIG-") for read in collectd.reads() for subject in read)
    assert not collectd.notifications()


def test_a_card_that_is_always_skipped_goes_stale(machine):
    host = machine("exclusive", stale_after="1s")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 1, "bool-stale": 1, "bool-skipped": 1})
        assert "exclusive" in collectd.wait_for_notifications(1)[0].message
        host.set_spec("ok")
        assert severities(collectd, 2) == ["WARNING", "OKAY"]


def test_a_drill_pages_and_ends_by_itself_without_a_trace(machine):
    host = machine("ok")
    gpu = host.uuid(0)
    with Collectd(host) as collectd:
        collectd.wait_for(gpu, {HEALTH: 0})
        assert host.cli("drill", "0", "--sm", "5").returncode == 0
        during = collectd.wait_for(gpu, {HEALTH: 2, "bool-drill": 1})
        assert host.cli().returncode == 0
        after = collectd.wait_for(gpu, {HEALTH: 0, "bool-drill": 0})
        page, over = collectd.wait_for_notifications(2)
    assert (page.severity, over.severity) == ("FAILURE", "OKAY")
    assert "DRILL" in page.message
    assert "DRILL" in over.message
    assert "on SM 5" in page.message
    for name in ("errors-sm_int", "bool-sm_int-bad", "bool-latched", "count-bad_sms"):
        assert during[name] == after[name] == 0


def test_a_drill_on_an_sm_that_does_not_exist_says_so(machine):
    host = machine("ok")
    assert host.cli("drill", "0", "--sm", "3").returncode == 0
    with Collectd(host) as collectd:
        assert collectd.wait_for_cycles(host.uuid(0), "sm_int", 2)[HEALTH] == 0
    (warning,) = collectd.notifications()
    assert warning.severity == "WARNING"
    assert "DRILL: no alarm was raised" in warning.message


def test_pause_returns_with_no_worker_left_and_holds_until_resume(machine):
    host = machine("ok,stuck", timeout="1h")
    gpu = host.uuid(0)
    with Collectd(host) as collectd:
        collectd.wait_for(gpu, {HEALTH: 0})
        assert host.workers()
        assert host.cli("pause").returncode == 0
        assert not host.workers()
        collectd.wait_for("host", {"bool-paused": 1})
        assert collectd.wait_for(gpu, {"bool-skipped": 1})["invocations-sm_int"] == 1
        assert "paused until" in host.cli("status").stdout
        host.set_spec("ok,ok")
        assert host.cli("resume").returncode == 0
        collectd.wait_for(host.uuid(1), {HEALTH: 0})
    assert not collectd.notifications()


def test_a_timed_pause_holds_across_a_start_and_ends_by_itself(machine):
    host = machine("ok")
    end = time.time() + 2
    assert host.cli("pause", "--for", "2s").returncode == 0
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {HEALTH: 0})
        passes = [
            read.get(host.uuid(0), {}).get("timestamp-last_pass") for read in collectd.reads()
        ]
    assert min(filter(None, passes)) >= end


def test_damaged_state_is_kept_aside_and_reported(machine):
    host = machine("ecc")
    host.cli()
    file = host.state_dir / f"{host.uuid(0)}.json"
    damaged = file.read_bytes()[:200]
    file.write_bytes(damaged)
    host.set_spec("ok")
    assert host.cli("status").returncode == 1
    with Collectd(host) as collectd:
        values = collectd.wait_for_cycles(host.uuid(0), "sm_int", 1)
        assert values[HEALTH] == values["bool-state_damaged"] == 1
        assert host.cli("clear", "0").returncode == 0
        assert severities(collectd, 2) == ["WARNING", "OKAY"]
    assert [path.read_bytes() for path in host.state_dir.glob("*.damaged-*")] == [damaged]


def test_state_that_cannot_be_written_stops_nothing_and_is_saved_later(machine):
    host = machine("wrong")
    host.state_dir.write_text("a file in the directory's place")
    with Collectd(host) as collectd:
        collectd.wait_for("host", {"bool-state_unwritable": 1})
        collectd.wait_for(host.uuid(0), {HEALTH: 2, "bool-sm_int-bad": 1})
        host.set_spec("ok")
        assert collectd.wait_for(host.uuid(0), {"bool-sm_int-bad": 0})[HEALTH] == 2
        host.state_dir.unlink()
        collectd.wait_for("host", {"bool-state_unwritable": 0})
    assert collectd.log().count("a restart would forget failures") == 1
    assert host.cli("status").returncode == 2


def test_sigkill_at_random_moments_never_loses_a_recorded_failure(machine):
    host = machine("wrong,wrong", interval="100ms")
    assert host.cli().returncode == 2
    moments = random.Random(1)
    counts = [1, 1]
    for _ in range(15):
        with Collectd(host, values=False) as collectd:
            time.sleep(moments.uniform(0, 0.3))
            collectd.stop(signal.SIGKILL)
        for place, gpu in enumerate(host.json("status")[1]):
            logged = collectd.log().count(f"replay: gpu-selftest run --gpu {gpu['uuid']}")
            assert gpu["latched"]["wrong_results"] >= counts[place] + logged
            counts[place] = gpu["latched"]["wrong_results"]
    assert not list(host.state_dir.glob("*.damaged-*"))
    wait_until(lambda: not host.workers())


def test_a_rerun_is_stored_before_the_exam_ends(machine):
    host = machine("busy+badlane", probes=["sm_int"], timeout="5m")
    host.environment["GPU_SIM_FAIL"] = "cuDevicePrimaryCtxRelease_v2:1:sleep5000"

    def reasons():
        return [gpu.get("reason", "") for gpu in host.json("status")[1]]

    with subprocess.Popen(host.command(), env=host.environment, stdout=subprocess.DEVNULL) as run:
        wait_until(lambda: any("repeatable" in reason for reason in reasons()))
        assert host.workers()
        run.kill()
    (finding,) = host.json("status")[1][0]["latched"]["probes"]
    assert finding["evidence"]["question"]["operands"]


def test_pause_waits_for_the_worker_of_a_command(machine):
    host = machine("hang", timeout="2s")
    trace = host.directory / "trace"
    host.environment["GPU_SIM_TRACE"] = str(trace)
    with subprocess.Popen(host.command(), env=host.environment, stdout=subprocess.DEVNULL):
        wait_until(lambda: trace.exists() and "cuInit" in trace.read_text())
        assert host.cli("pause").returncode == 0
        assert not host.workers()


def test_cards_that_cannot_start_are_a_warning_within_two_cycles(machine):
    host = machine("nofabric,nofabric", interval="100ms")
    trace = host.directory / "trace"
    host.environment["GPU_SIM_TRACE"] = str(trace)
    assert host.cli().returncode == 3
    host.configure(probes=["sm_int"], interval="7d")
    with Collectd(host) as collectd:
        collectd.wait_for("host", {"bool-gpus_untested": 1})
    (warning,) = collectd.notifications()
    assert trace.read_text().split().count("cuInit") == 4
    assert (warning.severity, warning.subject) == ("WARNING", "host")
    assert "fabric manager" in warning.message
