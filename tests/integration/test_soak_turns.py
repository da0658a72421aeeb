"""The soaks that the plugin and the timer give idle cards."""

import os
import time
from collections import Counter

from harness import Collectd, wait_until

# A soak starts at once, and lasts for longer than any test.
ENDLESS = {"interval": "7d", "soak": {"every": "200ms", "duration": "1h"}}
BRIEF = {"interval": "7d", "soak": {"every": "200ms", "duration": "100ms"}}


def await_soak(host, collectd):
    """Until one has its context."""
    trace = host.directory / "trace"
    collectd.wait(lambda: trace.exists() and "cuStreamCreate" in trace.read_text(), "a soak")
    return host.workers("soak")


def traced(host):
    host.environment["GPU_SIM_TRACE"] = str(host.directory / "trace")
    return host


def await_log(collectd, text):
    collectd.wait(lambda: text in collectd.log(), text)


def soaks(host, position=0):
    return [event for event in host.events(position) if event["kind"] == "soak"]


def test_the_plugin_soaks_only_the_cards_that_it_should(machine):
    host = machine(
        "ok,busy,ok,ok,mig",
        **BRIEF,
        gpus=[{"match": 2, "soak": {"every": "0s"}}, {"match": 3, "enabled": False}],
    )
    with Collectd(host) as collectd:
        before = collectd.wait_for(host.uuid(0), {"health-overall": 0})
        collectd.wait(lambda: collectd.log().count("soaked for") >= 2)
        runs = before["invocations-sm_int"]
        after = collectd.wait_for(host.uuid(0), {"invocations-sm_int": lambda now: now > runs})
        lines = [line for line in collectd.log().splitlines() if "soaked" in line]
        assert collectd.notifications() == []
    assert all(host.uuid(0) in line for line in lines)
    assert after.keys() == before.keys() and after["health-overall"] == 0
    assert soaks(host)[0]["light_exams"] >= 6 and not soaks(host, 1)


def test_a_fault_that_needs_the_heat_pages(machine):
    host = machine("sags", **BRIEF)
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {"health-overall": 2})
        (page,) = collectd.wait_for_notifications(1, host.uuid(0))
    assert page.severity == "FAILURE" and "SM 2" in page.message
    assert "replay: gpu-selftest soak " in host.cli("status").stdout


def test_a_soak_yields_to_a_job_and_the_card_stays_verified(machine):
    host = traced(machine("ok", **ENDLESS))
    host.set_jobs()
    with Collectd(host) as collectd:
        await_soak(host, collectd)
        host.set_jobs(os.getpid())
        await_log(collectd, "gave way to a job")
        _, (gpu,) = host.json("status")
    assert gpu["health"] == "ok" and "skip_reason" not in gpu


def test_a_soak_ends_for_a_pause_and_none_starts_during_one(machine):
    host = traced(machine("ok", **ENDLESS))
    with Collectd(host) as collectd:
        await_soak(host, collectd)
        assert host.cli("pause").returncode == 0
        assert not host.workers()
        (host.directory / "trace").unlink()
        time.sleep(1)
        assert not (host.directory / "trace").exists()
        assert host.cli("resume").returncode == 0
        await_soak(host, collectd)


def test_a_soak_gives_way_to_the_command(machine):
    host = traced(machine("ok", **ENDLESS))
    with Collectd(host) as collectd:
        await_soak(host, collectd)
        assert host.cli("run", "--idle").returncode == 0
        await_log(collectd, "gave way to another gpu-selftest worker")


def test_a_soak_outlasts_the_timeout_and_holds_up_no_news_of_another_card(machine):
    others = [{"match": 1, "soak": {"every": "0s"}, "timeout": "30s"}]
    host = traced(machine("ok,ok", **ENDLESS, timeout="3s", gpus=others))
    with Collectd(host) as collectd:
        soak = await_soak(host, collectd)
        start = time.monotonic()
        host.set_spec("ok,wrong")
        assert host.cli("--gpu", 1).returncode == 2
        collectd.wait_for(host.uuid(1), {"health-overall": 2})
        collectd.wait_for_notifications(1, host.uuid(1))
        time.sleep(max(0, start + 3.5 - time.monotonic()))
        assert host.workers("soak") == soak
        assert collectd.values(host.uuid(0))["health-overall"] == 0


def test_cycles_go_on_though_a_soak_hangs(machine):
    host = machine("ok", interval="1s", timeout="1h", soak={"every": "200ms", "duration": "1h"})
    host.environment["GPU_SIM_FAIL"] = "cuStreamCreate:1:hang"
    with Collectd(host) as collectd:
        await_log(collectd, "not soaked: stopped")
        assert collectd.wait_for_cycles(host.uuid(0), "sm_int", 1)["health-overall"] == 0


def test_a_worker_that_could_not_see_a_job_does_not_soak_and_says_so(machine):
    host = traced(machine("blind", **BRIEF))
    with Collectd(host) as collectd:
        await_log(collectd, "not soaked: the driver would not show a job that arrived")
    assert "cuStreamCreate" not in (host.directory / "trace").read_text()
    assert host.cli("status").returncode == 0


def test_the_timer_soaks_the_cards_whose_turn_comes_before_its_next_run(machine):
    rarely = [{"match": 1, "soak": {"every": "3650d"}}]
    host = machine("sags,sags", interval="2s", soak={"every": "2s"}, gpus=rarely)
    assert host.cli("run", "--scheduled").returncode == 0
    assert host.cli("pause").returncode == 0
    assert (host.cli("soak", "--scheduled").returncode, soaks(host)) == (0, [])
    assert host.cli("resume").returncode == 0
    wait_until(lambda: host.cli("soak", "--scheduled").returncode == 2)
    assert [gpu["health"] for gpu in host.json("status")[1]] == ["failed", "ok"]


def test_a_failed_soak_is_one_event_and_counts_in_the_totals(machine):
    host = machine("ok", probes=["sm_int"], interval="2s", soak={"every": "2s"})
    assert host.cli("run", "--scheduled").returncode == 0
    wait_until(lambda: "soaked for" in host.cli("soak", "--scheduled").stdout)
    host.set_spec("sags")
    wait_until(lambda: host.cli("soak", "--scheduled").returncode == 2)
    events = Counter(event["outcome"] for event in soaks(host))
    (gpu,) = host.json("history")[1]
    assert events["failed"] == 1 and events.total() > 1
    assert gpu["soaks"]["outcomes"] == events
