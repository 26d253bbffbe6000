"""A toolchain that cannot compile anything is the machine's trouble, and no finding."""

import pytest
from host_suite import verdicts, write_builds, write_suite, write_wrapper


@pytest.mark.parametrize(
    "complaint",
    [
        "c++: error: unrecognized command line option '-std=c++20'",
        "cc1plus: internal compiler error: Segmentation fault",
        "ptxas error   : Feature 'x' requires .target sm_90 or higher",
    ],
)
def test_a_compiler_that_refuses_everything_gives_errors(kassay, complaint):
    write_builds(kassay, 2, unsupported_if=["error"])
    broken = write_wrapper(kassay, f'case "$*" in *-std=*) echo "{complaint}"; exit 1;; esac')
    for variant in kassay.run("suite.yaml", broken, status=3):
        assert variant["verdict"] == "error" and "even a trivial kernel" in variant["detail"]


def test_the_trivial_kernel_is_compiled_once_and_only_after_a_failure(kassay):
    counting = write_wrapper(kassay, 'case "$*" in *trivial.cpp*) echo >> "$(dirname "$0")/probes";; esac')
    write_builds(kassay, 2)
    kassay.run("suite.yaml", counting, status=0)
    assert not (kassay.folder / "probes").exists()
    write_builds(kassay, 2, "no such statement;")
    assert verdicts(kassay.run("suite.yaml", counting, status=1)) == ["compile-error"] * 2
    assert (kassay.folder / "probes").read_text() == "\n"


def test_a_bundle_holds_no_findings_from_a_broken_compiler(kassay):
    write_suite(kassay)
    broken = write_wrapper(kassay, 'echo "c++: error: no"; exit 1')
    kassay("bundle", "suite.yaml", broken, "--out", "bundle", status=3)
    assert verdicts(kassay.run("bundle", status=3)) == ["error"]


def test_doctor_compiles_the_trivial_kernel_too(kassay):
    broken = write_wrapper(kassay, 'case "$*" in *-std=*) echo "c++: error: no such standard"; exit 1;; esac')
    printed = kassay("doctor", broken, status=0).stdout
    assert "broken  host" in printed and "no such standard" in printed
    assert "found   host" in kassay("doctor", status=0).stdout


def test_a_compiler_without_the_standard_headers_gives_errors(kassay):
    write_suite(kassay, preamble="#include <vector>")
    assert verdicts(kassay.run("suite.yaml", write_wrapper(kassay, flags="-nostdinc++"), status=3)) == ["error"]


def test_a_compiler_that_hangs_on_everything_gives_errors(kassay):
    write_suite(kassay)
    waiting = write_wrapper(kassay, 'case "$*" in *-std=*) sleep 600;; esac')
    assert verdicts(kassay.run("suite.yaml", waiting, "--timeout", 0.5, status=3)) == ["error"]


def test_a_kernels_own_words_are_not_the_machines(kassay):
    write_suite(kassay, preamble='static_assert(false, "this tile runs out of memory");')
    assert verdicts(kassay.run("suite.yaml", status=1)) == ["compile-assert"]
