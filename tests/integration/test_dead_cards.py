"""A card that is dead or missing must page, whatever the driver calls it."""

import pytest

from harness import Collectd

HEALTH = "health-overall"


def healths(gpus):
    return [gpu["health"] for gpu in gpus]


@pytest.mark.parametrize(
    "word", ["refuses", "reset", "reset+busy", "reset+exclusive", "resetrequired"]
)
def test_a_card_that_needs_a_reset_fails_until_it_has_had_one(machine, word):
    host = machine(f"ok,{word}")
    status, gpus = host.json()
    assert (status, healths(gpus)) == (2, ["ok", "failed"])
    assert "needs a reset" in gpus[1]["reason"]
    assert host.cli("status").returncode == 2
    host.set_spec("ok,ok")
    assert host.cli().returncode == 0


def test_a_context_refused_beside_a_job_is_a_skip(machine):
    status, (gpu,) = machine("refuses+busy").json()
    assert (status, gpu["health"]) == (3, "unknown")
    assert gpu["reason"].startswith("skipped")


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("ok,unknown", ["ok", "failed"]),
        ("unknown", ["failed"]),
        ("unknown,unknown", ["unknown"] * 2),
    ],
)
def test_unknown_error_is_a_lost_card_if_it_lasts_and_is_not_said_of_all(machine, spec, expected):
    host = machine(spec.replace("unknown", "ok"))
    assert host.cli().returncode == 0
    host.set_spec(spec)
    assert host.cli().returncode == 3
    for _ in range(3):
        assert healths(host.json()[1]) == expected


def test_a_card_whose_address_a_known_neighbour_takes_is_lost(machine):
    host = machine("ok,ok,ok")
    assert host.cli().returncode == 0
    host.set_spec("ok,gone,moved")
    for _ in range(2):
        status, gpus = host.json()
        assert status == 2
        assert [gpu["uuid"] for gpu in gpus if gpu["conditions"] == ["lost"]] == [host.uuid(1)]


@pytest.mark.parametrize(
    ("driver", "status", "cause"),
    [("nvidia", 2, "could not start it"), (None, 1, "no driver has taken it"), ("vfio-pci", 0, "")],
)
def test_a_gpu_that_only_the_bus_shows_counts_against_a_new_host(machine, driver, status, cause):
    host = machine("ok,gone")
    host.put_on_bus(0)
    host.put_on_bus(1, driver)
    done = host.cli()
    assert (done.returncode, host.cli("status").returncode) == (status, status)
    assert cause in done.stderr
    host.configure(probes=["sm_int"], gpus=[{"match": "02:00.0", "enabled": False}])
    assert (host.cli().returncode, host.cli("status").returncode) == (0, 0)


@pytest.mark.parametrize(
    ("spec", "status"),
    [("ok,ok", 2), ("ok,mig", 2), ("none", 2), ("ok,mig,unsplit", 0), ("nodriver", 3)],
)
def test_expect_gpus_counts_whole_cards(machine, spec, status):
    assert machine(spec, expect_gpus=3).cli().returncode == status


def test_a_host_that_is_a_card_short_pages_until_the_card_is_there(machine):
    host = machine("ok", expect_gpus=2)
    with Collectd(host) as collectd:
        collectd.wait_for("host", {"bool-lost": 1})
        assert host.cli("status").returncode == 2
        host.set_spec("ok,ok")
        page, over = collectd.wait_for_notifications(2, "host")
        collectd.wait(lambda: host.cli("status").returncode == 0)
    assert (page.severity, over.severity) == ("FAILURE", "OKAY")
    assert "the host has 1, and expect_gpus is 2" in page.message


def test_a_card_that_is_lost_before_it_is_named_fails_status_too(machine):
    host = machine("ok,ok")
    host.environment["GPU_SIM_FAIL"] = "nvmlDeviceGetHandleByIndex_v2:2:15"
    with Collectd(host) as collectd:
        collectd.wait_for("host", {"bool-lost": 1})
        done = host.cli("status")
    assert done.returncode == 2
    assert "The host is failed" in done.stdout


@pytest.mark.parametrize("known", [True, False])
def test_a_driver_that_never_starts_pages(machine, known):
    host = machine("ok")
    if known:
        assert host.cli().returncode == 0
    host.configure(probes=["sm_int"], timeout="200ms")
    host.environment["GPU_SIM_FAIL"] = "nvmlInit_v2:1:hang"
    done = host.cli()
    assert (done.returncode, host.cli("status").returncode) == (2, 2)
    assert "persistence mode" in done.stderr
