"""The memory test: what it catches, what it says of it, and where it goes."""

import json
import shlex
import subprocess
import time

import pytest

from harness import PATIENCE, WORKER, Collectd, wait_until

MEBIBYTE = 2**20
PAGE = 2 * MEBIBYTE
OUT_OF_MEMORY = 2
FOREIGN_PID = 5000002

# From tests/sim/README.md. The first 40 MiB of those cards hold the rest of a worker's arena.
ROOMY_BYTES = 80 * MEBIBYTE
WINDOWS = 20
BAD_WORDS = {
    "badcell": 75 * MEBIBYTE + 0x1230,
    "leaky": 61 * MEBIBYTE + 0x4560,
    "badread": 53 * MEBIBYTE + 0x7890,
    "aliased": 70 * MEBIBYTE,
}


@pytest.fixture
def card(machine):
    def make(spec, **settings):
        return machine(spec, **({"probes": ["mem_write"], "timeout": "5m"} | settings))

    return make


def one(host, *arguments):
    status, (gpu,) = host.json(*arguments)
    return status, gpu


def stored_evidence(host):
    return one(host, "status")[1]["latched"]["probes"][0]["evidence"]


def trace_calls(host):
    calls = host.trace_calls()
    return lambda: [call for call in calls() if call.startswith("cu")]


def test_the_epilog_tests_all_but_the_room_for_a_context(card):
    status, gpu = one(card("roomy"), "run", "--idle")
    assert (status, gpu["memory_covered"]) == (0, ROOMY_BYTES)
    parts = {part["name"]: part["outcome"] for part in gpu["probes"][0]["parts"]}
    assert parts == dict.fromkeys(["retention", "mem_write", "march", "narrow"], "pass")


def test_a_replay_of_the_whole_card_leaves_the_same_room(card):
    status, gpu = one(card("roomy"), "run", "--idle", "--variant", "march")
    assert (status, gpu["memory_covered"]) == (0, ROOMY_BYTES)


@pytest.mark.parametrize("variant", ["retention", "narrow"])
def test_a_variant_that_a_stuck_bit_can_pass_covers_no_memory(card, variant):
    host = card("roomy")
    status, gpu = one(host, "run", "--idle", "--variant", variant)
    assert status == 0
    assert "memory_covered" not in gpu | one(host, "status")[1]


def test_the_window_moves_on_where_march_is_excluded(card):
    host = card("aliased", interval="100ms", exclude=["mem_write/march"])
    statuses = (host.cli("run", "--scheduled").returncode for _ in range(WINDOWS))
    assert (next(statuses), 2 in statuses) == (0, True)


@pytest.mark.parametrize("flags", [[], ["--idle", "--buffer", "4MiB"], ["--idle", "--light"]])
def test_other_runs_keep_to_their_buffer(card, flags):
    status, gpu = one(card("badcell"), "run", *flags)
    assert status == 0
    assert 0 < gpu["memory_covered"] <= 4 * MEBIBYTE


@pytest.mark.parametrize(
    ("spec", "reread", "word"),
    [
        ("badcell", "wrong", "bad cell"),
        ("leaky", "wrong", "bad cell"),
        ("badread", "right", "bad read"),
    ],
)
def test_the_epilog_catches_one_bad_word_at_once(card, spec, reread, word):
    host = card(spec)
    status, gpu = one(host, "run", "--idle")
    offset = BAD_WORDS[spec]
    assert status == 2
    assert f"1 bad word at {offset:#x}, {word}" in gpu["reason"]
    assert stored_evidence(host)["bad_words"] == {
        "count": 1,
        "placed": True,
        "lowest": offset,
        "highest": offset,
        "offsets": [offset],
        "shared_bits": "0x2000",
        "any_bits": "0x2000",
        "reread": reread,
    }


def test_the_epilog_names_both_pages_of_an_alias(card):
    host = card("aliased")
    assert host.cli("run", "--idle", "--variant", "march").returncode == 2
    bad = stored_evidence(host)["bad_words"]
    assert bad["count"] == PAGE // 4
    assert (bad["shared_bits"], bad["any_bits"], len(bad["offsets"])) == ("0x0", "0xffffffff", 8)
    assert abs(bad["alias"] - bad["offsets"][0]) == 64 * MEBIBYTE
    assert bad["alias"] // PAGE * PAGE in (6 * MEBIBYTE, 70 * MEBIBYTE)


@pytest.mark.parametrize("seed", range(4))
def test_a_stuck_bit_is_caught_whatever_the_pattern_puts_there(card, seed):
    host = card("badcell", buffer="1MiB")
    host.put_window(BAD_WORDS["badcell"] // PAGE * PAGE)
    assert host.cli("run", "--scheduled", "--variant", "march", "--seed", seed).returncode == 2


@pytest.mark.parametrize("spec", ["badcell", "aliased"])
def test_the_plugin_comes_to_a_fault_within_one_round_of_its_window(card, spec):
    host = card(spec, interval="100ms")
    with Collectd(host) as collectd:
        collectd.wait_for(host.uuid(0), {"health-overall": 2})
        passes = [read.get(host.uuid(0), {}) for read in collectd.reads()][-1]
    assert 10 < passes["invocations-mem_write"] - passes["errors-mem_write"] < WINDOWS
    assert stored_evidence(host)["bad_words"]["lowest"] == BAD_WORDS[spec]


def test_a_cycle_at_the_default_interval_waits_long_enough_for_a_leak(card):
    host = card("leaky", interval="100ms")
    for _ in range(10):  # up to the leak
        assert host.cli("run", "--scheduled").returncode == 0
    host.configure(probes=["mem_write"])
    assert host.cli("run", "--scheduled").returncode == 2
    evidence = stored_evidence(host)
    assert (evidence["variant"], evidence["bad_words"]["lowest"]) == (
        "retention",
        BAD_WORDS["leaky"],
    )


def test_a_bad_window_is_tested_again_after_clear_and_its_replay_reaches_it(card):
    host = card("badcell")
    host.put_window(BAD_WORDS["badcell"] // PAGE * PAGE)
    assert host.cli("run", "--scheduled").returncode == 2
    first = stored_evidence(host)
    host.worker = WORKER
    for again in (["run", "--scheduled"], shlex.split(first["replay"])[1:]):
        assert host.cli("clear", "0").returncode == 0
        assert host.cli(*again).returncode == 2
        assert stored_evidence(host)["bad_words"] == first["bad_words"]


# With these seeds an alias spoils the higher page alone, or both with the first sample in either.
@pytest.mark.parametrize(
    ("spec", "variant", "seed"),
    [
        ("badcell", "march", 0),
        ("aliased", "march", 8),
        ("aliased", "march", 0),
        ("aliased", "march", 1),
        ("aliased", "retention", 2),
    ],
)
def test_the_first_cycle_after_clear_goes_where_a_test_of_the_whole_card_was_wrong(
    card, spec, variant, seed
):
    host = card(spec, interval="100ms")
    assert host.cli("run", "--idle", "--variant", variant, "--seed", seed).returncode == 2
    assert host.cli("clear", "0").returncode == 0
    assert host.cli("run", "--scheduled").returncode == 2


def test_status_counts_each_page_once_and_says_since_when(card):
    host = card("roomy", interval="100ms")
    start = time.time()
    covered = []
    for _ in range(WINDOWS + 2):
        assert one(host, "run", "--scheduled")[1]["memory_covered"] == PAGE
        covered.append(one(host, "status")[1]["memory_covered"])
    assert covered == [PAGE * min(count, WINDOWS) for count in range(1, WINDOWS + 3)]
    assert host.cli().returncode == 0  # which tests some of the same pages again
    gpu = one(host, "status")[1]
    assert gpu["memory_covered"] == PAGE * WINDOWS
    assert start <= gpu["memory_covered_since"] <= gpu["last_pass"]
    assert "memory tested: 40" in host.cli("status").stdout


@pytest.mark.parametrize("spec", ["roomy+blind", "roomy+contained"])
def test_a_worker_that_could_not_see_a_job_takes_no_ballast_and_says_so(card, spec):
    host = card(spec)
    if "contained" in spec:
        host.contain("--pid", "--fork", "--mount-proc")
    host.put_window(60 * MEBIBYTE)
    calls = trace_calls(host)
    status, gpu = one(host, "run", "--scheduled")
    assert (status, gpu["cannot_see_jobs"], calls().count("cuMemFree_v2")) == (0, True, 0)
    assert "stays in one place" in host.cli("status").stdout
    host.set_spec("roomy")
    assert host.cli("run", "--scheduled").returncode == 0
    assert calls().count("cuMemFree_v2") == 1
    assert "cannot_see_jobs" not in one(host, "status")[1]


@pytest.mark.parametrize("spec", ["busy", "hidden", "coherent", "unified"])
def test_no_ballast_is_taken_beside_a_job_or_from_the_hosts_memory(card, spec):
    host = card(spec, settle=0, when_busy="full")
    host.put_window(2**40)
    calls = trace_calls(host)
    assert host.cli("run", "--scheduled").returncode == 0
    assert calls().count("cuMemAlloc_v2") == 2  # the arena and a mailbox


def test_a_job_that_comes_while_ballast_is_taken_ends_that_at_once(card):
    host = card("spacious")
    host.set_jobs()
    host.put_window(10 * 2**30)
    calls = trace_calls(host)
    host.environment["GPU_SIM_FAIL"] = "cuMemAlloc_v2:3:sleep2000"
    command = host.command("run", "--scheduled", "--format", "json")
    with subprocess.Popen(command, env=host.environment, stdout=subprocess.PIPE) as process:
        wait_until(lambda: calls().count("cuMemAlloc_v2") == 3)
        host.set_jobs(FOREIGN_PID)
        (gpu,) = json.loads(process.communicate(timeout=PATIENCE)[0])["gpus"]
    assert (gpu["skip_reason"], "memory_covered" in gpu) == ("yielded", False)
    assert calls()[-5:] == ["cuMemAlloc_v2", *["cuMemFree_v2"] * 3, "cuDevicePrimaryCtxRelease_v2"]
    assert calls().count("cuMemAlloc_v2") == 3


def test_ballast_is_gone_before_the_exam_begins_and_leaves_room_for_a_context(card):
    host = card("spacious")
    host.edit_records(f"/window/w {host.directory}/windows")
    host.put_window(2**40)
    calls = trace_calls(host)
    assert host.cli("run", "--scheduled").returncode == 0
    assert calls()[: calls().index("cuMemHostAlloc")].count("cuMemFree_v2") == 16
    window = json.loads((host.directory / "windows").read_text())["window"]
    assert 16384 * MEBIBYTE - window["offset"] - window["bytes"] == 680 * MEBIBYTE


@pytest.mark.parametrize("flag", ["--scheduled", "--idle"])
def test_memory_that_the_driver_refuses_costs_coverage_and_not_the_exam(card, flag):
    host = card("roomy")
    host.put_window(60 * MEBIBYTE)
    host.environment["GPU_SIM_FAIL"] = f"cuMemAlloc_v2:2:{OUT_OF_MEMORY}"
    status, gpu = one(host, "run", flag)
    assert status == 0
    assert 0 < gpu["memory_covered"] < ROOMY_BYTES


def test_a_call_that_fails_while_the_window_is_placed_is_neither_a_pass_nor_a_page(card):
    host = card("roomy", interval="100ms")
    host.put_window(60 * MEBIBYTE)
    calls = trace_calls(host)
    assert host.cli("run", "--scheduled").returncode == 0
    placing = calls()[calls().index("cuCtxSetCurrent") + 1 : calls().index("cuMemFree_v2") + 1]
    for number, function in enumerate(placing, 1):
        host.environment["GPU_SIM_FAIL"] = f"{function}:{placing[:number].count(function)}:999"
        calls = trace_calls(host)
        _, gpu = one(host, "run", "--scheduled")
        assert (gpu["skip_reason"], gpu["conditions"]) == ("error", []), function
        assert "memory_covered" not in gpu
        assert calls()[-1] == "cuDevicePrimaryCtxRelease_v2"


@pytest.mark.parametrize(
    ("spec", "covered"), [("bigcache+reserves", 48 * MEBIBYTE - 4096), ("bigcache", None)]
)
def test_beside_a_job_data_outgrows_the_cache_only_under_the_contexts_peak(card, spec, covered):
    status, gpu = one(card(f"tight+{spec}"), "run")
    assert (status, gpu["plan"]["smallest"], gpu.get("memory_covered")) == (0, True, covered)


def test_ecc_counts_that_rise_are_noted_with_the_exam_and_with_its_evidence(card):
    status, gpu = one(card("correcting"), "run")
    assert (status, gpu["ecc_rise"]) == (0, {"corrected": 3, "uncorrected": 0})
    assert "ecc_rise" not in one(card("eccerrors"), "run")[1]
    host = card("correcting+wrong")
    assert "ECC errors during the exam: 3 corrected, 0 not" in host.cli().stdout
    assert stored_evidence(host)["ecc_rise"] == {"corrected": 3, "uncorrected": 0}
