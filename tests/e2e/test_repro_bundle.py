"""A finding that a bundle gave on another machine, whose folders are gone when its results come back."""

import shutil

import pytest
from host_suite import TRIPLE, write_builds
from repro_folder import make_repros


@pytest.fixture
def bad(kassay):
    write_builds(kassay, 1, f"{TRIPLE}\ny[5] += ERROR;")
    for label, error in {"1.0": 0, "2.0": 1}.items():
        compiler = kassay.write(f"bin/{label}", f'#!/bin/sh\nexec c++ -DERROR={error} "$@"\n', executable=True)
        kassay("bundle", "suite.yaml", f"--compiler=host={compiler}", "--label", label, "--out", "bundle", status=0)
    shutil.copytree(kassay.folder / "bundle", kassay.folder / "there/bundle")
    kassay.run("there/bundle", status=1)
    shutil.rmtree(kassay.folder / "there")
    return compiler


def test_the_suite_and_both_compilers_are_found_here(kassay, bad):
    [repro] = make_repros(kassay, "--budget", 0)
    assert "`run.sh` exits 1" in repro.issue and "`run.sh` exits 0" in repro.issue
    assert "`build = 0`" in repro.issue and "has changed" not in repro.issue
    runner = kassay.write("far", '#!/bin/sh\ncp "$1" "$1.far" && echo copied && "$1.far"\n', executable=True)
    assert "copied" in repro.run(1, CXX=bad, RUNNER=runner)


def test_what_has_moved_can_be_named(kassay, bad):
    (kassay.folder / "suite.yaml").unlink()
    moved = bad.rename(kassay.folder / "moved")
    [repro] = make_repros(kassay, "--budget", 0, status=3)
    assert "name it with --suite" in repro.issue
    [repro] = make_repros(kassay, "--budget", 0, "--suite", "bundle", status=3)
    assert "the default compiler was used" in repro.issue
    [repro] = make_repros(kassay, "--budget", 0, "--suite", "bundle", f"--compiler=host={moved}")
    repro.run(1, CXX=moved)


def test_an_edit_since_the_run_is_noted(kassay, bad):
    write_builds(kassay, 1, f"{TRIPLE}\ny[6] += ERROR;")
    [repro] = make_repros(kassay, "--budget", 0)
    assert "kernel.cpp has changed since" in repro.issue
