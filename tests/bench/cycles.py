"""What a whole cycle costs on a real GPU: idle, and beside a job that saturates the card."""

import argparse
import ctypes
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

MEBIBYTE = 2**20
WATCHED_CYCLES = 3
SECONDS_FOR_A_CYCLE = 1.2  # beside a job, at most
# A cycle sets the clock of a power-limited job swinging, with an echo a second later. That belongs
# to its cost, and must be over before the job's usual speed is taken for the next cycle.
COUNTED_SECONDS = 2  # from a cycle's start
USUAL_SECONDS = 1  # before its start
CONTROL = "no cycle (should be 0)"

Kinds = dict[str, tuple[Path, list[str]]]  # of cycles: a build, and options for its command


@dataclass
class Cycle:
    start: float
    end: float
    user_seconds: float
    host_bytes: int
    device_bytes: int
    gpu: dict[str, Any]

    def probe(self, name: str) -> dict[str, Any]:
        found: dict[str, Any] = next(each for each in self.gpu["probes"] if each["name"] == name)
        return found


class Memory:
    """The device memory in use on the first GPU."""

    def __init__(self) -> None:
        self.nvml = ctypes.CDLL("libnvidia-ml.so.1")
        self.handle = ctypes.c_void_p()
        if self.nvml.nvmlInit_v2() or self.nvml.nvmlDeviceGetHandleByIndex_v2(
            0, ctypes.byref(self.handle)
        ):
            sys.exit("this benchmark needs a GPU")

    def _read(self) -> list[int]:
        total_free_used = (ctypes.c_uint64 * 3)()
        self.nvml.nvmlDeviceGetMemoryInfo(self.handle, total_free_used)
        return list(total_free_used)

    def total(self) -> int:
        return self._read()[0]

    def used(self) -> int:
        return self._read()[2]


def run_cycle(build: Path, scratch: Path, *options: str, memory: Memory | None = None) -> Cycle:
    """Runs the command once; with `memory`, samples the device's use every millisecond."""
    before = peak = memory.used() if memory else 0
    report = scratch / "report.json"
    command = [f"{build}/gpu-selftest", "--gpu=0", "--format=json", f"--state-dir={scratch}/none"]
    command += options
    start = time.monotonic()
    with report.open("w") as output, subprocess.Popen(command, stdout=output) as process:
        while (ended := os.wait4(process.pid, os.WNOHANG if memory else 0))[0] == 0:
            peak = max(peak, memory.used() if memory else 0)
            time.sleep(0.001)
    usage = ended[2]
    gpu = json.loads(report.read_text())["gpus"][0]
    if gpu["health"] != "ok":
        print(f"a cycle was {gpu['health']}: {gpu['reason']}")
    return Cycle(start, time.monotonic(), usage.ru_utime, usage.ru_maxrss << 10, peak - before, gpu)


@contextmanager
def job(build: Path, log: Path) -> Iterator[None]:
    with log.open("w") as output, subprocess.Popen(build / "bench/job", stdout=output) as process:
        try:
            while log.stat().st_size < 50000:  # until it is warm
                if process.poll() is not None:
                    sys.exit("the job ended")
                time.sleep(0.1)
            yield
        finally:
            process.kill()


def take_turns(
    kinds: Kinds, scratch: Path, rounds: int
) -> tuple[dict[str, list[Cycle]], dict[str, list[float]]]:
    """The cycles of each kind, in shuffled order, and when each turn started, the control's too."""
    cycles: dict[str, list[Cycle]] = {name: [] for name in kinds}
    starts: dict[str, list[float]] = {name: [] for name in [*kinds, CONTROL]}
    for _ in range(rounds):
        for name in random.sample(list(starts), len(starts)):
            # Turns at a fixed period would keep in step with the card's control of its power.
            time.sleep(USUAL_SECONDS + random.random())
            starts[name].append(time.monotonic())
            if name in kinds:
                build, options = kinds[name]
                cycles[name].append(run_cycle(build, scratch, *options))
            time_left = starts[name][-1] + COUNTED_SECONDS - time.monotonic()
            if time_left < 0:
                sys.exit("a cycle outlasted the time that is counted for it")
            time.sleep(time_left)
    return cycles, starts


def delays(log: Path, starts: list[float]) -> list[float]:
    """For each turn, the milliseconds by which the job's products overran their usual time.

    A power-limited job's own speed wanders, so one figure means little; their mean is the cost.
    """
    products = [tuple(map(float, line.split())) for line in log.read_text().splitlines()[:-1]]
    found = []
    for start in starts:
        usual = statistics.mean(ms for at, ms in products if -USUAL_SECONDS <= at - start < 0)
        found.append(sum(ms - usual for at, ms in products if 0 <= at - start < COUNTED_SECONDS))
    return found


def show(name: str, values: list[float], unit: str) -> None:
    median = statistics.median(values)
    print(f"  {name:26} median {median:8.2f}, {min(values):8.2f} to {max(values):8.2f} {unit}")


def show_cycles(title: str, cycles: list[Cycle], sampled: list[Cycle]) -> None:
    print(f"{cycles[0].gpu['name']}, {len(cycles)} {title}")
    show("spawn to exit", [cycle.end - cycle.start for cycle in cycles], "s")
    show("user CPU", [cycle.user_seconds for cycle in cycles], "s")
    show("host memory", [cycle.host_bytes / MEBIBYTE for cycle in cycles], "MiB")
    show("device memory", [cycle.device_bytes / MEBIBYTE for cycle in sampled], "MiB")
    for name in ("mem_read", "mem_write", "mem_copy", "l2_read", "h2d", "d2h"):
        if "bytes_per_second" in cycles[0].probe(name):
            show(name, [cycle.probe(name)["bytes_per_second"] / 1e9 for cycle in cycles], "GB/s")
    for name in ("sm_fp32", "sm_fp64", "sm_tensor"):
        rates = [cycle.probe(name)["operations_per_second"] / 1e12 for cycle in cycles]
        show(name, rates, "TFLOP/s")
    show("SM coverage", [cycle.gpu["sm_coverage"] for cycle in cycles], "%")


def show_cost(name: str, costs: list[float]) -> None:
    error = statistics.stdev(costs) / len(costs) ** 0.5
    print(f"  {name:46} mean {statistics.mean(costs):6.1f}, standard error {error:.1f} ms")


def show_gaps(build: Path, scratch: Path, kinds: Kinds) -> None:
    """What a job that only watches the clock sees. It draws no power, so the clock stays high."""
    seconds = SECONDS_FOR_A_CYCLE * WATCHED_CYCLES * len(kinds)
    command = [f"{build}/bench/gaps", str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as watcher:
        assert watcher.stdout
        if not watcher.stdout.readline():
            sys.exit("the job ended")
        cycles = {
            name: [run_cycle(its_build, scratch, *options) for _ in range(WATCHED_CYCLES)]
            for name, (its_build, options) in kinds.items()
        }
        if watcher.poll() is not None:
            sys.exit("the cycles outlasted the job that was to watch them")
        gaps = [tuple(map(float, line.split())) for line in watcher.stdout]
    print("How often a cycle takes the card from a job that only watches the clock")
    for name, its_cycles in cycles.items():
        seen = [[ms for at, ms in gaps if each.start <= at <= each.end] for each in its_cycles]
        times = statistics.median(len(each) for each in seen)
        milliseconds = statistics.median(sum(each) for each in seen)
        print(f"  {name:46} {times:3} times, for {milliseconds:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("cycles", type=int, nargs="?", default=20)
    parser.add_argument("--against", type=Path, help="another build, whose cycles take turns")
    given = parser.parse_args()
    build = given.build.resolve()
    kinds: Kinds = {
        "default": (build, []),
        "smallest size": (build, ["--light", "--buffer=4MiB"]),
    }
    if given.against:
        kinds["the other build"] = (given.against.resolve(), [])
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        idle = [run_cycle(build, scratch) for _ in range(given.cycles)]
        memory = Memory()
        sampled = [run_cycle(build, scratch, memory=memory) for _ in range(3)]
        show_cycles("idle cycles", idle, sampled)
        with job(build, scratch / "job.log"):
            busy, starts = take_turns(kinds, scratch, given.cycles)
            sampled = [run_cycle(build, scratch, memory=memory) for _ in range(3)]
        show_cycles("cycles beside a job", busy["default"], sampled)
        print("The time that the job loses to a cycle")
        for name, its_starts in starts.items():
            show_cost(name, delays(scratch / "job.log", its_starts))
        but_sm: Kinds = {"without the group sm": (build, ["--probe=reductions,bandwidth"])}
        show_gaps(build, scratch, kinds | but_sm)


if __name__ == "__main__":
    main()
