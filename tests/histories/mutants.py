"""Shows that test_histories finds known faults: `make -C build mutants`.

Each mutant is one source file with one fix taken out, linked ahead of the product's libraries.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

# The fault, the file, the fix as a regular expression, and what takes its place.
MUTANTS = [
    (
        "a wrong result is lost during its rerun",
        "core/cycle/cycle.c",
        r"store_begin\(store, each->card\);[^}]*store_commit\(store, each->card\);",
        "",
    ),
    (
        "a neighbour's move hides a lost card",
        "core/cycle/reconcile.c",
        r"other && i < known",
        "false",
    ),
    (
        "a card passed to a virtual machine is lost",
        "core/cycle/reconcile.c",
        r"find_on_bus\(card, inventory\);",
        "",
    ),
    (
        "a step of the clock changes verdicts",
        "core/health/history.c",
        r"\*times\[i\] \+ step",
        "*times[i]",
    ),
    ("a card that asks for a reset is ok", "core/health/history.c", r"signs_take\([^;]*;", ""),
    (
        "a card that is back stays lost",
        "core/health/history.c",
        r"exam->card_answers &&",
        "false &&",
    ),
    (
        "a full disk and a restart forget a failure",
        "core/state/store.c",
        r"  mark_wrong\(store, card\);",
        "",
    ),
    (
        "a missing file forgets a lost card",
        "core/state/store.c",
        r"marker\.st_nlink &&",
        "card->history.fault == FAULT_LOST &&",
    ),
    (
        "status believes the files of a full disk",
        "cli/standing.c",
        r"if \(unsaved\.present\)",
        "if (false)",
    ),
    (
        "a stalled disk holds up the verdict",
        "core/state/disk.c",
        r"disk->patience > 0 &&",
        "false &&",
    ),
]
PATIENCE = 30


def finding(program):
    try:
        done = subprocess.run([program], capture_output=True, text=True, timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        return f"no end within {PATIENCE} s"
    found = re.search(r"history \d+, step \d+[^:]*", done.stdout + done.stderr)
    return found[0] if done.returncode and found else None


def main():
    source, _, *words = sys.argv[1:]
    compiler, libraries = words[: words.index("--")], words[words.index("--") + 1 :]
    missed = 0
    for fault, name, fix, replacement in MUTANTS:
        text, count = re.subn(fix, replacement, Path(source, "plugin", name).read_text())
        assert count == 1, f"{name} has {count} places that fit {fix}"
        with tempfile.TemporaryDirectory() as directory:
            mutant, program = Path(directory, "mutant.c"), Path(directory, "test")
            mutant.write_text(text)
            subprocess.run([*compiler, "-w", mutant, *libraries, "-o", program], check=True)
            found = finding(program)
        print(f"{fault}: {found or 'MISSED'}", flush=True)
        missed += not found
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
