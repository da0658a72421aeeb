"""This build opens what each release stored, and offers what it offered. pin.py made the files."""

import json
import shutil
from pathlib import Path

import pytest

from harness import Collectd
from pin import interface, machine_for_state

RELEASE = Path(__file__).with_name("0.1.0")
SM_VARIANTS = {
    "sm_int": "integers",
    "sm_fp32": "rate",
    "sm_fp64": "rate",
    "sm_special": "vote",
    "sm_shared": "patterns",
}


def upgraded(tmp_path, scene, spec, **settings):
    host = machine_for_state(tmp_path, spec, stale_after="3650d", **settings)
    shutil.copytree(RELEASE / scene, host.state_dir, copy_function=shutil.copyfile)
    host.state_dir.chmod(0o755)
    return host


def assert_holds(found, released, path="status"):
    """Everything that the release said is still said. More may be."""
    if isinstance(released, dict):
        for key, value in released.items():
            assert_holds(found[key], value, f"{path}.{key}")
    elif isinstance(released, list):
        for ours, theirs in zip(found, released, strict=True):
            assert_holds(ours, theirs, f"{path}[]")
    else:
        assert found == released, path


def history_in(directory, host):
    return json.loads((directory / f"{host.uuid(0)}.json").read_text())["history"]


@pytest.mark.parametrize(
    ("scene", "status"), [("latched", 2), ("baselines", 0), ("lost", 2), ("paused", 0)]
)
def test_released_state_opens_whole_and_survives_being_written_again(tmp_path, scene, status):
    host = upgraded(tmp_path, scene, "ok")
    released = json.loads((RELEASE / f"{scene}.status.json").read_text())
    for _ in ("as released", "written again"):
        done = host.cli("status", "--format", "json")
        assert done.returncode == status
        assert_holds(json.loads(done.stdout), released)
        assert host.cli("drill", "GPU-*").returncode == 0


def test_every_released_baseline_and_counter_carries_over(tmp_path):
    host = upgraded(tmp_path, "baselines", "ok")
    assert host.cli("drill", "0").returncode == 0
    now = history_in(host.state_dir, host)
    ours = {
        (
            speed["probe"],
            speed["variant"],
            speed.get("revision", 0),
            each["elements"],
            each["speed"],
        )
        for speed in now["speeds"]["variants"]
        for each in speed["baselines"]
    }
    before = history_in(RELEASE / "baselines", host)["probes"]
    theirs = {
        (probe, SM_VARIANTS.get(probe, probe), 0, each["elements"], each["pace"])
        for probe, history in before.items()
        for each in history.get("pace", {}).get("baselines", [])
    }
    assert ours == theirs
    assert len(ours) > 10
    assert all(now["probes"][probe]["runs"] == history["runs"] for probe, history in before.items())


@pytest.mark.parametrize(("word", "status"), [("ok", 0), ("slow", 1)])
def test_a_released_baseline_still_judges_the_card(tmp_path, word, status):
    host = upgraded(tmp_path, "baselines", word, probes=["mem_copy"], slow={"below_peak": "0%"})
    assert host.cli().returncode == status


def test_a_released_latch_outlasts_a_pass_and_ends_with_clear(tmp_path):
    host = upgraded(tmp_path, "latched", "ok", probes=["sm_int"])
    assert [host.cli(*words).returncode for words in ([], ["clear", "0"], [])] == [2, 0, 0]


def test_a_released_pause_holds_the_plugin(tmp_path):
    host = upgraded(tmp_path, "paused", "ok", probes=["sm_int"])
    with Collectd(host) as collectd:
        collectd.wait_for("host", {"bool-paused": 1})
        collectd.wait_for(host.uuid(0), {"bool-skipped": 1, "invocations-sm_int": 1})


def test_every_released_flag_key_exit_status_field_and_metric_is_still_offered(tmp_path):
    offered = interface(tmp_path)
    released = json.loads((RELEASE / "interface.json").read_text())
    missing = {kind: sorted(set(names) - set(offered[kind])) for kind, names in released.items()}
    assert not any(missing.values()), missing


def test_a_released_latch_has_a_history_and_a_report_and_no_window(tmp_path):
    host = upgraded(tmp_path, "latched", "ok")
    for _ in ("as released", "after a pass"):
        assert "suspect_since" not in host.json("status")[1][0]["latched"]
        assert "wrong" in [event["kind"] for event in host.events()]
        assert "replay: gpu-selftest run" in host.cli("report", "0").stdout
        assert host.cli("run", "--probe", "sm_int").returncode == 2
    assert host.cli("clear", "0").returncode == 0
    assert "wrong" in [event["kind"] for event in host.events()]
    assert host.json("status")[1][0]["failed_before"]["count"] == 1


def test_a_pass_that_the_release_stored_opens_the_window(tmp_path):
    host = upgraded(tmp_path, "baselines", "wrong")
    last_pass = host.json("status")[1][0]["last_pass"]
    latched = host.json("run", "--probe", "sm_int")[1][0]["latched"]
    assert latched["suspect_since"] == last_pass
