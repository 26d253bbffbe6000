"""Bisections and nights over a package's releases, whose wheels the tests make."""

import json
import os
import shutil
import socket
import subprocess
import sys
import zipfile

import pytest
from scale_suite import BAD_COMPILER, GOOD_COMPILER, write_suite
from toy_compiler import bisection, story_of

# Runs the first `toycc` on PYTHONPATH, as a Python compiler is found.
DRIVER = '#!/bin/sh\nexec sh "${PYTHONPATH%%:*}/toycc/cc" "$@"\n'
NIGHTLY = """
version: 1
suites: [scale.yaml]
options: [--only, n == 67 and unroll > 1]
history: history.sqlite
budget: {repro_seconds: 0}
compilers: [{name: newest, pip: toycc, compiler: {host: ./driver}}]
"""


class Index:
    """A folder of wheels, which is all that pip sees."""

    def __init__(self, kassay):
        self.kassay = kassay
        self.folder = kassay.folder / "wheels"
        self.folder.mkdir()
        kassay.environment.update(PIP_FIND_LINKS=str(self.folder), KASSAY_PYTHON=sys.executable)
        write_suite(kassay)
        kassay.write("driver", DRIVER, executable=True)

    def publish(self, version, compiler=GOOD_COMPILER, name="toycc", files=None, requires="", tag="py3-none-any"):
        stem = f"{name.replace('-', '_')}-{version}"
        contents = {
            **({"toycc/cc": compiler} if files is None else files),
            f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
            f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
            f"{stem}.dist-info/RECORD": "",
        }
        path = self.folder / f"{stem}-{tag}.whl"
        with zipfile.ZipFile(path, "w") as wheel:
            for file, text in contents.items():
                wheel.writestr(file, text)
        return path

    def words(self, *more, package="toycc", out="out"):
        selection = ["--only", "n == 67 and unroll > 1", "--compiler", "host=./driver"]
        return ["bisect", "scale.yaml", "--pip", package, *selection, "--out", out, *more]

    def bisect(self, *more, status=0, package="toycc"):
        return self.kassay(*self.words(*more, package=package), status=status).stdout

    def installed(self):
        return sorted(
            size.parent.name.rpartition("-")[2] for size in self.kassay.folder.glob("cache/builds/pip-*/size")
        )


@pytest.fixture
def index(kassay):
    return Index(kassay)


def test_a_fix_is_found_among_the_releases_and_repro_gets_both_compilers_again(index, kassay):
    index.publish("1.8.0", BAD_COMPILER)
    index.publish("1.9.0", BAD_COMPILER)
    index.publish("1.10.0rc1")
    index.publish("1.9.5", tag="cp27-cp27m-win32")
    index.publish("1.10.0")
    output = index.bisect("--old", "1.8", "--new", "1.10.0")
    results = bisection(kassay)
    assert story_of(results) == [("wrong", "pass", "fix", "1.10.0")]
    assert (results["revisions"], results["builds"]) == (3, 3)
    assert "--pip toycc --old 1.8.0 --new 1.10.0" in output

    shutil.rmtree(kassay.folder / "cache")
    kassay("repro", "out", "--budget", 0, "--out", "repro", status=0)
    [issue] = kassay.folder.glob("repro/*/ISSUE.md")
    assert "1.10.0" in issue.read_text()
    assert index.installed() == ["1.10.0", "1.9.0"]


def test_a_release_that_does_not_install_is_untestable(index, kassay):
    index.publish("1.0")
    index.publish("1.1").write_text("cut short")
    index.publish("1.2", BAD_COMPILER)
    index.bisect("--old", "1.0", "--new", "1.2")
    results = bisection(kassay)
    assert results["transitions"][0]["suspects"] == ["1.1", "1.2"]
    assert "pip install toycc==1.1 failed" in results["timeline"][1]["untestable"]
    assert index.installed() == ["1.0", "1.2"]


def test_two_searches_share_the_cache_which_can_be_moved_and_is_capped(index, kassay):
    index.publish("1.0")
    index.publish("2.0", BAD_COMPILER)
    searches = [kassay.start(*index.words("--releases", "1.0,2.0", out=out)) for out in ("one", "two")]
    outputs = "".join(search.communicate()[0] for search in searches)
    assert [search.returncode for search in searches] == [0, 0], outputs
    assert outputs.count("install 1.0") == outputs.count("install 2.0") == 1

    # An install that was interrupted has no size, and is not believed.
    [older] = kassay.folder.glob("cache/builds/pip-*-1.0")
    (older / "size").unlink()
    (older / "packages/toycc/cc").unlink()
    assert "install 1.0" in index.bisect("--releases", "1.0,2.0")

    shutil.move(index.folder, kassay.folder / "gone")
    shutil.copytree(kassay.folder / "cache/builds", kassay.folder / "elsewhere/builds")
    assert "install" not in index.bisect("--releases", "1.0,2.0", "--cache", "elsewhere")
    assert story_of(bisection(kassay)) == [("pass", "wrong", "regression", "2.0")]

    shutil.move(kassay.folder / "gone", index.folder)
    index.publish("3.0", BAD_COMPILER)
    output = index.bisect("--releases", "2.0,3.0", "--build-cache-size", 0)
    assert index.installed() == ["3.0"]
    assert "Both ends give wrong for 1 of 2 variants: y" in output


@pytest.mark.parametrize(
    ("package", "words", "message"),
    [
        ("toycc", ["--old", "1.0", "--new", "7"], "toycc has no release '7' for this Python. pip lists 1.0, 2.0"),
        ("toycc", ["--old", "2.0", "--new", "1.0"], "--new 1.0 is not newer than --old 2.0"),
        ("toycx", ["--old", "1.0", "--new", "2.0"], "pip finds no release of toycx"),
        ("toycc>=1", ["--old", "1.0", "--new", "2.0"], "is not the name of a package"),
        ("toycc", ["--releases", "../1.0,2.0"], "is not a version"),
        ("toycc", ["--old", "1.0", "--new", "2.0", "--build", "make"], "leave out --repo, --build and --bundle"),
        ("toycc", ["--old", "1.0"], "--pip PACKAGE --old VERSION --new VERSION"),
    ],
)
def test_a_mistake_installs_nothing(index, package, words, message):
    index.publish("1.0")
    index.publish("2.0")
    assert message in index.bisect(*words, package=package, status=2)
    assert index.installed() == []


def test_an_unreachable_index_is_named_though_other_wheels_are_found(index, kassay):
    index.publish("1.0")
    index.publish("2.0")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/simple"
        kassay.environment.update(PIP_NO_INDEX="0", PIP_INDEX_URL=address, PIP_CONFIG_FILE=os.devnull, no_proxy="*")
        kassay.environment.pop("PIP_EXTRA_INDEX_URL", None)
        assert f"cannot reach the index at {address}" in index.bisect("--old", "1.0", "--new", "2.0", status=3)


def test_nvcc_comes_with_the_parts_of_its_own_release(index, kassay):
    index.publish("13.1.9", name="nvidia-cuda-nvcc", files={"nvidia/cu13/bin/nvcc": ""})
    for name in ("nvidia-nvvm", "nvidia-cuda-crt", "nvidia-cuda-runtime", "nvidia-cuda-cccl"):
        for version in ("13.1.9", "13.2.0"):
            index.publish(version, name=name, files={f"nvidia/cu13/{name}": version})
    index.bisect("--releases", "13.1.9,13.2.0", package="nvidia-cuda-nvcc", status=3)
    parts = kassay.folder.glob("cache/builds/pip-*-13.1.9/packages/nvidia/cu13/nvidia-*")
    assert [part.read_text() for part in parts] == ["13.1.9"] * 4


def test_a_night_follows_the_newest_wheel_and_outlives_a_cleaned_workspace(index, kassay):
    kassay.write("nightly.yaml", NIGHTLY)
    index.publish("1.0")
    kassay("nightly", "nightly.yaml", "--out", "first", status=0)
    index.publish("1.1", BAD_COMPILER)
    index.publish("1.2", BAD_COMPILER)
    kassay("nightly", "nightly.yaml", "--out", "second", status=1)
    assert kassay.results("second/newest")["revision"] == "1.2"

    shutil.rmtree(kassay.folder / "second")
    assert "measure" not in kassay("nightly", "nightly.yaml", "--out", "third", status=1).stdout
    [found] = kassay.results("third/newest")["investigations"]
    assert found["conclusions"][0] == "regression (pass to wrong) at 1.1"
    assert found["bisection"].startswith(str(kassay.folder / "third")) and os.path.exists(found["bisection"])
    assert os.path.exists(found["repro"] + "/run.sh")

    shutil.rmtree(kassay.folder / "third")
    kassay.write("nightly.yaml", NIGHTLY.replace("repro_seconds", "signatures"))
    kassay("nightly", "nightly.yaml", "--out", "fourth", status=1)
    [kept] = kassay.results("fourth/newest")["investigations"]
    assert (kept["bisection"], kept["repro"], kept["issue"]) == ("", "", found["issue"])


@pytest.mark.parametrize(
    ("keys", "message"), [("pip: toycc==1", "a package's name"), ("pip: a, repo: b", "not from both")]
)
def test_a_mistake_in_the_pip_key_is_refused(index, kassay, keys, message):
    kassay.write("nightly.yaml", NIGHTLY.replace("pip: toycc", keys))
    assert message in kassay("nightly", "nightly.yaml", "--check", status=2).stdout


def test_a_change_in_the_code_is_found_with_no_reference_and_shown_on_the_page(index, kassay):
    suite = kassay.folder / "scale.yaml"
    suite.write_text(suite.read_text().partition("reference:")[0])
    for name, flags in {"a": "", "b": "-g", "c<i>": "-g -DSHORT_LOOP"}.items():
        kassay.write(f"cc-{name}", f'#!/bin/sh\nexec c++ {flags} "$@"\n', executable=True)
    words = ["bisect", "scale.yaml", "--only", "n == 67", "--releases", "a,b,c<i>", "--compiler", "host=./cc-{rev}"]
    assert "no reference: add `reference`, or give --compile-only" in kassay(*words, "--out", "out", status=2).stdout
    assert "give --compile-only" in kassay("run", "scale.yaml", "--out", "run", status=2).stdout

    kassay(*words, "--code", "--out", "out", status=0)
    [transition] = bisection(kassay)["transitions"]
    assert (transition["commit"], transition["variants"]) == ("c<i>", ["scale/n=67,unroll=4"])
    assert ".loc" not in transition["diff"] and ".debug" not in transition["diff"]
    page = (kassay.folder / "out/report.html").read_text()
    assert "the generated code at c&lt;i&gt;" in page and "<ins>+" in page and "<i>" not in page

    kassay(*words, "--code-matching", r"\.globl.*", "--out", "out", status=0)
    assert bisection(kassay)["transitions"] == []
    assert "--code-matching: missing" in kassay(*words, "--code-matching", "(", status=2).stdout


def test_a_rerun_line_tests_the_same_compiler_from_another_folder(index, kassay):
    kassay.write("old/toycc/cc", BAD_COMPILER)
    options = ["--compiler=host=./driver", "--env=PYTHONPATH=old", "--env=TOOL=old/toycc/cc", "--env=FAST_PATH=1"]
    output = kassay("run", "scale.yaml", "--only", "n == 67 and unroll == 4", *options, "--out", "out", status=1).stdout
    old = kassay.folder / "old"
    expected = {"PYTHONPATH": str(old), "TOOL": str(old / "toycc/cc"), "FAST_PATH": "1"}
    assert json.loads((kassay.folder / "out/results.json").read_text())["settings"]["environment"] == expected

    line = output.partition("rerun: kassay")[2].splitlines()[0]
    rerun = ["sh", "-c", f'"$0" {line}', kassay.program]
    options = {"cwd": index.folder, "env": kassay.environment, "capture_output": True, "text": True}
    assert "1 wrong" in subprocess.run(rerun, **options).stdout
    shutil.rmtree(old)
    assert f"PYTHONPATH names {old}, which does not exist" in subprocess.run(rerun, **options).stderr
