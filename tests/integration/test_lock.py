"""Two callers never test one card at once, even from containers with networks of their own."""

import subprocess

import pytest

from harness import wait_until


def skip_reasons(host):
    return [gpu.get("skip_reason") for gpu in host.json("run")[1]]


@pytest.mark.parametrize("apart", [False, True], ids=["together", "apart"])
def test_a_card_is_skipped_while_another_caller_has_it_and_only_so_long(machine, apart):
    host = machine("ok,ok", timeout="6s")
    soak = host.command("soak", "--gpu", "0", "--duration", "10m")
    if apart:
        host.contain("--net")
    trace = host.directory / "trace"
    trace.touch()
    environment = host.environment | {"GPU_SIM_TRACE": str(trace)}
    with subprocess.Popen(soak, env=environment, stdout=subprocess.DEVNULL) as holder:
        try:
            wait_until(lambda: "cuLaunchKernel" in trace.read_text(), "the soak to begin")
            assert skip_reasons(host) == ["locked", None]
        finally:
            holder.kill()
    wait_until(lambda: not host.workers(), "the soak's worker to leave")
    assert skip_reasons(host) == [None, None]
