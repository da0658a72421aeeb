"""The image in the archive GPU_SELFTEST_IMAGE, by itself and as the chart's pod."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from chart import by_name
from cluster import Release
from containers import SETTINGS, STATE, Container, Image, containers_of
from harness import PATIENCE, Machine, wait_until

QUICK = {"interval": "1s", "probes": ["sm_int"]}
# collectd reads every ten seconds unless it is told otherwise.
QUICK_READS = "Interval 0.5"
HOST_PID_NAMESPACE = 0xEFFFFFFC


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    if os.geteuid() != 0:
        pytest.skip("only root can run a container as the users that it names")
    archive = os.environ.get("GPU_SELFTEST_IMAGE")
    assert archive, "set GPU_SELFTEST_IMAGE to an archive from packaging/container/build.sh"
    return Image(Path(archive).resolve(), tmp_path_factory.mktemp("image"))


@pytest.fixture
def container(image, tmp_path):
    """Makes a container with settings, and a volume for its state."""

    def make(machine, settings=QUICK, command=None, **environment):
        machine.config.write_text(json.dumps(settings))
        machine.state_dir.mkdir(exist_ok=True)
        (tmp_path / "conf.d").mkdir(exist_ok=True)
        (tmp_path / "conf.d/reads.conf").write_text(f"{QUICK_READS}\n")
        mounts = {
            STATE: (machine.state_dir, False),
            SETTINGS: (machine.config, True),
            "/etc/collectd/collectd.conf.d": (tmp_path / "conf.d", True),
        }
        return Container(image, machine, mounts, command=command, environment=environment)

    return make


def health(machine, position, host, value):
    labels = f'gpu_selftest="{machine.uuid(position)}",type="overall",instance="{host}"'
    return f"collectd_gpu_selftest_health{{{labels}}} {value}"


def test_the_image_is_under_150_mb_and_holds_no_toolkit_or_driver(image):
    files = [path for path in image.root.rglob("*") if not path.is_symlink()]
    assert sum(path.stat().st_blocks * 512 for path in files) < 150e6
    names = ("nvcc", "libcuda", "libnvidia", "libcublas", "libjvm")
    assert [path for path in files if path.name.startswith(names) and path.is_file()] == []
    assert list(image.config["Volumes"]) == [STATE]


def test_with_nothing_set_the_image_gives_a_whole_exam_and_is_scraped(image, tmp_path):
    machine = Machine(tmp_path, "ok")
    machine.state_dir.mkdir()
    with Container(image, machine, {STATE: (machine.state_dir, False)}) as running:
        running.wait_for_sample(health(machine, 0, os.uname().nodename, 0))
        assert running.execute("gpu-selftest", "status").returncode == 0
        assert running.stop() == 0


def test_a_latch_outlives_its_container_until_it_is_cleared(container, tmp_path):
    machine = Machine(tmp_path, "ok,wrong")
    with container(machine, GPU_SELFTEST_HOST="gpu-7") as first:
        first.wait_for_sample(health(machine, 0, "gpu-7", 0))
        first.wait_for_sample(health(machine, 1, "gpu-7", 2))
        first.wait(lambda: "severity = FAILURE, host = gpu-7" in first.log(), "a notification")
        assert first.stop() == 0

    machine.set_spec("ok,ok")
    with container(machine, GPU_SELFTEST_HOST="gpu-7") as second:
        second.wait_for_sample(health(machine, 1, "gpu-7", 2))
        assert second.execute("gpu-selftest", "run").returncode == 2
        report = second.execute("gpu-selftest", "report", "1")
        assert (report.returncode, "gpu-7" in report.stdout) == (0, True)
        assert second.execute("gpu-selftest", "clear", "1", "--reason", "reseated").returncode == 0
        assert "reseated" in second.execute("gpu-selftest", "history").stdout
        second.wait_for_sample(health(machine, 1, "gpu-7", 0))


def test_sigterm_in_mid_exam_ends_the_container_soon_and_fails_no_card(container, tmp_path):
    machine = Machine(tmp_path, "hang")
    with container(machine) as running:
        running.wait(running.has_launched, "an exam")
        start = time.monotonic()
        assert running.stop() == 0
        assert time.monotonic() - start < 10  # what `docker stop` allows
    _, (gpu,) = machine.json("status", "--state-dir", machine.state_dir)
    assert gpu["conditions"] == []


def test_the_command_keeps_off_a_card_that_the_plugin_has_in_another_container(
    container, image, tmp_path
):
    machine = Machine(tmp_path, "hang")
    with container(machine, QUICK | {"timeout": "5m"}) as plugin:
        plugin.wait(plugin.has_launched, "the plugin's exam")
        machine.set_spec("ok")
        run = ("gpu-selftest", "run", "--force", "--format", "json", "--config", "/opt/settings")
        (tmp_path / "settings").write_text(json.dumps(QUICK | {"timeout": "6s"}))
        settings = {"/opt/settings": (tmp_path / "settings", True)}

        def exam_with(state_dir):
            state_dir.mkdir(exist_ok=True)
            mounts = settings | {STATE: (state_dir, False)}
            with Container(image, machine, mounts, command=run) as command:
                (gpu,) = command.report()["gpus"]
            return gpu["health"], gpu.get("skip_reason")

        assert exam_with(machine.state_dir) == ("unknown", "locked")
        # It is the shared volume that does it.
        assert exam_with(tmp_path / "unshared") == ("ok", None)
        assert plugin.stop() == 0
        assert exam_with(machine.state_dir) == ("ok", None)


def test_the_plugin_keeps_off_a_card_that_the_command_has_in_another_container(container, tmp_path):
    machine = Machine(tmp_path, "hang")
    with container(machine, QUICK | {"timeout": "5m"}, ["gpu-selftest", "run"]) as command:
        command.wait(command.has_launched, "the command's exam")
        machine.set_spec("ok")
        with container(machine, QUICK | {"timeout": "6s"}, GPU_SELFTEST_HOST="a") as plugin:
            labels = f'gpu_selftest="{machine.uuid(0)}",type="skip_reason=locked",instance="a"'
            plugin.wait_for_sample(f"collectd_gpu_selftest_gauge{{{labels}}} 1")
            assert not plugin.has_launched()
            command.stop(signal.SIGKILL)
            plugin.wait_for_sample(health(machine, 0, "a", 0))


@pytest.mark.parametrize(("host_pid", "name"), [(False, None), (True, "sleep")])
def test_the_hosts_pids_are_all_that_naming_a_job_needs(image, tmp_path, host_pid, name):
    if os.stat("/proc/self/ns/pid").st_ino != HOST_PID_NAMESPACE:
        pytest.skip("these tests are themselves in a container")
    machine = Machine(tmp_path, "ok")
    run = ("gpu-selftest", "run", "--probe", "sm_int", "--format", "json")
    options = {"environment": {"GPU_SIM_JOBS": "/opt/machine/jobs"}, "shares_pids": host_pid}
    with subprocess.Popen(["sleep", "600"], user="nobody") as job:
        try:
            (tmp_path / "jobs").write_text(f"{job.pid}\n")
            with Container(image, machine, {}, command=run, **options) as command:
                (gpu,) = command.report()["gpus"]
        finally:
            job.kill()
    assert [(each["pid"], each.get("name")) for each in gpu["jobs"]] == [(job.pid, name)]


def test_bad_settings_end_the_container_with_their_cause(container, tmp_path):
    with container(Machine(tmp_path, "ok"), {"intervall": "1m"}) as running:
        assert running.process.wait(PATIENCE) == 3
        assert 'did you mean "interval"?' in running.log()


def test_a_container_that_was_given_no_driver_runs_on_and_says_so(container, tmp_path):
    environment = {"NVIDIA_VISIBLE_DEVICES": "void", "GPU_SELFTEST_HOST": "a"}
    with container(Machine(tmp_path, "ok"), **environment) as running:
        labels = 'gpu_selftest="host",type="driver_missing",instance="a"'
        running.wait_for_sample(f"collectd_gpu_selftest_bool{{{labels}}} 1")
        assert "libnvidia-ml.so.1" in running.log()


def test_metrics_can_be_kept_to_one_address(container, tmp_path):
    machine = Machine(tmp_path, "ok")
    environment = {"GPU_SELFTEST_LISTEN_ADDRESS": "127.0.0.2", "GPU_SELFTEST_HOST": "a"}
    with container(machine, **environment) as running:
        running.wait_for_sample(health(machine, 0, "a", 0), address="127.0.0.2")
        assert "Failed to connect" in running.execute("curl", "http://127.0.0.1:9103/").stderr


def test_the_charts_pod_marks_its_node_and_the_next_pod_takes_over(cluster, image, tmp_path):
    # The file that names a card's jobs is closed to the reporter's user.
    machine = Machine(tmp_path, "ok,busy+wrong")
    release = Release(
        cluster,
        settings=QUICK | {"settle": "0s"},
        collectdConfig=QUICK_READS,
        metrics={"port": 9200},
        nodeCondition={"pollSeconds": 0.2},
        taint={"enabled": True},
    )
    node = release.add_node()
    first = release.pod_on(node)
    release.wait_for_grants()
    pod = containers_of(first, release, image, machine)
    with pod["exam"] as exam, pod["reporter"] as reporter:
        node.wait_for("True", tainted=True, saying=machine.uuid(1))
        exam.wait_for_sample(health(machine, 1, node.name, 2), port=9200)
        probe = by_name(first["spec"]["containers"])["reporter"]["readinessProbe"]["exec"]
        reporter.wait(lambda: reporter.execute(*probe["command"]).returncode == 0, "readiness")
        assert (exam.stop(), reporter.stop()) == (0, 0)

    # The DaemonSet's controller deletes the pod, and its kubelet would confirm that.
    release.upgrade(settings=QUICK | {"user": "nobody"})
    wait_until(lambda: "deletionTimestamp" in release.pod_on(node)["metadata"], "the rollout")
    cluster.do("DELETE", f"{release.path}/pods/{first['metadata']['name']}?gracePeriodSeconds=0")

    machine.set_spec("ok,ok")
    machine.directory.chmod(0o755)
    pod = containers_of(release.pod_on(node), release, image, machine)
    with pod["exam"] as exam, pod["reporter"] as reporter:
        exam.wait_for_sample(health(machine, 1, node.name, 2), port=9200)
        reporter.wait(lambda: "=True (WrongResult), tainted" in reporter.log(), "a report")
        assert "user: nobody" in exam.execute("gpu-selftest", "check-config").stdout.replace(
            '"', ""
        )
        assert exam.execute("gpu-selftest", "clear", "1").returncode == 0
        node.wait_for("False", tainted=False)
        exam.wait_for_sample(health(machine, 1, node.name, 0), port=9200)
