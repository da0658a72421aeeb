"""The chart, and the real Helm to render it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from harness import PATIENCE

SOURCE = Path(__file__).resolve().parents[2]
CHART = SOURCE / "packaging/helm/gpu-selftest"
CONTAINER = SOURCE / "packaging/container"
# Where prerequisites.sh puts Helm and the control plane.
TOOLS = Path(os.environ.get("GPU_SELFTEST_KUBERNETES", SOURCE / ".tools/kubernetes"))


def program(name):
    path = shutil.which(name, path=f"{TOOLS}/bin:{os.environ['PATH']}")
    return path or pytest.skip(f"{name} is not installed")


def helm(*arguments, values=None, kubeconfig=os.devnull):
    """Never reaches a cluster but the one of `kubeconfig`."""
    environment = {"PATH": os.environ["PATH"], "HOME": "/nonexistent", "KUBECONFIG": kubeconfig}
    return subprocess.run(
        [program("helm"), *arguments, *(["--values", "-"] if values else [])],
        input=json.dumps(values),
        env=environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )


def render(chart=CHART, namespace="gpu", **values):
    """The objects of a release, as {(kind, name): object}."""
    done = helm("template", "gpu-selftest", chart, "--namespace", namespace, values=values)
    assert done.returncode == 0, done.stderr
    objects = filter(None, yaml.safe_load_all(done.stdout))
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


def by_name(items):
    return {item["name"]: item for item in items}


def environment_of(container, node):
    """As the kubelet of that node would give it."""
    fields = {"spec.nodeName": node}
    return {
        each["name"]: each["value"]
        if "value" in each
        else fields[each["valueFrom"]["fieldRef"]["fieldPath"]]
        for each in container["env"]
    }
