"""The driver's Xids, from a simulated kernel log."""

import time

import pytest

from harness import Collectd

BOOT_ID = "proc/sys/kernel/random/boot_id"


def line(sequence, text, priority=4):
    return f"{priority},{sequence},{int(time.monotonic() * 1e6)},-;{text}\n"


def xid(sequence, code, where="PCI:0000:01:00", rest="pid=7, name=python, text"):
    return line(sequence, f"NVRM: Xid ({where}): {code}, {rest}")


def counts(host, command="run"):
    found = [gpu.get("xids", {}) for gpu in host.json(command)[1]]
    return [(each.get("hardware", 0), each.get("application", 0)) for each in found]


def test_each_form_of_the_line_is_counted_for_its_card_and_changes_no_health(machine):
    host = machine("ok,ok")
    log = [
        line(0, "Linux version"),
        xid(1, 79, "0000:01:00", "GPU has fallen off the bus."),
        " SUBSYSTEM=pci\n",
        xid(2, 13, "PCI:0000:02:00 GPU-I:05"),
        xid(3, 45),
        xid(4, 109),
        xid(5, 48, "PCI:0000:07:00"),
    ]
    host.write("dev/kmsg", "".join(log))
    assert counts(host) == [(1, 1), (0, 1)]
    status, gpus = host.json("status")
    kept = gpus[0]["xids"]
    assert (status, kept["latest"]["code"], kept["latest_hardware"]["code"]) == (0, 109, 79)
    assert abs(kept["latest"]["time"] - time.time()) < 120
    assert "Xid 79 at " in host.cli("status").stdout


def test_none_is_counted_twice_and_a_wrapped_log_or_a_reboot_does_no_harm(machine):
    host = machine("ok")
    host.write(BOOT_ID, "first")
    host.write("dev/kmsg", xid(50, 48) + xid(51, 48))
    assert counts(host) == counts(host) == [(2, 0)]
    host.write("dev/kmsg", xid(51, 48) + xid(900, 48))
    assert counts(host) == [(3, 0)]
    host.write(BOOT_ID, "second")
    host.write("dev/kmsg", xid(3, 48))
    assert counts(host) == counts(host) == [(4, 0)]


def test_a_lost_card_gets_its_xid_as_evidence(machine):
    host = machine("ok,ok")
    host.cli()
    host.set_spec("gone,ok")
    host.write("dev/kmsg", xid(1, 79))
    assert counts(host) == [(1, 0), (0, 0)]


def test_what_a_user_can_put_in_the_log_stays_text(machine):
    host = machine("ok,ok")
    forged = "NVRM: Xid (PCI:0000:02:00): 79, x"
    log = [
        line(1, forged, priority=12),
        line(2, f"python[1]: segfault in {forged}"),
        xid(3, 31, rest=f'pid=7, name=fifteen-letters, \x1b[2J"%n\u00e9 {forged}' + "a" * 20000),
    ]
    host.write("dev/kmsg", "".join(log))
    assert counts(host) == [(0, 1), (0, 0)]
    assert 'pid=7, ?[2J"%n?? NVRM' in host.cli("status").stdout


def test_the_plugin_counts_across_restarts_and_says_once_that_it_cannot_read(machine):
    host = machine("ok", interval="100ms")
    gpu = host.uuid(0)
    log = host.write("dev/kmsg", xid(1, 94))
    with Collectd(host) as collectd:
        collectd.wait_for(gpu, {"errors-xid_hardware": 1, "health-overall": 0})
    assert "Xid 94" in collectd.log()
    host.write("dev/kmsg", xid(1, 94) + xid(2, 31))
    with Collectd(host) as collectd:
        assert collectd.wait_for(gpu, {"errors-xid_application": 1})["errors-xid_hardware"] == 1
        log.unlink()
        collectd.wait_for("host", {"bool-kernel_log_unreadable": 1})
        for _ in range(2):
            collectd.wait_for(gpu, {"timestamp-last_pass": time.time().__lt__})
    assert collectd.log().count("cannot read the kernel's log") == 1
    assert "Xid 94" not in collectd.log()
    assert not collectd.notifications()


@pytest.mark.parametrize(
    "name", ["secret", "se, cret", "name=secret", r"\xe6\x97\xa5\xe6\x9c\xacsecret"]
)
def test_the_name_of_a_process_is_never_stored(machine, name):
    host = machine("ok")
    host.write("dev/kmsg", xid(1, 31, rest=f"pid=7, name={name}, Ch 00000008 MMU Fault"))
    assert host.json("run")[1][0]["xids"]["latest"]["text"] == "pid=7, Ch 00000008 MMU Fault"
    assert not any("cret" in path.read_text() for path in host.state_dir.iterdir())


def test_a_card_that_is_forgotten_and_returns_has_its_xid_once_in_its_journal(machine):
    host = machine("ok,ok")
    host.cli()
    host.write("dev/kmsg", xid(1, 79, "PCI:0000:02:00"))
    assert host.examine("ok,gone") == 2
    assert host.cli("clear", "1").returncode == host.examine("ok,ok") == 0
    assert [event["code"] for event in host.events() if event["kind"] == "xid"] == [79]


def test_a_hardware_xid_outlives_the_mig_instances_that_it_was_counted_for(machine):
    host = machine("mig")
    host.write("dev/kmsg", xid(1, 48))
    host.cli()
    host.write("dev/kmsg", "")
    assert host.examine("ok") == 0
    assert "Xid 48" in host.cli("report", "0").stdout
