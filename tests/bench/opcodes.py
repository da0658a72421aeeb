"""The share of a training step's instructions whose opcode a light exam executes.

Nsight Compute counts both. A model's profile is kept in --profiles and used again from there.
"""

import argparse
import csv
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

METRIC = "sass__inst_executed_per_opcode_with_modifier_all"
MODELS = ("llama", "fp8", "convolution")

# By the opcode without its modifiers. The rest is control, barriers and the uniform datapath.
CLASSES = {
    "matrix": r"[BDHIQ]G?MMA",
    "conversion": r"[FI]2[FI]P?|FRND",
    "copy": r"(LD|ST)(G|S|L|SM|GSTS|AS)?|MOVM|ATOM[GS]?|RED(G|AS)?|UBLK(CP|RED)|UTMA(LD|ST|RED)G",
    "arithmetic": r"[DFH](ADD|MUL|FMA|MNMX|SETP?|SEL|CHK|SWZADD)2?(32I|_32I)?|MUFU"
    r"|V?I(ADD3?|MNMX3?)|VIADDMNMX|I(MAD|MUL|ABS|DP|SETP)|VABSDIFF4?|LEA|LOP3?|SH[FLR]|PRMT|SEL"
    r"|SGXT|BMSK|BREV|FLO|POPC|SHFL|VOTE|MATCH|REDUX",
}


def parse_counts(output: str) -> Counter[str]:
    """Adds up the metric's column, `total (OPCODE: count; ...)`, over all launches."""
    csv.field_size_limit(len(output) + 1)  # another column lists every address of the kernel
    counts: Counter[str] = Counter()
    for launch in csv.DictReader(line for line in output.splitlines() if line.startswith('"')):
        for opcode, count in re.findall(r"([A-Z][\w.]*): ([\d,]+)", launch.get(METRIC) or ""):
            counts[opcode] += int(count.replace(",", ""))
    return +counts


def profile(command: list[str], *options: str, statuses: tuple[int, ...] = (0,)) -> Counter[str]:
    ncu = ["ncu", "--clock-control=none", "--cache-control=none", f"--metrics={METRIC}"]
    ncu += [
        "--print-metric-instances=details",
        "--print-units=base",
        "--page=raw",
        "--csv",
        *options,
    ]
    done = subprocess.run([*ncu, *command], capture_output=True, text=True)
    counts = parse_counts(done.stdout)
    if done.returncode not in statuses or not counts:
        sys.exit(f"cannot profile {' '.join(command)}:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return counts


def profile_exam(build: Path, probes: str, once: bool) -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        settings = Path(scratch, "settings.yaml")
        settings.write_text("timeout: 5m\ninterval: 1h\nstale_after: 4h\nslow: {cycles: 1}\n")
        command = [f"{build}/gpu-selftest", "run", "--gpu=0", "--light", f"--config={settings}"]
        command += [f"--state-dir={scratch}", f"--probe={probes}"]
        options = ["--target-processes=all", *(["--kernel-id", ":::1"] if once else [])]
        # The profiler makes the card look slow, which is status 1.
        return profile(command, *options, statuses=(0, 1))


def save(path: Path, counts: Counter[str]) -> None:
    path.write_text("".join(f"{opcode} {count}\n" for opcode, count in counts.most_common()))


def load(path: Path) -> Counter[str]:
    rows = map(str.split, path.read_text().splitlines())
    return Counter({opcode: int(count) for opcode, count in rows})


def model_profile(model: str, directory: Path) -> Counter[str]:
    path = directory / f"{model}.txt"
    if not path.exists():
        script = Path(__file__).with_name("opcode_models.py")
        save(path, profile([sys.executable, str(script), model], "--profile-from-start=off"))
    return load(path)


def without_modifiers(counts: Counter[str]) -> Counter[str]:
    bare: Counter[str] = Counter()
    for opcode, count in counts.items():
        bare[opcode.partition(".")[0]] += count
    return bare


def class_of(opcode: str) -> str:
    bare = opcode.partition(".")[0]
    return next((name for name, pattern in CLASSES.items() if re.fullmatch(pattern, bare)), "")


def compare(title: str, model: Counter[str], exam: Counter[str]) -> str:
    missing = Counter({opcode: count for opcode, count in model.items() if opcode not in exam})
    total = model.total()
    lines = [
        f"{title}: {1 - missing.total() / total:.2%} of instructions covered; "
        f"{len(missing)} of {len(model)} opcodes missing, "
        f"{sum(bool(class_of(opcode)) for opcode in missing)} of them arithmetic, conversion, "
        "matrix or copy"
    ]
    for opcode, count in missing.most_common():
        lines.append(f"  {count / total:8.4%}  {opcode:44}{class_of(opcode)}".rstrip())
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build directory")
    parser.add_argument("--model", action="append", choices=MODELS, help="all by default")
    parser.add_argument("--profiles", type=Path, help="BUILD/opcodes by default")
    parser.add_argument("--saved-exam", action="store_true", help="use the last exam's profile")
    parser.add_argument("--probe", default="all", help="passed on to the command")
    parser.add_argument("--once", action="store_true", help="only each kernel's first launch")
    options = parser.parse_args()
    directory = options.profiles or options.build / "opcodes"
    directory.mkdir(parents=True, exist_ok=True)

    names = options.model or MODELS
    models = [model_profile(name, directory) for name in names]
    if not options.saved_exam:
        save(directory / "exam.txt", profile_exam(options.build, options.probe, options.once))
    exam = load(directory / "exam.txt")
    for name, model in zip(names, models, strict=True):
        print(compare(name, without_modifiers(model), without_modifiers(exam)))
    for name, model in zip(names, models, strict=True):
        print(compare(f"{name}, with modifiers", model, exam))


if __name__ == "__main__":
    main()
