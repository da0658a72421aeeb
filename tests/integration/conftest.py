import pytest

from harness import Machine


@pytest.fixture
def machine(tmp_path):
    """Makes a Machine that runs one quick probe in rapid cycles, unless told otherwise."""

    def make(spec, **settings):
        return Machine(tmp_path, spec, **({"interval": "500ms", "probes": ["sm_int"]} | settings))

    return make
