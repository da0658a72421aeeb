"""The shim, the sharing of exams, and how an exam is judged."""

import asyncio
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import score
import table
from exams import Case, Command, Exam, judge
from sharing import ExamQueue

from defects import core_set
from harness import BUILD, PRELOAD, Machine

SHIM = BUILD / "bench/defect-shim.so"
DEFECT = replace(next(core_set(1, 132)), sm=7, scheduler=1, lane=5)
OTHER = replace(DEFECT, sm=9)

# ctypes takes functions with dlsym, as the worker does.
CLIENT = """
import ctypes, sys
driver = ctypes.CDLL(sys.argv[1])
for name in sys.argv[2:]:
    function = ctypes.c_char_p()
    status = driver.cuModuleGetFunction(ctypes.byref(function), b"shipped", name.encode())
    print(status or function.value.decode())
driver.cuDevicePrimaryCtxRelease_v2(0)
"""


def functions_through_the_shim(directory, *names):
    environment = os.environ | {"LD_PRELOAD": str(SHIM), "DEFECT_DIRECTORY": str(directory)}
    command = [sys.executable, "-c", CLIENT, BUILD / "bench/mock-driver.so", *names]
    return subprocess.check_output(command, env=environment, text=True).split()


def test_the_shim_replaces_a_kernel_once_and_brings_its_table_back(tmp_path):
    (tmp_path / "bad.cubin").touch()
    (tmp_path / "bad.table").write_bytes(b"12345678")
    image = f"{tmp_path}/bad.cubin"
    assert functions_through_the_shim(tmp_path, "bad", "good", "bad") == [image, "shipped", image]
    assert (tmp_path / "tables").read_bytes() == b"12345678"


def test_the_shim_refuses_a_table_of_another_size(tmp_path):
    (tmp_path / "bad.cubin").touch()
    (tmp_path / "bad.table").write_bytes(b"1234")
    assert functions_through_the_shim(tmp_path, "bad") == ["1"]


@pytest.mark.skipif(bool(PRELOAD), reason="a sanitizer must be the first to see dlsym")
@pytest.mark.parametrize(("spec", "bad_sms"), [("ok", set()), ("wrong", {2})])
def test_the_command_runs_under_the_shim(spec, bad_sms, tmp_path, monkeypatch):
    for name, value in Machine(tmp_path, spec).environment.items():
        monkeypatch.setenv(name, value)
    command = Command(BUILD, SHIM, "0", "sm_int")
    exam = command.run([Case(DEFECT, {})], light=True)
    assert (exam.error, exam.alarm, exam.bad_sms) == ("", bool(bad_sms), bad_sms)
    assert command.sm_count() == 4


def exam_of(bad_sms, fired, **evidence):
    probe = {"name": "sm_fp32", "outcome": "wrong", "bad_sms": bad_sms, "evidence": evidence}
    return Exam(2, {"probes": [probe]}, table.pack({sm: {"fired": 3} for sm in fired}), 1)


@pytest.mark.parametrize(
    ("bad_sms", "fired", "caught", "right_sm"),
    [
        ([7], [7], True, True),
        ([7, 8], [7], True, False),
        ([], [7], True, False),
        ([7, 9], [7, 9], True, True),
        ([9], [7, 9], False, False),
        ([], [7, 9], False, False),
        ([7], [9], False, False),
    ],
)
def test_a_defect_gets_no_credit_for_another(bad_sms, fired, caught, right_sm):
    verdict = judge(exam_of(bad_sms, fired), DEFECT, [DEFECT, OTHER])
    assert (verdict["caught"], verdict["right_sm"]) == (caught, right_sm)


@pytest.mark.parametrize(("lane", "right"), [(5, True), (6, False)])
def test_the_lane_and_the_question_are_read_from_the_evidence(lane, right):
    question = {"operands": "0x1", "expected": "0x2", "got": "0x3"}
    exam = exam_of([7], [7], lane={"scheduler": 1, "id": lane}, question=question)
    verdict = judge(exam, DEFECT, [DEFECT])
    assert (verdict["right_lane"], verdict["question"]) == (right, True)


def test_an_alarm_without_a_defect_is_a_complaint_and_no_catch():
    verdict = judge(exam_of([7], []), DEFECT, [DEFECT])
    assert not verdict["caught"]
    assert score.complaints([{"kind": "popc", "light": [verdict]}]) == [
        "popc: an alarm although no defect fired"
    ]


def test_only_defects_that_can_be_told_apart_share_an_exam():
    groups = []

    class Recorder:
        def run(self, cases, light):
            groups.append([case.defect.sm for case in cases])
            return exam_of([], [])

    async def ask():
        queue = ExamQueue(Recorder(), jobs=1)
        requests = [
            (1, {"k": Path("fma")}, True, 9),
            (2, {"k": Path("add")}, True, 9),  # needs another version of the kernel
            (3, {"j": Path("add")}, True, 9),
            (1, {"k": Path("fma")}, True, 9),  # on the same SM
            (4, {"k": Path("fma")}, False, 9),  # a full exam
            (5, {"k": Path("fma")}, True, 1),  # wants to be alone
            (6, {"k": Path("fma")}, True, 9),
        ]
        await asyncio.gather(
            *(queue.verdict(Case(replace(DEFECT, sm=sm), k), *rest) for sm, k, *rest in requests)
        )

    asyncio.run(ask())
    assert groups == [[1, 3, 6], [2], [1], [4], [5]]


def test_the_score_keeps_random_triggers_apart_and_counts_an_absent_kind_as_a_miss():
    hit, miss = {"caught": True, "right_sm": True}, {"caught": False}
    base = {"set": "wide", "family": "int", "kind": "popc", "distribution": "", "effect": "zeroed"}
    text = score.summary(
        [
            base | {"trigger": "8 bits", "kernels": 1, "light": [miss, hit], "full": []},
            base | {"trigger": "always", "kernels": 0, "light": [], "full": []},
            base | {"trigger": "1 in 1e4", "kernels": 1, "light": [hit], "full": []},
        ]
    )
    rows = [line.replace("|", "").split() for line in text.splitlines() if line.startswith("| int")]
    assert [" ".join(row) for row in rows] == ["int 2 1 0 0 0 0 1 1", "int 1 0 1 1 0 0 1 1"]
