"""The verified bf16 rate and a soak's power, beside cuBLAS's in the same run.

Usage: heat.py BUILD [SECONDS]
"""

import ctypes
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cycles import Memory, job, run_cycle

PRODUCT_OPERATIONS = 2 * 8192**3
# A card at its power limit slows down within tens of milliseconds.
FIRST_PRODUCTS = 10


def mean_watts(card: Memory, seconds: float, going: Callable[[], bool]) -> float:
    """From the card's energy counter, over that long or until the work ends."""

    def joules() -> float:
        millijoules = ctypes.c_uint64()
        card.nvml.nvmlDeviceGetTotalEnergyConsumption(card.handle, ctypes.byref(millijoules))
        return millijoules.value / 1000

    start, before = time.monotonic(), joules()
    while time.monotonic() < start + seconds and going():
        time.sleep(0.05)
    return (joules() - before) / (time.monotonic() - start)


def main() -> None:
    build = Path(sys.argv[1]).resolve()
    seconds = float(sys.argv[2]) if len(sys.argv) > 2 else 20
    card = Memory()
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        cycles = [run_cycle(build, scratch) for _ in range(5)]
        ours = statistics.median(each.probe("sm_wgmma")["operations_per_second"] for each in cycles)
        with job(build, scratch / "job.log"):
            peer_watts = mean_watts(card, seconds / 2, lambda: True)
        lines = (scratch / "job.log").read_text().splitlines()[:-1]
        rates = [PRODUCT_OPERATIONS / (float(line.split()[1]) / 1e3) for line in lines]
        theirs = max(rates[:FIRST_PRODUCTS])
        command = [f"{build}/gpu-selftest", "soak", "--gpu=0", f"--duration={seconds + 2}s"]
        command += ["--format=json", f"--state-dir={scratch}/none"]
        with (
            (scratch / "soak.json").open("w") as output,
            subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL) as soak,
        ):
            time.sleep(2)
            our_watts = mean_watts(card, seconds, lambda: soak.poll() is None)
        gpu = json.loads((scratch / "soak.json").read_text())["gpus"][0]
    print(f"{gpu['name']}: the soak's verdict is {gpu['health']} {gpu.get('reason', '')}")
    print(f"  bf16 in sm_wgmma {ours / 1e12:6.0f} TFLOP/s, {ours / theirs:.3f} times cuBLAS")
    print(
        f"  cuBLAS at best   {theirs / 1e12:6.0f}, sustained {statistics.median(rates) / 1e12:.0f}"
    )
    print(f"  soak {our_watts:.0f} W, cuBLAS {peer_watts:.0f} W: {our_watts / peer_watts:.1%}")


if __name__ == "__main__":
    main()
