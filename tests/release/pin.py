"""Pins a release: what its build offers, and state directories that it wrote.

GPU_SELFTEST_BUILD=its/build PYTHONPATH=tests/integration tests/release/pin.py tests/release/VERSION
"""

import json
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import Collectd, Machine

HOST_NUMBER = 1


def field_paths(value, path=""):
    """Every field of a JSON document with its type, as "gpus[].uuid: str"."""
    if isinstance(value, dict):
        return {p for key, each in value.items() for p in field_paths(each, f"{path}.{key}")}
    if isinstance(value, list):
        return {p for each in value for p in field_paths(each, f"{path}[]")} | {f"{path}: list"}
    kind = "number" if type(value) in (int, float) else type(value).__name__
    return {f"{path}: {kind}"}


def flags(host):
    listing = host.cli("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    for command in (line.split()[0] for line in listing.splitlines()):
        for flag in re.findall(r"^  (--[a-z-]+)", host.cli(command, "--help").stdout, re.MULTILINE):
            yield f"{command} {flag}"


def keys(host):
    override = {"match": 0, "enabled": True, "narrow_link_ok": True, "timeout": "1m"}
    host.configure(gpus=[override])
    return re.findall(r"^( *-? ?\w+):", host.cli("check-config").stdout, re.MULTILINE)


def exit_statuses(directory):
    for word in ("ok", "slow", "wrong", "crash", "exclusive", "nodriver"):
        host = Machine(directory / word, word, probes=["mem_read", "sm_int"])
        for command in ("run", "status", "list", "clear 0", "pause", "resume", "nonsense"):
            yield f"{word}: {command}: {host.cli(*command.split()).returncode}"


def json_fields(host):
    host.configure(probes=["sum_atomic", "mem_read", "mem_write", "h2d", "sm_int", "sm_fp32"])
    for command in ("list", "run", "soak --duration 0.1s --gpu 1 --probe sm_int", "status"):
        words = command.split()
        document = json.loads(host.cli(*words, "--format", "json").stdout)
        yield from (f"{words[0]} {path}" for path in field_paths(document))


def metrics(directory):
    for mode in ("full", "summary"):
        probes = ["all"] if mode == "full" else ["mem_read", "sm_int"]
        host = Machine(directory / mode, "ok", probes=probes, metrics=mode, timeout="5m")
        with Collectd(host) as collectd:
            names = collectd.wait_for(host.uuid(0), {"health-overall": 0})
            yield from (f"{mode} {name}" for name in names)
            yield from (f"host {name}" for name in collectd.values("host"))


def interface(directory):
    """What the build offers, by kind."""
    host = Machine(directory / "host", "ok,wrong")
    kinds = {
        "flags": flags(host),
        "keys": keys(host),
        "exit statuses": exit_statuses(directory),
        "json fields": json_fields(host),
        "metrics": metrics(directory),
    }
    return {kind: sorted(set(names)) for kind, names in kinds.items()}


def machine_for_state(directory, spec, **settings):
    host = Machine(directory, spec, **settings)
    host.number = HOST_NUMBER
    host.environment["GPU_SIM_HOST"] = str(HOST_NUMBER)
    return host


def write_states(scratch, target):
    scenes = {
        "latched": [("wrong", "run --probe dot,sm_int,sm_fp32,sm_special --seed 7")],
        "baselines": [("ok", "run")] * 6,
        "lost": [("ok,ok", "run --probe sm_int"), ("ok", "run --probe sm_int")],
        "paused": [("ok", "run --probe sm_int"), ("ok", "pause")],
    }
    for name, steps in scenes.items():
        host = machine_for_state(scratch / name, "none", stale_after="3650d")
        for spec, command in steps:
            host.set_spec(spec)
            host.cli(*command.split())
        shutil.copytree(host.state_dir, target / name, ignore=shutil.ignore_patterns("*.lock"))
        (target / f"{name}.status.json").write_text(host.cli("status", "--format", "json").stdout)


if __name__ == "__main__":
    release = Path(sys.argv[1])
    release.mkdir()
    with tempfile.TemporaryDirectory() as scratch_name:
        write_states(Path(scratch_name), release)
        offered = interface(Path(scratch_name))
    (release / "interface.json").write_text(json.dumps(offered, indent=1) + "\n")
