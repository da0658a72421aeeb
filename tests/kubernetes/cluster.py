"""A real control plane on loopback. It has no kubelet, so its pods exist only as objects."""

import contextlib
import json
import secrets
import socket
import ssl
import subprocess
import urllib.error
import urllib.request

from chart import CHART, helm, program
from harness import PATIENCE, wait_until

LOOPBACK = "127.0.0.1"
CONDITION = "GpuSelftestFailed"
TAINT = "gpu-selftest/failed"


def free_port():
    with socket.socket() as listener:
        listener.bind((LOOPBACK, 0))
        return listener.getsockname()[1]


class Cluster:
    """etcd, the API server, and the controllers that turn a DaemonSet into pods."""

    def __init__(self, directory):
        self.directory = directory
        self.port = free_port()
        self.url = f"https://{LOOPBACK}:{self.port}"
        self.certificate = directory / "apiserver.crt"
        self.kubeconfig = directory / "kubeconfig"
        self._store = f"http://{LOOPBACK}:{free_port()}"
        self._admin = secrets.token_hex()
        self._processes = {}

    @contextlib.contextmanager
    def running(self):
        try:
            self._write_credentials()
            self._start_store()
            self.start_api_server()
            self._start(
                "kube-controller-manager",
                f"--kubeconfig={self.kubeconfig}",
                f"--root-ca-file={self.certificate}",
                "--controllers=daemonset,root-ca-cert-publisher",
                "--leader-elect=false",
                "--secure-port=0",
            )
            yield self
        finally:
            for name in list(self._processes):
                self._stop(name)

    def _write_credentials(self):
        subprocess.run(
            [program("openssl"), "genrsa", "-out", self.directory / "tokens.key", "2048"],
            capture_output=True,
            check=True,
        )
        (self.directory / "users.csv").write_text(f"{self._admin},admin,1,system:masters\n")
        server = {"server": self.url, "certificate-authority": str(self.certificate)}
        config = {
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "admin", "user": {"token": self._admin}}],
        }
        self.kubeconfig.touch(0o600)
        self.kubeconfig.write_text(json.dumps(config))

    def _start(self, name, *arguments):
        with (self.directory / f"{name}.log").open("a") as log:
            self._processes[name] = subprocess.Popen(
                [program(name), *arguments],
                env={},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def _stop(self, name):
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def _start_store(self):
        peer = f"http://{LOOPBACK}:{free_port()}"
        self._start(
            "etcd",
            f"--data-dir={self.directory}/etcd",
            f"--listen-client-urls={self._store}",
            f"--advertise-client-urls={self._store}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )

    def start_api_server(self):
        self._start(
            "kube-apiserver",
            f"--etcd-servers={self._store}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={self.port}",
            f"--cert-dir={self.directory}",
            f"--token-auth-file={self.directory}/users.csv",
            f"--service-account-key-file={self.directory}/tokens.key",
            f"--service-account-signing-key-file={self.directory}/tokens.key",
            f"--service-account-issuer={self.url}",
            "--authorization-mode=Node,RBAC",
            "--allow-privileged",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=10.0.0.0/24",
        )

        def is_ready():
            for name, process in self._processes.items():
                assert process.poll() is None, (self.directory / f"{name}.log").read_text()
            with contextlib.suppress(OSError):
                return self.ask("GET", "/readyz")[0] == 200

        wait_until(is_ready, "the API server")

    def stop_api_server(self):
        self._stop("kube-apiserver")

    def ask(self, method, path, body=None, token=None):
        """The answer's code and text. A PATCH is a strategic merge."""
        kind = "strategic-merge-patch+json" if method == "PATCH" else "json"
        request = urllib.request.Request(
            self.url + path,
            json.dumps(body).encode() if body else None,
            {
                "Authorization": f"Bearer {token or self._admin}",
                "Content-Type": f"application/{kind}",
            },
            method=method,
        )
        trust = ssl.create_default_context(cafile=self.certificate)
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
        )
        try:
            with opener.open(request, timeout=PATIENCE) as answer:
                return answer.status, answer.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def kubectl(self, *arguments):
        """The output of a command of the administrator's, which must succeed."""
        environment = {"KUBECONFIG": self.kubeconfig, "HOME": self.directory}
        command = [program("kubectl"), *arguments]
        return subprocess.check_output(command, env=environment, text=True, timeout=PATIENCE)

    def do(self, method, path, body=None):
        """A request of the administrator's, which must succeed."""
        code, text = self.ask(method, path, body)
        assert code < 300, text
        return json.loads(text)


class Node:
    """A Node that is ready, and has a taint of someone else's."""

    def __init__(self, cluster, labels):
        self.cluster = cluster
        self.name = f"node-{secrets.token_hex(4)}.example.org"
        self.path = f"/api/v1/nodes/{self.name}"
        self._body = {
            "metadata": {"name": self.name, "labels": labels},
            "spec": {"taints": [{"key": "nvidia.com/gpu", "value": "a", "effect": "NoSchedule"}]},
            "status": {
                "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
                "capacity": {"nvidia.com/gpu": "2"},
            },
        }
        self.register()

    def register(self):
        self.cluster.do("POST", "/api/v1/nodes", self._body)

    def read(self):
        return self.cluster.do("GET", self.path)

    def conditions(self):
        return {each["type"]: each for each in self.read()["status"]["conditions"]}

    def taints(self):
        return {each["key"]: each for each in self.read()["spec"].get("taints", [])}

    def wait_for(self, status, *, tainted, saying=""):
        """Returns the chart's condition, once it and the taint are like this."""

        def check():
            condition = self.conditions().get(CONDITION, {})
            fits = condition.get("status") == status and saying in condition["message"]
            return fits and (TAINT in self.taints()) == tainted and condition

        return wait_until(check, f"{CONDITION}={status}, {tainted=}, {saying=}")


class Release:
    """The chart, installed in a namespace of its own, for the nodes that add_node() makes."""

    def __init__(self, cluster, **values):
        self.cluster = cluster
        self.namespace = f"gpu-{secrets.token_hex(4)}"
        self.path = f"/api/v1/namespaces/{self.namespace}"
        self.values = {"nodeSelector": {"release": self.namespace}} | values
        self.upgrade()

    def helm(self, *arguments, values=None):
        kubeconfig = self.cluster.kubeconfig
        done = helm(*arguments, "-n", self.namespace, values=values, kubeconfig=kubeconfig)
        assert done.returncode == 0, done.stderr

    def upgrade(self, **changes):
        self.values |= changes
        arguments = ("upgrade", "--install", "--create-namespace", "gpu-selftest", CHART)
        self.helm(*arguments, values=self.values)

    def add_node(self):
        return Node(self.cluster, {"release": self.namespace})

    def pods(self):
        """{node's name: pod}, each put on its node as the scheduler would."""
        pods = {}
        for pod in self.cluster.do("GET", f"{self.path}/pods")["items"]:
            affinity = pod["spec"]["affinity"]["nodeAffinity"]
            term = affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
            node = term[0]["matchFields"][0]["values"][0]
            pods[node] = pod
            if "nodeName" not in pod["spec"]:
                name = pod["metadata"]["name"]
                binding = {"metadata": {"name": name}, "target": {"name": node}}
                self.cluster.ask("POST", f"{self.path}/pods/{name}/binding", binding)
        return pods

    def pod_on(self, node):
        def check():
            pod = self.pods().get(node.name)
            return pod and "nodeName" in pod["spec"] and pod

        return wait_until(check, f"a pod on {node.name}")

    def token(self, pod=None):
        """Of the chart's service account; with a pod, the one that its kubelet would ask for."""
        account = pod["spec"]["serviceAccountName"] if pod else "gpu-selftest"
        spec = {"boundObjectRef": {"kind": "Pod", "name": pod["metadata"]["name"]}} if pod else {}
        path = f"{self.path}/serviceaccounts/{account}/token"
        return self.cluster.do("POST", path, {"spec": spec})["status"]["token"]

    def wait_for_grants(self):
        """The API server takes a moment to act on a new role and a new policy."""
        node = Node(self.cluster, {})
        path, token = f"{node.path}/status?dryRun=All", self.token()
        wait_until(
            lambda: (
                "only its own node" in self.cluster.ask("PATCH", path, {"status": {}}, token)[1]
            ),
            "the policy",
        )
