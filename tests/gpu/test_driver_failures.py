"""Fails the driver's and NVML's calls in turn: none may give a false pass, a false page, a crash
or a context left behind. Under AddressSanitizer a leak shows on standard error."""

import collections
import json
import os
import secrets
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ.get("GPU_SELFTEST_BUILD", Path(__file__).parents[2] / "build"))

# Between them, these make every call that the worker knows.
PROBES = "sum_atomic,grid_barrier,d2h,sm_int"

UNKNOWN_ERROR = 999
CUDA_OUT_OF_MEMORY = 2
CUDA_ECC_UNCORRECTABLE = 214
NVML_NOT_FOUND = 6
NVML_GPU_IS_LOST = 15

# The exam is sound without these.
DISPENSABLE = {
    "cuDriverGetVersion",
    "cuCtxSetLimit",
    "cuDevicePrimaryCtxRelease_v2",
    "cuEventDestroy_v2",
}


class Host:
    def __init__(self, directory, spec="ok"):
        self.trace = directory / "trace"
        self.environment = os.environ | {
            "LD_LIBRARY_PATH": str(BUILD / "sim"),
            "GPU_SIM": spec,
            "GPU_SIM_HOST": str(secrets.randbits(31)),
            "GPU_SIM_TRACE": str(self.trace),
        }
        self.state = directory / f"state-{spec}"

    def run(self, failure=""):
        """The exit status, the GPUs, and how often each function was called."""
        self.trace.write_text("")
        done = subprocess.run(
            [BUILD / "gpu-selftest", "--format=json", "--probe", PROBES, "--state-dir", self.state],
            env=self.environment | {"GPU_SIM_FAIL": failure},
            capture_output=True,
            text=True,
            timeout=90,
            check=False,
        )
        assert "Sanitizer" not in done.stderr and "runtime error" not in done.stderr, done.stderr
        calls = collections.Counter(self.trace.read_text().split())
        return done.returncode, json.loads(done.stdout)["gpus"], calls


def each_call(calls, prefix):
    for function, count in calls.items():
        if function.startswith(prefix):
            yield from ((function, number) for number in range(1, count + 1))


def passed(gpus):
    return [probe["name"] for gpu in gpus for probe in gpu["probes"] if probe["outcome"] == "pass"]


@pytest.mark.parametrize("spec", ["ok", "busy"])
def test_a_failed_cuda_call_is_reported_and_is_neither_a_pass_nor_a_page(tmp_path, spec):
    host = Host(tmp_path, spec)
    status, gpus, sound_calls = host.run()
    assert status == 0 and len(passed(gpus)) == 4
    for function, number in each_call(sound_calls, "cu"):
        failure = f"{function}:{number}:{UNKNOWN_ERROR}"
        status, gpus, calls = host.run(failure)
        if function in DISPENSABLE:
            assert status == 0, failure
            continue
        assert status == 3 and len(passed(gpus)) < 4, failure
        assert function.removesuffix("_v2") in gpus[0]["reason"], failure
        if function != "cuDevicePrimaryCtxRetain":
            assert calls["cuDevicePrimaryCtxRelease_v2"] == calls["cuDevicePrimaryCtxRetain"]


@pytest.mark.parametrize("spec", ["ok", "mig"])
def test_a_failed_nvml_call_pages_nobody_and_passes_only_work_that_was_done(tmp_path, spec):
    host = Host(tmp_path, spec)
    _, _, sound_calls = host.run()
    if spec != "ok":  # only the functions that this kind of card adds
        for function in Host(tmp_path).run()[2]:
            del sound_calls[function]
        assert sound_calls
    # The watcher asks for the first as long as the exam lasts, and each link gets the second.
    for function in sound_calls:
        if function.startswith(("nvmlDeviceGetComputeRunningProcesses", "nvmlDeviceGetNvLink")):
            sound_calls[function] = min(sound_calls[function], 5)
    for function, number in each_call(sound_calls, "nvml"):
        failure = f"{function}:{number}:{UNKNOWN_ERROR}"
        status, gpus, calls = host.run(failure)
        assert status in (0, 3), failure
        assert passed(gpus).count("grid_barrier") == calls["cuLaunchCooperativeKernel"], failure
        assert status == 3 or passed(gpus), failure
        assert calls["cuDevicePrimaryCtxRelease_v2"] == calls["cuDevicePrimaryCtxRetain"], failure


def test_a_crash_before_any_probe_has_run_is_not_blamed_on_the_last(tmp_path):
    status, (gpu,), _ = Host(tmp_path).run("cuMemcpyHtoDAsync_v2:1:kill")
    assert status != 0 and "in sum_atomic" in gpu["reason"]


def test_a_card_that_is_not_at_its_old_address_is_found_by_its_uuid(tmp_path):
    status, _, calls = Host(tmp_path).run(f"nvmlDeviceGetHandleByPciBusId_v2:1:{NVML_NOT_FOUND}")
    assert (status, calls["nvmlDeviceGetHandleByUUID"]) == (0, 1)


def test_a_job_that_nvml_does_not_list_still_gets_a_light_cycle(tmp_path):
    status, gpus, _ = Host(tmp_path, "hidden").run()
    assert status == 0 and gpus[0]["plan"]["light"]


@pytest.mark.parametrize(
    "function",
    [
        "cuDevicePrimaryCtxRetain",
        "cuMemAlloc_v2",
        "cuModuleLoadData",
        "cuModuleGetFunction",
        "cuLaunchKernel",
        "cuEventSynchronize",
    ],
)
def test_losing_a_race_for_memory_is_a_skip(tmp_path, function):
    status, gpus, _ = Host(tmp_path).run(f"{function}:1:{CUDA_OUT_OF_MEMORY}")
    assert (status, gpus[0]["health"]) == (3, "unknown")
    assert gpus[0]["reason"].startswith("skipped")


@pytest.mark.parametrize(
    "failure",
    [
        f"cuLaunchKernel:2:{CUDA_ECC_UNCORRECTABLE}",
        f"nvmlDeviceGetComputeMode:1:{NVML_GPU_IS_LOST}",
    ],
)
def test_an_error_of_the_device_itself_fails_the_card(tmp_path, failure):
    status, gpus, _ = Host(tmp_path).run(failure)
    assert (status, gpus[0]["health"]) == (2, "failed")


@pytest.mark.parametrize("spec", ["exclusive", "prohibited", "mps", "full"])
def test_cuda_is_never_started_on_a_card_that_is_not_ours_to_enter(tmp_path, spec):
    status, _, calls = Host(tmp_path, spec).run()
    assert status == 3
    assert calls["nvmlDeviceGetComputeMode"] and not calls["cuInit"]
