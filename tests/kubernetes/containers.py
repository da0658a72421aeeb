"""Runs the built image under bubblewrap, as a runtime would: the first process of its own
namespace, on a read-only root, with only the user and capabilities that it was given."""

import base64
import json
import os
import signal
import subprocess
from pathlib import Path

from chart import by_name, environment_of, program
from cluster import LOOPBACK
from harness import BUILD, PATIENCE, wait_until

STATE = "/var/lib/collectd/gpu_selftest"
SETTINGS = "/etc/collectd/gpu_selftest.yaml"
TRACE = "/dev/shm/driver-calls"
# write_prometheus will not listen in a network that has no address but 127.0.0.1.
OWN_NETWORK = 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && exec "$@"'
UNPRIVILEGED = {"runAsUser": 0, "capabilities": {"drop": ["ALL"]}}


class Image:
    """An archive from build.sh, unpacked in `directory`."""

    def __init__(self, archive, directory):
        def buildah(*arguments):
            store = [f"--root={directory}/store", f"--runroot={directory}/run"]
            command = [program("buildah"), "--storage-driver=vfs", *store, *arguments]
            return subprocess.check_output(command, text=True).strip()

        name = buildah("from", "--quiet", f"docker-archive:{archive}")
        self.root = Path(buildah("mount", name))
        self.config = json.loads(buildah("inspect", name))["OCIv1"]["config"]


class Container:
    """A context manager. `mounts` is {path inside: (path outside, read-only)}.

    If its environment asks NVIDIA's runtime for the cards, it gets those of `machine`. It has a
    network of its own, with loopback alone, unless `shares_network`, and likewise its own pids.
    """

    def __init__(
        self,
        image,
        machine,
        mounts,
        *,
        command=None,
        environment=None,
        security=UNPRIVILEGED,
        shares_network=False,
        shares_pids=False,
    ):
        self.image = image
        self.environment = dict(each.split("=", 1) for each in image.config["Env"])
        self.environment |= environment or {}
        self.mounts = dict(mounts)
        if self.environment["NVIDIA_VISIBLE_DEVICES"] == "all":
            self.mounts["/opt/driver"] = (BUILD / "sim", True)
            self.mounts["/opt/machine"] = (machine.directory, True)
            self.environment |= {
                "LD_LIBRARY_PATH": "/opt/driver",
                "GPU_SIM_FILE": "/opt/machine/spec",
                "GPU_SIM_HOST": str(machine.number),
                "GPU_SIM_TRACE": TRACE,
            }
        added = "".join(f",+{name.lower()}" for name in security["capabilities"].get("add", []))
        self._confined = [
            "/usr/bin/setpriv",
            f"--reuid={security['runAsUser']}",
            f"--regid={security.get('runAsGroup', 0)}",
            "--clear-groups",
            "--no-new-privs",
            "--inh-caps=-all",
            f"--bounding-set=-all{added}",
        ]
        self._command = command or image.config["Cmd"]
        self._network = [program("unshare"), "--net", "sh", "-c", OWN_NETWORK, "sh"]
        if shares_network:
            self._network = []
        self._pids = [] if shares_pids else ["--unshare-pid", "--as-pid-1"]
        self._log = machine.directory / f"container-{id(self)}.log"

    def __enter__(self):
        arguments = ["--bind", self.image.root, "/", "--proc", "/proc", "--dev", "/dev"]
        arguments += ["--perms", "1777", "--tmpfs", "/dev/shm"]
        for inside, (outside, read_only) in self.mounts.items():
            # Bubblewrap would make the directories above a mount for root alone.
            arguments += ["--perms", "755", "--dir", os.path.dirname(inside)]
            arguments += ["--ro-bind" if read_only else "--bind", outside, inside]
        arguments += ["--remount-ro", "/", "--chdir", "/", *self._pids]
        reader, writer = os.pipe()
        arguments += ["--die-with-parent", "--cap-add", "ALL", "--info-fd", str(writer)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [*self._network, program("bwrap"), *arguments, *self._confined, *self._command],
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[writer],
            )
        os.close(writer)
        with open(reader) as info:
            self.pid = json.load(info)["child-pid"]
        self._handle = os.pidfd_open(self.pid)
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop(signal.SIGKILL)
        os.close(self._handle)
        print(self.log())

    def stop(self, how=signal.SIGTERM):
        signal.pidfd_send_signal(self._handle, how)
        return self.process.wait(PATIENCE)

    def log(self):
        return self._log.read_text()

    def wait(self, condition, what):
        def check():
            assert self.process.poll() is None, self.log()
            return condition()

        return wait_until(check, what)

    def report(self):
        """What a container whose command has `--format json` printed, once it has ended."""
        self.process.wait(PATIENCE)
        log = self.log()
        return json.JSONDecoder().raw_decode(log, log.index("{\n"))[0]

    def execute(self, *command):
        """As `kubectl exec` would."""
        enter = [program("nsenter"), f"--target={self.pid}", "--mount", "--pid", "--net", "--root"]
        return subprocess.run(
            [*enter, *self._confined, *command],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )

    def has_launched(self):
        """Whether a process of this container has started a kernel on a card."""
        return self.execute("grep", "--quiet", "^cuLaunch", TRACE).returncode == 0

    def wait_for_sample(self, sample, port=9103, address=LOOPBACK):
        scrape = ("curl", "--silent", f"http://{address}:{port}/metrics")
        self.wait(lambda: f"\n{sample} " in self.execute(*scrape).stdout, sample)


def containers_of(pod, release, image, machine):
    """The pod's containers by name, with their volumes filled as its kubelet would."""
    spec = pod["spec"]
    volumes = {each["name"]: fill(each, pod, release, machine) for each in spec["volumes"]}
    service = {
        "KUBERNETES_SERVICE_HOST": LOOPBACK,
        "KUBERNETES_SERVICE_PORT": str(release.cluster.port),
    }
    return {
        name: Container(
            image,
            machine,
            {
                mount["mountPath"]: (
                    volumes[mount["name"]] / mount.get("subPath", ""),
                    mount.get("readOnly", False),
                )
                for mount in each["volumeMounts"]
            },
            command=each.get("command"),
            environment=environment_of(each, spec["nodeName"]) | service,
            security=each["securityContext"],
            # The API server is on this host's loopback.
            shares_network=name == "reporter",
        )
        for name, each in by_name(spec["containers"]).items()
    }


def fill(volume, pod, release, machine):
    """Makes a volume's directory. A hostPath is the machine's, and outlives the pod."""

    def data(kind, name):
        return release.cluster.do("GET", f"{release.path}/{kind}/{name}")["data"]

    if "hostPath" in volume:
        directory = machine.root / volume["hostPath"]["path"].lstrip("/")
        directory.mkdir(parents=True, exist_ok=True)
        return directory
    directory = machine.directory / pod["metadata"]["uid"] / volume["name"]
    directory.mkdir(parents=True)
    files = {}
    for source in volume.get("projected", {}).get("sources", [volume]):
        if "configMap" in source:
            files |= data("configmaps", source["configMap"]["name"])
        elif "secret" in source:
            encoded = data("secrets", source["secret"]["secretName"])
            files |= {name: base64.b64decode(text).decode() for name, text in encoded.items()}
        elif "serviceAccountToken" in source:
            files[source["serviceAccountToken"]["path"]] = release.token(pod)
    for name, text in files.items():
        (directory / name).write_text(text)
    return directory
