"""Whether a sound GPU keeps collectd quiet: cycles back to back, idle and beside a job in turn.

Usage: quiet.py [CYCLES]; the build is in $GPU_SELFTEST_BUILD.
"""

import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "integration"))
from cycles import job
from harness import BUILD, Collectd, RealMachine

SPELLS = 4


def main() -> None:
    cycles = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    with tempfile.TemporaryDirectory() as directory:
        machine = RealMachine(directory, interval="100ms", settle="0s")
        uuid = machine.uuid() or sys.exit("this benchmark needs a GPU")
        with Collectd(machine) as collectd:
            for spell in range(SPELLS):
                with job(BUILD, Path(directory, "job.log")) if spell % 2 else nullcontext():
                    values = collectd.wait_for_cycles(uuid, "sm_int", cycles // SPELLS)
                print(f"{values['invocations-sm_int']:4.0f} cycles, busy {values['bool-busy']:.0f}")
            healths = {read.get(uuid, {}).get("health-overall") for read in collectd.reads()}
            print(f"healths published: {sorted(healths - {None})}")
            print(f"notifications: {collectd.notifications()}")


if __name__ == "__main__":
    main()
