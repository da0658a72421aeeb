"""What the plugin costs collectd as simulated GPUs and cycles add up.

It measures the host side alone, and says nothing about a GPU. Values go to a loopback socket
through the network plugin, as on a fleet.
"""

import argparse
import json
import socket
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "integration"))
from harness import Collectd, Machine, wait_until

READ_INTERVAL = 0.5
READS = 20
ROUNDS = 5
THREADS = 5  # collectd's default, for reading and for writing
READING_THREADS = ("reader", "gpu_publisher")
PROBE = "mem_read"  # quick to simulate, and keeps a baseline


@contextmanager
def running(gpus, *, plugin=True, last="ok", **settings):
    with tempfile.TemporaryDirectory() as directory, socket.socket(type=socket.SOCK_DGRAM) as sink:
        sink.bind(("127.0.0.1", 0))
        server = f'Server "127.0.0.1" "{sink.getsockname()[1]}"'
        extra = f"LoadPlugin network\n<Plugin network>\n{server}\n</Plugin>"
        machine = Machine(
            directory, ",".join(["ok"] * (gpus - 1) + [last]), timeout="1h", **settings
        )
        # A simulated GPU computes on the CPU, and must not starve collectd's writer.
        polite = machine.directory / "worker"
        polite.write_text(f'#!/bin/sh\nexec chrt --idle 0 "{machine.worker}" "$@"\n')
        polite.chmod(0o755)
        machine.worker = polite
        collectd = Collectd(machine, extra, interval=READ_INTERVAL, values=False, threads=THREADS)
        if not plugin:
            collectd.config.write_text(collectd.config.read_text().split("PluginDir")[0])
        with collectd:
            yield collectd


def resident_kib(collectd, field="VmRSS"):
    status = Path(f"/proc/{collectd.process.pid}/status").read_text()
    return int(status.split(f"{field}:")[1].split()[0])


def thread_seconds(collectd, name):
    """The time that the threads so named have run, and have waited for a CPU."""
    tasks = Path(f"/proc/{collectd.process.pid}/task").iterdir()
    named = [task for task in tasks if (task / "comm").read_text().startswith(name)]
    ran, waited, _ = zip(*((task / "schedstat").read_text().split() for task in named), strict=True)
    return sum(map(int, ran)) / 1e9, sum(map(int, waited)) / 1e9


def cycles_done(collectd, gpus):
    """The fewest runs of PROBE that any GPU has stored."""
    files = list(collectd.machine.state_dir.glob("*.json"))
    probes = [json.loads(file.read_text())["history"].get("probes", {}) for file in files]
    runs = [each.get(PROBE, {}).get("runs", 0) for each in probes]
    return min(runs) if len(runs) == gpus else 0


def await_cycles(collectd, gpus, count):
    def done():
        time.sleep(0.5)
        return cycles_done(collectd, gpus) >= count

    wait_until(done, f"{count} cycles", patience=3600)


def bare_kib():
    with running(0, plugin=False) as collectd:
        time.sleep(4 * READ_INTERVAL)
        return resident_kib(collectd)


def measure_size(gpus, metrics):
    """A read here is one interval's, of the host and all its cards."""
    bare = bare_kib()
    with running(gpus, interval="7d", metrics=metrics) as collectd:
        await_cycles(collectd, gpus, 1)
        cycle, _ = thread_seconds(collectd, "gpu_selftest")
        time.sleep(4 * READ_INTERVAL)
        before = thread_seconds(collectd, READING_THREADS)
        time.sleep(READS * READ_INTERVAL)
        after = thread_seconds(collectd, READING_THREADS)
        ran, waited = (
            1e3 * (end - start) / READS for start, end in zip(before, after, strict=True)
        )
        added = (resident_kib(collectd) - bare) / 1024
    return added, ran, ran + waited, 1e3 * cycle


def compare_sizes(cases):
    """The cases take turns, so that a shared machine's changing speed falls on all alike."""
    rounds = [[measure_size(*case) for case in cases] for _ in range(ROUNDS)]
    print(f"All probes, medians of {ROUNDS}; memory is that over collectd without the plugin")
    print(" GPUs  metrics  added MiB  read CPU ms  with waiting ms  cycle CPU ms")
    for place, (gpus, metrics) in enumerate(cases):
        columns = zip(*(figures[place] for figures in rounds), strict=True)
        added, ran, elapsed, cycle = map(statistics.median, columns)
        print(f"{gpus:5} {metrics:>8} {added:10.2f} {ran:12.2f} {elapsed:15.2f} {cycle:13.1f}")


def measure_peak(gpus):
    bare = bare_kib()
    with running(gpus, interval="1s") as collectd:
        await_cycles(collectd, gpus, 3)
        added = (resident_kib(collectd, "VmHWM") - bare) / 1024
    print(f"At most, during cycles of {gpus} GPUs: {added:.2f} MiB added")


def measure_drift(gpus, cycles):
    print(f"\n{gpus} GPUs, {PROBE} only; sampled while paused, so that no worker's pipes are open")
    print("cycles  resident KiB  descriptors")
    with running(gpus, interval="100ms", probes=[PROBE]) as collectd:
        for step in range(1, 6):
            await_cycles(collectd, gpus, cycles * step // 5)
            collectd.machine.cli("pause").check_returncode()
            folder = Path(f"/proc/{collectd.process.pid}/fd")
            descriptors = min(len(list(folder.iterdir())) for _ in range(1000))
            print(f"{cycles_done(collectd, gpus):6} {resident_kib(collectd):13} {descriptors:12}")
            collectd.machine.cli("resume").check_returncode()
        print(f"notifications: {len(collectd.notifications())}")


def measure_shutdown():
    print("\nFrom SIGTERM to collectd's exit, with one worker that is")
    for word in ("hang", "stuck"):
        with running(2, probes=[PROBE], last=word) as collectd:
            collectd.wait(lambda: cycles_done(collectd, 1))
            time.sleep(1)
            start = time.monotonic()
            collectd.stop()
            left = len(collectd.machine.workers())
            print(f"{word:>6}: {time.monotonic() - start:.2f} s, {left} workers left")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpus", type=int, nargs="*", default=[16, 160], help="host sizes to try")
    parser.add_argument("--cycles", type=int, default=1000, help="of the long run; 0 for none")
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)

    sizes = [(gpus, "full") for gpus in arguments.gpus]
    compare_sizes([(16, "summary"), *sizes])
    measure_peak(16)
    measure_shutdown()
    if arguments.cycles:
        measure_drift(16, arguments.cycles)


if __name__ == "__main__":
    main()
