import os
import tempfile

import pytest

from harness import BUILD, Machine


@pytest.fixture
def machine(tmp_path):
    """Makes a Machine that runs one quick probe in rapid cycles, unless told otherwise."""

    def make(spec, **settings):
        return Machine(tmp_path, spec, **({"interval": "500ms", "probes": ["sm_int"]} | settings))

    return make


@pytest.fixture
def open_machine():
    """A machine whose files any user can reach."""
    if os.geteuid() != 0 or any(not path.stat().st_mode & 1 for path in BUILD.parents):
        pytest.skip("this needs root, and a build that nobody can reach")
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        yield Machine(directory, "ok", interval="200ms", probes=["sm_int"], timeout="1h")
