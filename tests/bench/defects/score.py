"""Adds up a campaign's results. Usage: score.py RESULTS..."""

import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from exams import Json

from defects import RANDOM, TRIGGERS


def first(record: Json, size: str, key: str) -> bool:
    return any(exam.get(key) for exam in record[size][:1])


def ever(record: Json, key: str) -> bool:
    return any(exam.get(key) for exam in record["light"])


COLUMNS: dict[str, Callable[[Json], bool]] = {
    "Defects": lambda record: True,
    "Absent": lambda record: record["kernels"] == 0,
    "Light": lambda record: first(record, "light", "caught"),
    "right SM": lambda record: first(record, "light", "right_sm"),
    "right lane": lambda record: first(record, "light", "right_lane"),
    "question": lambda record: first(record, "light", "question"),
    "Full": lambda record: first(record, "full", "caught"),
    "right SM ": lambda record: first(record, "full", "right_sm"),
    "All light": lambda record: ever(record, "caught"),
    "right SM  ": lambda record: ever(record, "right_sm"),
}


def tabulate(title: str, records: list[Json], key: str, total: bool = True) -> str:
    groups: dict[str, list[Json]] = defaultdict(list)
    for record in records:
        groups[record[key]].append(record)
    names = sorted(groups, key=TRIGGERS.index if key == "trigger" else None)
    rows = [(name, groups[name]) for name in names if name] + [("all", records)] * total
    has_full = any(record["full"] for record in records)
    columns = {n: c for n, c in COLUMNS.items() if has_full or n not in ("Full", "right SM ")}
    lines = [f"| {title:28} | " + " | ".join(name.strip() for name in columns) + " |"]
    lines.append("|---" * (len(columns) + 1) + "|")
    for name, members in rows:
        cells = [f"{sum(map(test, members)):{len(head.strip())}}" for head, test in columns.items()]
        lines.append(f"| {name:28} | " + " | ".join(cells) + " |")
    return "\n".join(lines) + "\n"


def complaints(records: Iterable[Json]) -> list[str]:
    """What makes a campaign's figures doubtful."""
    found = []
    for record in records:
        for exam in (record, *record.get("light", []), *record.get("full", [])):
            if "error" in exam:
                found.append(f"{record['kind']}: {exam['error']}")
            if "false_alarm" in exam:
                found.append(f"{record['kind']}: an alarm although no defect fired")
    return sorted(set(found))


def summary(records: list[Json]) -> str:
    core, wide, controls, cut = (
        [record for record in records if record["set"] == name]
        for name in ("core", "wide", "control", "untried")
    )
    by_value = [record for record in wide if record["trigger"] not in RANDOM]
    by_chance = [record for record in wide if record["trigger"] in RANDOM]
    tables = [
        ("Core set, by trigger", core, "trigger", True),
        ("Core set, by kind", core, "kind", False),
        ("Wide set, by family", by_value, "family", True),
        ("Wide set, by trigger", by_value, "trigger", False),
        ("Wide set, by distribution", by_value, "distribution", False),
        ("Wide set, by effect", by_value, "effect", False),
        ("Random triggers", by_chance, "trigger", False),
        ("Random triggers, by family", by_chance, "family", True),
    ]
    lines = [tabulate(*each) for each in tables if each[1]]
    if absent := sorted({record["kind"] for record in core + wide if not record["kernels"]}):
        lines.append(f"Absent from the kernels, or only steering them: {' '.join(absent)}")
    alarms = sum("false_alarm" in each for each in controls)
    lines.append(f"Controls: {alarms} alarms in {len(controls)}")
    if cut:
        lines.append(f"Not tried, and not counted: {sum(each['defects'] for each in cut)} defects")
    return "\n".join(lines + complaints(records))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    texts = (Path(name).read_text() for name in sys.argv[1:])
    print(summary([json.loads(line) for text in texts for line in text.splitlines()]))
