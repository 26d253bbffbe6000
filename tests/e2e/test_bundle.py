"""Binaries that are compiled in one place and run in another."""

import json
import shutil

import pytest
from conftest import Kassay
from host_suite import verdicts, write_builds, write_wrapper


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    """Holds a bundle of two binaries by each of two compilers, the second of which miscompiles."""
    kassay = Kassay(tmp_path_factory.mktemp("builder"))
    write_builds(kassay, 2, "for (int i = 0; i < 128; ++i) y[i] = FACTOR * x[i];")
    for label, factor in [("1.9", 3), ("1.10", 4)]:
        compiler = write_wrapper(kassay, flags=f"-DFACTOR={factor}")
        kassay("bundle", "suite.yaml", compiler, "--label", f"cc-{label}", "--out", "bundle", status=0)
    for name in ["suite.yaml", "kernel.cpp", "wrapper"]:
        (kassay.folder / name).unlink()
    return kassay


@pytest.fixture
def bundle(kassay, builder):
    kassay.environment["PATH"] = "/nonexistent"
    return shutil.copytree(builder.folder / "bundle", kassay.folder / "bundle")


def test_labels_become_an_axis_and_no_compiler_is_needed(kassay, bundle):
    variants = kassay.run(bundle, status=1)
    found = [(variant["params"]["compiler"], variant["verdict"]) for variant in variants]
    assert found == [("cc-1.9", "pass")] * 2 + [("cc-1.10", "wrong")] * 2
    assert kassay.results()["compiles"] == 0


def test_one_label_may_be_chosen(kassay, bundle):
    variants = kassay.run(bundle, "--label", "cc-1.9", status=0)
    assert [variant["id"] for variant in variants] == ["tiny/build=0", "tiny/build=1"]
    assert "cc-1.9" in kassay("run", bundle, "--label", "cc-1.8", status=2).stdout


@pytest.mark.parametrize(
    "harm, cause",
    [
        (lambda file: file.write_bytes(file.read_bytes()[:-1]), "checksum"),
        (lambda file: file.write_bytes(file.read_bytes().replace(b"binary 1", b"binary 2", 1)), "newer kassay"),
        (lambda file: file.unlink(), "does not hold"),
    ],
    ids=["damaged", "newer", "missing"],
)
def test_a_bad_binary_is_an_error_of_its_own_variant(kassay, bundle, harm, cause):
    harm(min((bundle / "binaries").iterdir()))
    variants = kassay.run(bundle)
    [error] = [variant for variant in variants if variant["verdict"] == "error"]
    assert len(variants) == 4 and cause in error["detail"]


def test_a_bundle_that_lost_a_label_is_refused(kassay, bundle):
    next(file for file in (bundle / "labels").iterdir() if "cc-1.10" in file.read_text()).unlink()
    assert "incomplete" in kassay("run", bundle, status=2).stdout


@pytest.mark.parametrize("manifest, cause", [('{"version": 2}', "newer release"), ('{"vers', "damaged")])
def test_a_manifest_that_cannot_be_read_is_refused_and_kept(kassay, bundle, manifest, cause):
    (bundle / "bundle.json").write_text(manifest)
    write_builds(kassay, 1)
    assert cause in kassay("run", bundle, status=2).stdout
    assert cause in kassay("bundle", "suite.yaml", "--out", bundle, status=2).stdout
    assert (bundle / "bundle.json").read_text() == manifest


def test_an_edited_kernel_does_not_get_the_old_binary(kassay, bundle):
    write_builds(kassay, 2)
    assert verdicts(kassay.run("suite.yaml", "--bundle", bundle, "--label", "cc-1.9", status=3)) == ["error"] * 2


def test_an_edited_header_voids_the_labels_that_were_made_before(kassay):
    write_builds(kassay, 1, preamble='#include "helper.h"')
    kassay.write("helper.h", "// First.")
    kassay("bundle", "suite.yaml", "--label", "a", "--out", "bundle", status=0)
    kassay.write("helper.h", "// Second.")
    [variant] = kassay.run("suite.yaml", "--bundle", "bundle", status=3)
    assert "another version of helper.h" in variant["detail"]
    write_builds(kassay, 1)
    kassay("bundle", "suite.yaml", "--label", "b", "--out", "bundle", status=0)
    assert verdicts(kassay.run("bundle", status=3)) == ["error", "pass"]


def test_only_what_was_never_selected_is_left_out(kassay):
    write_builds(kassay, 4)
    stop = write_wrapper(kassay, before='case "$*" in *BUILD=1*) kill -INT $PPID; sleep 9;; esac')
    kassay("bundle", "suite.yaml", stop, "--only", "build < 3", "--jobs", 1, "--out", "bundle", status=130)
    assert verdicts(kassay.run("bundle", status=3)) == ["pass", "error", "error"]
    assert verdicts(kassay.run("bundle", "--set", "build=0,7", status=3)) == ["pass", "error"]


def test_a_bundle_with_no_hashes_of_its_sources_runs_whole(kassay, bundle):
    for file in (bundle / "labels").iterdir():
        file.write_text(json.dumps({key: json.loads(file.read_text())[key] for key in ("suite", "file", "compiler")}))
    assert verdicts(kassay.run(bundle, status=1)) == ["pass", "pass", "wrong", "wrong"]
