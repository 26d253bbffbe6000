"""Fixtures for tests that drive the built program as a user would."""

import json
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("KASSAY", ROOT / "build" / "kassay")).resolve()


class Kassay:
    """Runs the program in a folder of its own, with a cache of its own and no package index."""

    def __init__(self, folder):
        self.folder = folder
        self.program = PROGRAM
        self.environment = {**os.environ, "KASSAY_CACHE": str(folder / "cache"), "PIP_NO_INDEX": "1"}

    def write(self, name, text, executable=False):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        if executable:
            path.chmod(0o755)
        return path

    def start(self, *words):
        command = [self.program, *map(str, words)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def __call__(self, *words, status=None, timeout=600):
        """Returns the finished process, with all it printed in `stdout`. Checks `status` if that is given."""
        with self.start(*words) as process:
            try:
                output, _ = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert status is None or process.returncode == status, f"exit {process.returncode}:\n{output}"
        return subprocess.CompletedProcess(process.args, process.returncode, output)

    def results(self, out="out"):
        return json.loads((self.folder / out / "results.json").read_text())

    def run(self, *words, status=None, out="out"):
        """`kassay run`, returning the variants of results.json."""
        done = self("run", *words, "--out", out, status=status)
        assert (self.folder / out / "results.json").exists(), done.stdout
        return self.results(out)["variants"]


@pytest.fixture
def kassay(tmp_path):
    return Kassay(tmp_path)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def program():
    return PROGRAM


@pytest.fixture
def python(root):
    """A GPU needs a torch with CUDA, which the pinned environment may lack."""
    given = os.environ.get("KASSAY_TEST_PYTHON")
    return given or subprocess.check_output([root / "ci/dsl-envs"], text=True).strip() + "/bin/python"


def has_gpu():
    return shutil.which("nvidia-smi") and subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode == 0


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not has_gpu():
        pytest.skip("needs an NVIDIA GPU")
