"""The commands that test GPUs, against the simulated driver."""

import json
import re
import shlex
import signal
import subprocess

import pytest

from harness import PATIENCE, wait_until


def probe(gpu, name):
    return next(each for each in gpu["probes"] if each["name"] == name)


@pytest.mark.parametrize(
    ("word", "status", "health", "reason"),
    [
        ("ok", 0, "ok", ""),
        ("busy", 0, "ok", ""),
        ("capped", 0, "ok", ""),
        ("wrong", 2, "failed", "sm_int wrong on SM 2"),
        ("crash", 2, "failed", "crashed"),
        ("lost", 2, "failed", "lost"),
        ("ecc", 2, "failed", "device fault"),
        ("slow", 1, "degraded", "slow in 3 readings in a row"),
        ("slowsm", 1, "degraded", "sm_int slow on SM"),
        ("full", 3, "unknown", "skipped: "),
        ("exclusive", 3, "unknown", "skipped: "),
        ("prohibited", 3, "unknown", "skipped: "),
        ("mps", 3, "unknown", "skipped: "),
    ],
)
def test_each_kind_of_card_gets_its_verdict(machine, word, status, health, reason):
    done, (gpu,) = machine(word, probes=["mem_read", "h2d", "sm_int"]).json("run")
    assert (done, gpu["health"]) == (status, health)
    assert reason in gpu.get("reason", "")


def test_a_hang_is_charged_to_its_probe(machine):
    status, (gpu,) = machine("hang", gpus=[{"match": 0, "timeout": "3s"}]).json()
    assert (status, probe(gpu, "sm_int")["outcome"]) == (2, "timeout")


@pytest.mark.parametrize(
    ("spec", "cause"), [("none", "no GPU"), ("nodriver", "Driver"), ("olddriver", "driver")]
)
def test_with_nothing_to_verify_it_exits_3_and_says_why(machine, spec, cause):
    done = machine(spec).cli("--format", "lines")
    assert done.returncode == 3
    assert cause in done.stderr
    assert done.stdout.endswith("STATUS FAIL\n")


def test_one_card_that_is_skipped_or_split_does_not_affect_the_others(machine):
    status, gpus = machine("ok,exclusive,mig").json()
    assert status == 0
    assert [gpu["health"] for gpu in gpus] == ["ok", "unknown", "ok", "ok"]
    assert [gpu["uuid"][:3] for gpu in gpus] == ["GPU", "GPU", "MIG", "MIG"]


def test_lines_are_stable_for_grep(machine):
    lines = machine("ok", probes=["all"]).cli("--format", "lines").stdout.splitlines()
    assert re.fullmatch(r"DEVICE Simulated GPU cc=7\.0 sm=4 mem=[1-9]\d+", lines[0])
    assert lines[1] == "REDUCE n=1048576 sum=549756338176 expected=549756338176 bad=0"
    assert lines[2].startswith("PROBE sum_atomic outcome=pass ")
    assert lines[-1] == "STATUS OK"


def test_the_text_marks_the_bad_sm_on_a_map(machine):
    text = machine("ok,wrong").cli().stdout
    assert re.findall(r"^ +0  (\S+)$", text, re.MULTILINE) == ["...--.", "..X--."]


@pytest.mark.parametrize("flags", [[], ["--light"]])
def test_the_replay_command_gives_the_same_wrong_answer(machine, flags):
    host = machine("ok,wrong")
    first = probe(host.json(*flags)[1][1], "sm_int")
    _, (gpu,) = host.json(*shlex.split(first["evidence"]["replay"])[1:])
    again = probe(gpu, "sm_int")
    assert first["bad_sms"] == again["bad_sms"] == [2]
    assert (again["expected"], again["got"]) == (first["expected"], first["got"])
    assert probe(host.json(*flags)[1][1], "sm_int")["expected"] != first["expected"]


def test_a_wrong_result_latches_until_it_is_cleared(machine):
    host = machine("ok,wrong")
    seed = probe(host.json()[1][1], "sm_int")["seed"]
    host.set_spec("ok,ok")
    assert host.cli().returncode == 2
    status = host.cli("status", "1")
    assert status.returncode == 2
    assert f"--gpu {host.uuid(1)} --probe sm_int --seed {seed}" in status.stdout
    assert host.cli("clear", "7").returncode == 3
    assert host.cli("clear", host.uuid(1).lower()).returncode == 0
    assert host.cli().returncode == 0


@pytest.mark.parametrize(
    ("ending", "reason"),
    [("hang", "hung in sm_int"), ("kill", "crashed in sm_int"), ("214", "device fault")],
)
def test_a_wrong_result_latches_though_its_rerun_fails(machine, ending, reason):
    host = machine("wrong")
    assert probe(host.json()[1][0], "sm_int")["evidence"]["repeatable"] is True
    assert host.cli("clear", "0").returncode == 0

    # Only a rerun needs a second mailbox.
    host.environment["GPU_SIM_FAIL"] = f"cuMemHostAlloc:2:{ending}"
    if ending == "hang":
        host.configure(probes=["sm_int"], timeout="8s")
    _, (gpu,) = host.json()
    assert reason in gpu["reason"]
    assert probe(gpu, "sm_int")["evidence"]["repeatable"] is None

    host.set_spec("ok")
    status, (gpu,) = host.json()
    assert status == 2
    assert re.search("sm_int wrong on SM 2: .*, rerun unfinished", gpu["reason"])


def test_clear_refuses_an_address_that_a_replaced_card_shares_with_its_successor(machine):
    host = machine("wrong")
    host.cli()
    host.environment["GPU_SIM_HOST"] = str(host.number + 1)
    host.set_spec("ok")
    assert host.cli().returncode == 2
    assert "give the UUID" in host.cli("clear", "01:00.0").stderr
    assert host.cli("clear", host.uuid(0)).returncode == 0
    status, gpus = host.json()
    assert (status, len(gpus)) == (0, 1)


def test_it_works_where_no_state_can_be_kept(machine):
    done = machine("wrong", state_dir="/dev/null/state").cli()
    assert done.returncode == 2
    assert "latched" not in done.stdout
    assert "warning: cannot read state in /dev/null/state" in done.stderr


def test_overrides_and_flags_choose_cards_and_probes(machine):
    overrides = [{"match": "02:00.0", "enabled": False}, {"match": "*H100*", "buffer": "2GiB"}]
    host = machine("ok,wrong", gpus=overrides)
    done = host.cli()
    assert done.returncode == 0
    assert 'warning: match "*H100*" finds no GPU' in done.stderr
    assert "finds no GPU" in host.cli("check-config").stderr
    status, (gpu,) = host.json("--gpu", "1", "--probe", "sm_fp32")
    assert (status, [each["name"] for each in gpu["probes"]]) == (2, ["sm_fp32"])
    assert host.cli("drill", "1").returncode == 3
    assert 'no GPU matches "5"' in host.cli("--gpu", "5").stderr


@pytest.mark.parametrize(("when_busy", "light"), [("light", True), ("full", False), ("skip", None)])
def test_when_busy_does_as_it_says(machine, when_busy, light):
    status, (gpu,) = machine("busy", when_busy=when_busy).json()
    assert (status, gpu.get("plan", {}).get("light")) == (3 if light is None else 0, light)


def test_list_shows_properties_and_probes_and_stores_nothing(machine):
    host = machine("ok,hang")
    listing = json.loads(host.cli("list", "--format", "json").stdout)
    assert [gpu["properties"]["sms"] for gpu in listing["gpus"]] == [4, 4]
    text = host.cli("list").stdout
    assert host.uuid(1) in text
    assert all(each["description"] in text for each in listing["probes"])
    assert not host.state_dir.exists()


def test_sweep_prints_a_row_for_each_size_in_order(machine):
    done = machine("ok", timeout="5m").cli("sweep")
    sizes = [int(n) for n in re.findall(r"^ +(\d+) .* pass +\|#* *\|$", done.stdout, re.MULTILINE)]
    assert done.returncode == 0
    assert sizes[0] == 2**20
    assert len(sizes) > 1
    assert sizes == sorted(sizes)


def test_a_row_that_a_sweep_skips_has_its_size(machine):
    done = machine("ok", buffer="1MiB", timeout="5m").cli("sweep")
    skipped = [int(n) for n in re.findall(r"^ +(\d+) .* skipped$", done.stdout, re.MULTILINE)]
    assert (min(skipped) >= 2**20, max(skipped)) == (True, 2**27)


def test_soak_counts_runs_and_refuses_a_busy_card_unless_forced(machine):
    host = machine("ok,busy", headroom="7.3GiB")  # so that the forced pass covers little
    status, (idle, busy) = host.json("soak", "--duration", "1s")
    assert (status, idle["health"], busy["health"]) == (0, "ok", "unknown")
    assert probe(idle, "sm_int")["runs"] >= idle["rounds"] >= 1
    assert host.cli("soak", "--duration", "1s", "--gpu", "1", "--force").returncode == 0


def test_ctrl_c_ends_a_soak_with_a_summary_and_meanwhile_the_card_is_its_own(machine):
    host = machine("ok")
    with subprocess.Popen(
        host.command("soak", "--duration", "1h"),
        env=host.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as soak:
        try:
            assert "% " in soak.stderr.readline()
            host.configure(probes=["sm_int"], timeout="6s")
            status, (gpu,) = host.json()
        finally:
            soak.send_signal(signal.SIGINT)
        summary, errors = soak.communicate(timeout=PATIENCE)
    assert (status, gpu["health"]) == (3, "unknown")
    assert soak.returncode == 3
    assert "interrupted" in errors
    assert re.search(r"[1-9]\d* runs +0 wrong", summary)
    wait_until(lambda: not host.workers())


def test_one_variant_or_size_passes_by_itself_and_vouches_for_nothing(machine):
    host = machine("crash", probes=["sm_int", "mem_read"])
    assert host.cli().returncode == 2
    host.set_spec("ok")
    _, (gpu,) = host.json("--variant", "mem_read", "--elements", "70001")
    assert (probe(gpu, "mem_read")["elements"], gpu["conditions"]) == (70001, ["crashed"])
    assert host.cli("clear", "0").returncode == 0
    assert host.cli("--variant", "mem_read").returncode == 0
    assert host.cli("status").returncode == 3
    assert host.cli("--variant", "no such").returncode == 3


def test_many_wrong_variants_are_one_wrong_run_and_a_short_report(machine):
    host = machine("ok")
    host.edit_records('s/"outcome":"[a-z]*"/"outcome":"wrong","expected":"1","got":"2"/')
    _, (gpu,) = host.json()
    parts = probe(gpu, "sm_int")["parts"]
    wrong = [part["name"] for part in parts if part["outcome"] == "wrong"]
    assert (len(wrong) > 20, gpu["latched"]["wrong_results"]) == (True, 1)
    assert probe(gpu, "sm_int")["evidence"]["variant"] == wrong[0]
    text = host.cli().stdout
    assert f"({len(parts)} variants)" in text
    assert f"and {len(wrong) - 6} more" in text
    assert len(text.splitlines()) < 20


def test_a_probe_counts_only_the_variants_that_ran(machine):
    host = machine("ok", probes=["sm_convert"])
    outcomes = [part["outcome"] for part in probe(host.json()[1][0], "sm_convert")["parts"]]
    assert 0 < outcomes.count("pass") < len(outcomes)
    assert f"({outcomes.count('pass')} of {len(outcomes)} variants)" in host.cli().stdout


def test_the_replay_of_a_released_soaks_pass_over_all_memory_still_runs(machine):
    status, (gpu,) = machine("ok").json(
        "--probe", "mem_write", "--variant", "all_memory", "--buffer", 3 * 2**20
    )
    assert (status, probe(gpu, "mem_write")["elements"]) == (0, 3 * 2**18)
