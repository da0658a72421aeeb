"""What the other tests rely on in the simulated driver."""

import subprocess

from harness import PATIENCE, wait_until


def test_a_worker_keeps_its_spec_in_both_libraries(machine):
    host = machine("ecc")
    trace = host.directory / "trace"
    trace.touch()
    # The card's worker reads this sensor before it loads CUDA; the inventory does not read it.
    call = "nvmlDeviceGetTotalEccErrors"
    delay = {"GPU_SIM_TRACE": str(trace), "GPU_SIM_FAIL": f"{call}:1:sleep1000"}
    with subprocess.Popen(host.command(), env=host.environment | delay) as command:
        wait_until(lambda: call in trace.read_text())
        host.set_spec("ok")
        assert command.wait(PATIENCE) == 2
