"""The debs on minimal Debian systems, installed by apt as the manual says."""

import json
import os
import secrets
import shutil
from pathlib import Path

import pytest

from debian_system import DebianSystem
from harness import PATIENCE
from packages import COMMAND, HOST_CPU, PLUGIN, SETTINGS, SNIPPET, SOURCE, STATE, built, released

ROOTS = os.environ.get("GPU_SELFTEST_DEBIAN_ROOTS", "").split(":")
ARCHIVES = {Path(root).stem: root for root in ROOTS if root}
EXAMPLES = f"/usr/share/doc/{PLUGIN}/examples"


@pytest.fixture
def system(tmp_path, suite):
    if suite not in ARCHIVES:
        pytest.skip(f"needs a minimal Debian {suite}, which ./dev package makes if run by root")
    yield DebianSystem(tmp_path / "root", ARCHIVES[suite])
    shutil.rmtree(tmp_path / "root")


def debs(*names):
    return [built(f"{name}_*_{HOST_CPU}.deb") for name in names]


def plugin_finds_a_wrong_card(system):
    """With collectd.conf and the settings as they were installed."""
    script = f"""
        collectd -f &
        timeout {PATIENCE} sh -c '
            until gpu-selftest status 2>&1 | grep -q latched; do sleep 1; done'
        kill $! && wait $!
        gpu-selftest status"""
    return "wrong" in system.on_gpus("wrong", script, status=2, host=secrets.randbits(31))


@pytest.mark.parametrize("suite", ["bullseye", "bookworm", "trixie"])
def test_the_command_installs_alone_and_the_plugin_works_without_recommended_packages(system):
    assert system.install(*debs(COMMAND)) == {COMMAND}
    system.shell("gpu-selftest check-config")
    system.on_gpus("ok", "gpu-selftest run --light", host=secrets.randbits(31))
    # With no scontrol to drain the node, the epilog fails so that Slurm does.
    epilog = "SLURMD_NODENAME=node SLURM_JOB_GPUS=0 /usr/share/gpu-selftest/slurm/epilog.sh 2>&1"
    logged = system.on_gpus("wrong", epilog, status=1, host=secrets.randbits(31))
    assert logged.startswith("gpu-selftest: draining node: GPU 0, GPU-")
    system.shell(f"rm -r /{STATE}/*")

    added = system.install(*debs(PLUGIN))
    print(f"the plugin brought {len(added)} packages: {sorted(added)}")
    assert "collectd-core" in added
    assert len(added) < 25
    assert plugin_finds_a_wrong_card(system)
    for example in ("write_prometheus", "network-host"):
        system.shell(f"cp {EXAMPLES}/collectd/{example}.conf /etc/collectd/collectd.conf.d/")
    system.shell("collectd -t")

    system.shell(f"apt-get -qq remove {COMMAND} && collectd -t")


@pytest.mark.parametrize("suite", ["bookworm"])
def test_debians_own_collectd_conf_is_used_where_that_is_installed_too(system):
    system.install(*debs(COMMAND, PLUGIN), also="collectd")
    assert "/etc/" not in system.shell("dpkg --verify collectd")
    # It wants the host's name to resolve.
    system.shell('echo "127.0.0.1 $(hostname)" >>/etc/hosts')
    assert plugin_finds_a_wrong_card(system)


@pytest.mark.parametrize("suite", ["bookworm"])
@pytest.mark.parametrize("names", [(COMMAND, PLUGIN), (COMMAND,)])
def test_upgrading_from_the_last_release_keeps_settings_and_state(system, names):
    system.install(released(f"{PLUGIN}_*.deb"))
    system.shell(f"sed -i 's/^interval:.*/interval: 7m/' /{SETTINGS}; echo '# mine' >>/{SNIPPET}")
    edited = {name: (system.root / name).read_text() for name in (SETTINGS, SNIPPET)}
    shutil.copytree(SOURCE / "tests/release/0.1.0/latched", system.root / STATE, dirs_exist_ok=True)

    def latch():
        (gpu,) = json.loads(system.shell("gpu-selftest status --format json", status=2))["gpus"]
        return gpu["uuid"], gpu["reason"]

    before = latch(), system.shell("gpu-selftest --version")
    system.install(*debs(*names), also="-o Dpkg::Options::=--force-confold")
    assert (PLUGIN in system.packages()) == (PLUGIN in names)
    assert system.shell("gpu-selftest --version") != before[1]
    assert latch() == before[0]
    assert {name: (system.root / name).read_text() for name in edited} == edited
    assert "interval: 7m" in system.shell("gpu-selftest check-config")

    if PLUGIN in names:
        system.shell(f"apt-get -qq purge {PLUGIN}")
        assert latch() == before[0]
        assert "interval: 7m" in system.shell("gpu-selftest check-config")
