import pytest

from cluster import Cluster
from harness import Machine


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")).running() as running:
        yield running


@pytest.fixture
def examined(tmp_path):
    """Makes a Machine that has stored the verdicts of one quick exam."""

    def make(spec, **settings):
        quick = {"interval": "500ms", "probes": ["sum_atomic"], "buffer": "1MiB"}
        machine = Machine(tmp_path, spec, **(quick | settings))
        machine.cli("run")
        return machine

    return make
