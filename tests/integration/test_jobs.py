"""Who was on a card. The processes are real; the simulated driver lists them."""

import os
import shutil
import subprocess

import pytest

from harness import BUILD, HOSTILE, assert_plain, wait_until

POD = "8dbc5577-d0e2-4706-8787-57d52c03ddf2"
SLURM_POD = "0::/kubepods/burstable/pod" + POD + "/abc/system.slice/slurmstepd.scope/job_12/step_0"
GROUPS = {
    "4:memory:/slurm/uid_1000/job_4711/step_batch\n0::/user.slice": {"slurm_job": "4711"},
    "4:devices:/slurm_node7/uid_1000/job_4711/step_0/task_0": {"slurm_job": "4711"},
    "0::/system.slice/slurmstepd.scope/job_4711/step_0/user/task_0": {"slurm_job": "4711"},
    "0::/system.slice/slurmstepd.scope/s5K1KKYAYG5D00/step_0": {"slurm_job": "s5K1KKYAYG5D00"},
    "0::/system.slice/slurmstepd.scope/job_4711/step_0/user/job_1": {"slurm_job": "4711"},
    f"0::/kubepods/besteffort/pod{POD}/0123abcd": {"pod_uid": POD},
    f"0::/../../kubepods-burstable-pod{POD.replace('-', '_')}.slice/crio-1.scope": {"pod_uid": POD},
    SLURM_POD: {"pod_uid": POD, "slurm_job": "12"},
    "0::/user.slice/job_4711/podman-1234.scope": {},
    "0::/kubepods/pod" + "a" * 5000: {},
    "": {},
}


@pytest.fixture
def start(tmp_path):
    """Starts a process of that name which has the CUDA library mapped, and gives its pid."""
    started = []

    def start(name, **options):
        path = tmp_path / name
        if not path.exists():
            path.symlink_to(shutil.which("sleep"))
        environment = {"LD_PRELOAD": str(BUILD / "sim/libcuda.so.1"), "TOKEN": "hunter2"}
        process = subprocess.Popen(
            ["--password=hunter2", "600"], executable=path, env=environment, **options
        )
        started.append(process)
        wait_until(lambda: "libcuda" in open(f"/proc/{process.pid}/maps").read())  # noqa: SIM115
        return process.pid

    yield start
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture
def host(machine):
    return machine("hidden")


def examine(host, spec, *pids):
    host.set_jobs(*pids)
    return host.examine(spec)


def names(host):
    return [job.get("name") for job in host.json("status")[1][0].get("jobs", [])]


def test_a_job_is_named_by_its_control_group(host, start):
    pids = [start("train") for _ in GROUPS]
    for pid, groups in zip(pids, GROUPS, strict=True):
        host.write(f"proc/{pid}/cgroup", groups + "\n")
    host.set_jobs(*pids)
    status, (gpu,) = host.json("run")
    assert status == 0
    assert gpu["jobs"] == [
        {"pid": pid, "name": "train"} | owner
        for pid, owner in zip(pids, GROUPS.values(), strict=True)
    ]


def test_a_failure_lists_the_jobs_of_its_window_and_none_from_before(host, start):
    before, at_pass, untested, at_failure, after = map(start, "abcde")
    assert examine(host, "hidden", before) == examine(host, "hidden", at_pass) == 0
    assert examine(host, "exclusive", untested) == 3
    assert examine(host, "hidden+wrong", at_failure) == examine(host, "hidden", after) == 2
    assert examine(host, "ok") == 2
    assert names(host) == ["b", "c", "d", "e"]

    assert host.cli("clear", "0").returncode == 0
    assert names(host) == []
    assert f"pid {untested} c," in host.cli("history").stdout


def test_a_process_that_is_gone_is_listed_by_its_pid(host):
    gone = 2**22 + 1  # beyond any pid_max
    host.set_jobs(gone)
    status, (gpu,) = host.json("run")
    assert (status, gpu["jobs"]) == (0, [{"pid": gone}])


def test_a_name_stays_text_and_no_command_line_or_environment_is_kept(host, start):
    assert examine(host, "hidden+wrong", start(HOSTILE)) == 2
    (name,) = names(host)
    assert "[2J" in name and '"%n$(id)' in name
    outputs = [
        host.cli(*each).stdout for each in (["status"], ["history"], ["report", "0", "--jobs"])
    ]
    for text in outputs:
        assert_plain(text)
        assert '"%n$(id)' in text
    outputs += [path.read_text() for path in host.state_dir.iterdir()]
    assert not any("hunter2" in text for text in outputs)


def test_a_report_names_jobs_only_when_asked(host, start):
    examine(host, "hidden+wrong", start("secret-model"))
    assert "secret" not in host.cli("report", "0").stdout
    assert "secret-model" in host.cli("report", "0", "--jobs").stdout


def test_a_pass_of_some_probes_does_not_close_the_window(machine, start):
    host = machine("hidden", probes=["sm_int", "sum_atomic"])
    assert examine(host, "hidden") == 0
    whole = host.json("status")[1][0]["last_pass"]
    examine(host, "exclusive", start("victim"))
    host.set_jobs()
    host.set_spec("hidden")
    assert host.cli("run", "--probe", "sum_atomic").returncode == 0
    assert host.examine("hidden+wrong") == 2
    assert names(host) == ["victim"]
    assert host.json("status")[1][0]["latched"]["suspect_since"] == whole


@pytest.mark.parametrize(("count", "incomplete"), [(64, None), (65, True), (200, True)])
def test_a_crowded_card_is_tested_and_says_when_jobs_are_left_out(host, count, incomplete):
    crowd = range(2**22 + 1, 2**22 + 1 + count)
    assert examine(host, "hidden", *crowd) == 0
    assert examine(host, "hidden+wrong") == 2
    (gpu,) = host.json("status")[1]
    assert (len(gpu["jobs"]), gpu.get("jobs_incomplete")) == (64, incomplete)


def test_a_full_disk_keeps_the_window_and_admits_to_missing_jobs(host, start):
    assert examine(host, "hidden", start("before")) == 0
    last_pass = host.json("status")[1][0]["last_pass"]
    full = host.write("simulated/disk_full")
    assert examine(host, "hidden+wrong", start("unrecorded")) == 2
    full.unlink()
    for _ in ("from the marker", "saved again"):
        (gpu,) = host.json("status")[1]
        assert gpu["latched"]["suspect_since"] == int(last_pass)
        assert (names(host), gpu["jobs_incomplete"]) == (["before"], True)
        assert examine(host, "hidden") == 2


def test_another_user_sees_the_failure_and_no_past_job(open_machine, start):
    host = open_machine
    examine(host, "hidden+wrong", start("secret-model"))
    assert names(host) == ["secret-model"]
    for command in (["status"], ["status", "--format", "json"], ["history"], ["report", "0"]):
        done = host.cli(*command, user="nobody")
        assert "sm_int" in done.stdout and "secret" not in done.stdout
    for path in host.state_dir.iterdir():
        assert not os.stat(path).st_mode & 0o044 or "secret" not in path.read_text()
