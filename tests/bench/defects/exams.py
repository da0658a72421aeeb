"""Runs the unmodified command with defects armed, and reads what it found."""

import json
import os
import random
import subprocess
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import table

from defects import Defect, Fields

Json = dict[str, Any]

FAILED = 2
# Rewritten kernels on a shared card are slow, which must neither end a cycle nor repeat it.
SETTINGS = "timeout: 2m\nheadroom: 0B\nslow: {cycles: 1}\n"


@dataclass(frozen=True)
class Case:
    defect: Defect
    images: dict[str, Path]  # the kernels rewritten for its kind, by name


@dataclass(frozen=True)
class Exam:
    status: int
    gpu: Json
    tables: bytes
    seconds: float

    @property
    def wrong(self) -> list[Json]:
        return [probe for probe in self.gpu.get("probes", []) if probe["outcome"] == "wrong"]

    @property
    def bad_sms(self) -> set[int]:
        return {sm for probe in self.wrong for sm in probe.get("bad_sms", [])}

    @property
    def alarm(self) -> bool:
        return self.status == FAILED and bool(self.wrong)

    @property
    def error(self) -> str:
        """Why the exam says nothing about a defect, if it does not."""
        for probe in self.gpu.get("probes", []):
            if probe["outcome"] in ("error", "timeout", "skipped"):
                return f"{probe['name']}: {probe['outcome']}: {probe.get('reason', '')}"
        if self.alarm or (self.status < FAILED and self.gpu.get("probes")):
            return ""
        return f"status {self.status}: {self.gpu.get('reason', '')}"


def judge(exam: Exam, defect: Defect, armed: list[Defect]) -> Json:
    """What an exam says of one defect. Of several that fired, it caught those whose SM it names."""
    fired = {each.sm: table.times_fired(exam.tables, each.sm) for each in armed}
    guilty = {sm for sm, times in fired.items() if times}
    named = defect.sm in exam.bad_sms
    caught = exam.alarm and defect.sm in guilty and (named or len(guilty) == 1)
    verdict: Json = {
        "caught": caught,
        "right_sm": caught and named and exam.bad_sms <= guilty,
        "fired": fired[defect.sm],
        "armed": len(armed),
        "seconds": round(exam.seconds, 2),
    }
    if exam.error:
        verdict["error"] = exam.error
    if exam.alarm and not guilty:
        verdict["false_alarm"] = True
    if exam.alarm and guilty <= {defect.sm}:
        evidence = [probe.get("evidence", {}) for probe in exam.wrong]
        lane = {"scheduler": defect.scheduler, "id": defect.lane}
        questions = [each["question"] for each in evidence if "question" in each]
        verdict |= {
            "right_lane": verdict["right_sm"]
            and any(each.get("lane") == lane for each in evidence),
            "question": caught and any(each["expected"] != each["got"] for each in questions),
            "wrong": [
                {key: probe.get(key) for key in ("name", "seed", "bad_sms", "evidence")}
                for probe in exam.wrong
            ],
        }
    return verdict


def lay_out(directory: Path, cases: list[Case]) -> None:
    """The files that shim.c reads."""
    rows: defaultdict[tuple[str, Path], dict[int, Fields]] = defaultdict(dict)
    for case in cases:
        for kernel in case.images.items():
            rows[kernel][case.defect.sm] = case.defect.row(random.getrandbits(32))
    for (name, image), by_sm in rows.items():
        (directory / f"{name}.cubin").symlink_to(image)
        (directory / f"{name}.table").write_bytes(table.pack(by_sm))
    (directory / "tables").touch()


@dataclass(frozen=True)
class Command:
    build: Path
    shim: Path
    gpu: str
    probes: str

    def sm_count(self) -> int:
        command = [f"{self.build}/gpu-selftest", "list", "--format=json"]
        for gpu in json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)["gpus"]:
            if self.gpu in (str(gpu.get("index")), gpu["uuid"]):
                return int(gpu["properties"]["sms"])
        raise SystemExit(f"there is no GPU {self.gpu}; `gpu-selftest list` shows them")

    def run(self, cases: list[Case], light: bool) -> Exam:
        """On a fresh seed, and with state of its own, so that no failure stays on record."""
        with tempfile.TemporaryDirectory(prefix="defects-") as name:
            scratch = Path(name)
            lay_out(scratch, cases)
            (scratch / "settings.yaml").write_text(SETTINGS)
            command = [f"{self.build}/gpu-selftest", "run", "--format=json", f"--gpu={self.gpu}"]
            command += [f"--config={scratch}/settings.yaml", f"--state-dir={scratch}/state"]
            # Exams share the card, and would yield to each other unless forced.
            command += [f"--probe={self.probes}", "--force", *(["--light"] if light else [])]
            preload = f"{os.environ.get('LD_PRELOAD', '')} {self.shim}"
            environment = os.environ | {"LD_PRELOAD": preload, "DEFECT_DIRECTORY": name}
            start = time.monotonic()
            done = subprocess.run(command, env=environment, capture_output=True, text=True)
            gpus = json.loads(done.stdout or "{}").get("gpus") or [{}]
            gpu = gpus[0] | {"reason": f"{gpus[0].get('reason', '')} {done.stderr}".strip()}
            tables = (scratch / "tables").read_bytes()
            return Exam(done.returncode, gpu, tables, time.monotonic() - start)
