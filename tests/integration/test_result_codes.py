"""The tables of result codes against NVIDIA's headers, and the verdict that each code gives."""

import re
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, make_variable

DRIVER = Path(__file__).parents[2] / "plugin/worker/driver"
BLAMING = {"FAULT", "LOST", "RESET", "REFUSED"}


def table(library):
    source = (DRIVER / f"{library}_codes.c").read_text()
    rows = re.findall(r'\{(\d+), "(\w+)",\s+PROBLEM_(\w+)', source)
    assert len({number for number, _, _ in rows}) == len(rows)
    return {int(number): (name, kind) for number, name, kind in rows}


@pytest.mark.parametrize("library", ["cuda", "nvml"])
def test_no_code_of_the_header_is_left_out(library):
    flags = make_variable("CUDA_CPPFLAGS")
    command = ["cc", "-E", *flags.split(), "-include", f"{library}.h", "-xc", "/dev/null"]
    header = subprocess.check_output(command, cwd=BUILD, text=True)
    codes = re.findall(rf"\b{library.upper()}_ERROR_(\w+) *= *(\d+)", header)
    assert len(codes) > 20
    known = table(library)
    assert [name for name, number in codes if known.get(int(number), [None])[0] != name] == []


@pytest.mark.parametrize(
    ("library", "function"),
    [("cuda", "cuDevicePrimaryCtxRetain"), ("nvml", "nvmlDeviceGetComputeMode")],
)
def test_only_a_code_that_blames_the_card_fails_it(machine, library, function):
    host = machine("ok", state_dir="/dev/null/none")
    for number, (name, kind) in (table(library) | {998: ("newer than the table", "ERROR")}).items():
        host.environment["GPU_SIM_FAIL"] = f"{function}:1:{number}"
        status, (gpu,) = host.json()
        assert status == (2 if kind in BLAMING else 3), name
        assert gpu["reason"].startswith("skipped") == (kind == "SKIP"), name
