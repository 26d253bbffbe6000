"""An installed program finds its data from anywhere, and needs nothing of the build."""

import json
import shutil
import subprocess

import pytest


def from_archive(build, folder):
    subprocess.run(["cpack", "-B", folder / "packed"], cwd=build, check=True, capture_output=True)
    (archive,) = (folder / "packed").glob("kassay-*.tar.gz")
    subprocess.run(["tar", "xf", archive, "-C", folder], check=True)
    return folder / archive.name.removesuffix(".tar.gz")


def from_cmake_install(build, folder):
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "prefix"], check=True, capture_output=True)
    return folder / "prefix"


@pytest.mark.parametrize("install", [from_archive, from_cmake_install])
def test_installed_program_runs_bisects_and_writes_a_repro(kassay, tmp_path, install):
    build = kassay.program.parent
    if not (build / "CPackConfig.cmake").exists():
        pytest.skip("the program under test is not in a build folder")
    moved = shutil.move(install(build, tmp_path), tmp_path / "moved elsewhere")
    kassay.program = moved / "bin" / "kassay"
    libraries = subprocess.run(["ldd", kassay.program], check=True, capture_output=True, text=True).stdout
    assert all(str(moved) in line for line in libraries.splitlines() if "libgit2" in line or "libyaml" in line)
    assert f"Data: {moved}" in kassay("doctor", status=0).stdout

    kassay("init", status=0)
    one = ["--only", "dtype == f32 and tile == 8 and m == 16 and not derived"]
    assert [variant["verdict"] for variant in kassay.run("suite.yaml", *one, status=0)] == ["pass"]

    kassay.write("old/cxx", '#!/bin/sh\nexec c++ "$@"\n', executable=True)
    kassay.write("new/cxx", '#!/bin/sh\nexec c++ "$@" -w -DT=unsigned\n', executable=True)
    compiler = f"host={tmp_path}/{{rev}}/cxx"
    kassay("bisect", "suite.yaml", *one, "--releases", "old,new", "--compiler", compiler, "--out", "found", status=0)
    (transition,) = json.loads((tmp_path / "found/bisect.json").read_text())["transitions"]
    assert (transition["kind"], transition["commit"]) == ("regression", "new")

    kassay("repro", "found", "--out", "repros", "--budget", "0", status=0)
    assert len(list((tmp_path / "repros").glob("*/ISSUE.md"))) == 1
