"""The compile cache saves compiles, and never gives a stale or damaged binary."""

import subprocess

from host_suite import verdicts, write_builds, write_suite, write_wrapper

SCALED = "for (int i = 0; i < 128; ++i) y[i] = FACTOR * x[i];"


def outcome(kassay, *words):
    """The verdicts of a run, and the number of its compiles."""
    return verdicts(kassay.run("suite.yaml", *words)), kassay.results()["compiles"]


def entries(kassay):
    return [path for path in (kassay.folder / "cache" / "binaries").rglob("*") if path.is_file()]


def test_an_edited_header_is_compiled_again(kassay):
    kassay.write("outer.h", '#define INNER "inner.h"\n#include INNER\n')
    kassay.write("inner.h", "#define FACTOR 3\n")
    write_suite(kassay, SCALED, preamble='#include "outer.h"')
    assert outcome(kassay) == (["pass"], 1)
    assert outcome(kassay) == (["pass"], 0)
    kassay.write("inner.h", "#define FACTOR 4\n")
    assert outcome(kassay)[0] == ["wrong"]
    kassay.write("inner.h", "#define FACTOR 3\n")
    assert outcome(kassay, "--resume")[0] == ["pass"]


def test_an_edited_wrapper_with_the_same_version_is_another_compiler(kassay):
    write_suite(kassay, SCALED)
    assert outcome(kassay, write_wrapper(kassay, flags="-DFACTOR=3")) == (["pass"], 1)
    [before] = kassay.results()["compilers"]
    assert outcome(kassay, write_wrapper(kassay, flags="-DFACTOR=4"))[0] == ["wrong"]
    [after] = kassay.results()["compilers"]
    assert before["version"] == after["version"] and before["identity"] != after["identity"]


def test_flags_are_part_of_the_key(kassay):
    for factor, verdict in [(3, "pass"), (4, "wrong")]:
        write_suite(kassay, SCALED, kernel={"flags": [f"-DFACTOR={factor}"]})
        assert outcome(kassay)[0] == [verdict]


def test_damaged_entries_are_replaced(kassay):
    write_builds(kassay, 2)
    outcome(kassay)
    cut, altered = entries(kassay)
    cut.write_bytes(cut.read_bytes()[:500])
    altered.write_bytes(altered.read_bytes()[:-500] + b"\xcc" * 500)
    assert outcome(kassay) == (["pass"] * 2, 2)
    assert outcome(kassay) == (["pass"] * 2, 0)


def test_the_cache_stays_under_its_cap(kassay):
    write_builds(kassay, 4)
    outcome(kassay, "--only", "build == 0")
    cap = entries(kassay)[0].stat().st_size * 5 // 2
    assert outcome(kassay, "--cache-size", cap)[0] == ["pass"] * 4
    assert 0 < sum(entry.stat().st_size for entry in entries(kassay)) <= cap


def test_a_cache_that_cannot_be_written_costs_only_time(kassay):
    write_suite(kassay)
    assert outcome(kassay, "--cache", "kernel.cpp/cache") == (["pass"], 1)


def test_runs_may_share_a_cache(kassay):
    write_builds(kassay, 2)
    for run in [kassay.start("run", "suite.yaml", "--out", f"out{index}") for index in range(3)]:
        printed, _ = run.communicate(timeout=120)
        assert run.returncode == 0, printed
    assert outcome(kassay) == (["pass"] * 2, 0)


def test_an_object_named_in_a_response_file_is_part_of_the_key(kassay):
    kassay.write("options", '"factor.o"')
    body = "for (int i = 0; i < 128; ++i) y[i] = factor() * x[i];"
    write_suite(kassay, body, preamble="float factor();", kernel={"flags": ["@options"]})
    for factor, verdict in [(3, "pass"), (4, "wrong")]:
        source = kassay.write("factor.cpp", f"float factor() {{ return {factor}; }}")
        subprocess.run(["c++", "-c", "-fPIC", source], cwd=kassay.folder, check=True)
        assert verdicts(kassay.run("suite.yaml")) == [verdict]


def test_resume_sees_a_header_that_only_the_environment_finds(kassay):
    write_suite(kassay, "for (int i = 0; i < 128; ++i) y[i] = FACTOR * x[i];", preamble="#include <factor.h>")
    for factor, verdict in [(3, "pass"), (4, "wrong")]:
        kassay.write("far/factor.h", f"#define FACTOR {factor}\n")
        assert verdicts(kassay.run("suite.yaml", "--env", f"CPATH={kassay.folder}/far", "--resume")) == [verdict]


def test_trimming_spares_files_that_are_not_the_caches(kassay):
    write_suite(kassay)
    mine = kassay.write("cache/binaries/v1/mine.so", "precious")
    kassay.run("suite.yaml", "--cache-size", 1, status=0)
    assert [file for file in (kassay.folder / "cache/binaries").rglob("*") if file.is_file()] == [mine]
