import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.shell import Shell

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=20, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=1000, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def shell(tmp_path):
    """Runs `routerd` in an empty folder, where it sees only the networks that this test started."""
    with Shell(tmp_path) as running:
        yield running
