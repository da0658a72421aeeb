"""`report`: the text for a vendor's ticket."""

import re
import shlex
import socket

import pytest


def report(host, card, tmp_path):
    done = host.cli("report", card, "--output", tmp_path / "ticket.txt")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    return (tmp_path / "ticket.txt").read_text()


def rows(text):
    return dict(re.findall(r"^  (\S.*?)  +(\S.*)$", text, re.MULTILINE))


@pytest.mark.parametrize("fate", ["ok,ok", "ok,lost", "ok", "nodriver"])
def test_it_has_all_that_a_vendor_asks_for_whatever_became_of_the_card(machine, tmp_path, fate):
    host = machine("ok,ok")
    host.write("dev/kmsg", "4,1,1,-;NVRM: Xid (PCI:0000:02:00): 48, double bit error\n")
    gpu = host.json("run")[1][1]
    host.examine("ok,wrong+remappending")
    if fate != "ok,ok":
        host.examine(fate)
    text = report(host, gpu["uuid"], tmp_path)
    expected = {
        "Host": socket.gethostname(),
        "Model": gpu["name"],
        "Serial number": gpu["serial"],
        "PCI address": gpu["pci"],
        "Driver": gpu["driver"],
        "VBIOS": gpu["vbios"],
        "Remapping pending": "yes",
        "Uncorrected ECC errors": "0",
    }
    found = rows(text)
    assert {label: found[label] for label in expected} == expected
    assert "not known" not in (found["Board part number"], found["Module id"])
    assert "Xid 48: double bit error" in text and "sm_int wrong on SM 2" in text
    assert host.uuid(0) not in text


def test_its_replay_command_finds_the_same_wrong_result_after_a_clear(machine, tmp_path):
    host = machine("wrong")
    (first,) = host.json("run")[1][0]["probes"]
    host.cli("clear", "0")
    command = re.search("replay: gpu-selftest (.*)", report(host, "0", tmp_path))[1]
    (again,) = host.json(*shlex.split(command))[1][0]["probes"]
    assert (again["expected"], again["got"]) == (first["expected"], first["got"])


def test_a_card_that_was_forgotten_is_found_by_its_serial_number(machine, tmp_path):
    host = machine("ok,wrong")
    serial = host.json("run")[1][1]["serial"]
    host.examine("ok")
    host.cli("clear", host.uuid(1), "--reason", "RMA 1234")
    text = report(host, serial, tmp_path)
    assert "RMA 1234" in text and "sm_int wrong on SM 2" in text


def test_a_mistake_is_named_and_leaves_an_earlier_report_alone(machine, tmp_path):
    host = machine("ok,ok")
    host.cli()
    text = report(host, "0", tmp_path)
    for card, output, cause in [
        ("7", tmp_path / "ticket.txt", "7"),
        ("0", tmp_path / "missing/ticket.txt", "No such file"),
        ("0", "/dev/full", "No space"),
    ]:
        done = host.cli("report", card, "--output", output)
        assert done.returncode == 3 and cause in done.stderr
    assert (tmp_path / "ticket.txt").read_text() == text
