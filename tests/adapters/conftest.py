import subprocess
import sys

import pytest
from protocol_client import ADAPTERS, ROOT

sys.path.insert(0, str(ADAPTERS))


@pytest.fixture(scope="session")
def dsl_python():
    made = subprocess.run([ROOT / "ci/dsl-envs", "base"], stdout=subprocess.PIPE, text=True, check=True)
    return f"{made.stdout.strip()}/bin/python"
