"""What a reply's `depends` holds, and what a worker does when one of those files changes."""

import textwrap

import numpy as np
import pytest
from protocol_client import Worker

X = {"x": np.zeros(2)}


class Project:
    """A reference in `project`, and a `site-packages` beside it."""

    def __init__(self, folder):
        self.folder = folder
        self.packages = folder / "lib/site-packages"
        self.packages.mkdir(parents=True)
        (folder / "scratch").mkdir()
        self.worker = Worker("reference", folder / "scratch", PYTHONPATH=str(self.packages))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return str(path)

    def call(self, file="project/ref.py"):
        reply, tensors = self.worker.reference(f"{self.folder / file}:f", X, {"y": [2]})
        assert reply["status"] == "ok", reply
        return tensors["y"][0], reply.get("depends")


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    with made.worker:
        yield made


def test_an_installed_package_is_listed_and_never_served_stale(project):
    project.write("lib/site-packages/ops/__init__.py", "from .impl import STEP\n")
    impl = project.write("lib/site-packages/ops/impl.py", "STEP = 1\n")
    project.write("project/ref.py", "def f(x):\n    from ops import STEP\n    return x + STEP\n")
    value, depends = project.call()
    assert value == 1
    assert impl in depends
    project.write("lib/site-packages/ops/impl.py", "STEP = 2\n")
    assert project.call()[0] == 2


def test_data_and_code_that_bypass_import_are_listed(project):
    table = project.write("project/table.txt", "3")
    script = project.write("elsewhere/script.py", "STEP = 4\n")
    source = f"""
        import runpy
        STEP = int(open({table!r}).read()) + runpy.run_path({script!r})["STEP"]
        def f(x):
            return x + STEP
    """
    project.write("project/ref.py", source)
    value, depends = project.call()
    assert value == 7
    assert {table, script} <= set(depends)
    project.write("project/table.txt", "5")
    assert project.call()[0] == 9


def test_a_framework_is_listed_as_one_file(project):
    source = project.write("project/ref.py", "import json, numpy.linalg\ndef f(x):\n    return x\n")
    depends = project.call()[1]
    assert source in depends
    assert [file.rpartition("/")[2] for file in depends if "numpy" in file] == ["RECORD"]
    assert len(depends) < 10


def test_code_that_starts_a_program_has_no_list(project):
    project.write("project/ref.py", "import subprocess\ndef f(x):\n    subprocess.run(['true'])\n    return x\n")
    assert project.call()[1] is None


def test_the_list_does_not_grow_with_each_new_source(project):
    for number in range(20):
        source = project.write(f"project/ref{number}.py", f"def f(x):\n    return x + {number}\n")
        value, depends = project.call(f"project/ref{number}.py")
        assert value == number
    assert [file for file in depends if "/project/" in file] == [source]
    project.write("project/ref0.py", "def f(x):\n    return x + 7\n")
    assert project.call("project/ref0.py")[0] == 7
