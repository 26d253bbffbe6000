"""No result outlives a change to anything that it came from: in the cache, the journal, bundles, merge or bisect."""

import shutil
import subprocess

import pytest
from host_suite import verdicts, write_builds, write_suite, write_wrapper
from toy_compiler import KERNEL, ToyCompiler, bisection, story_of

SCALED = "for (int i = 0; i < 128; ++i) y[i] = FACTOR * x[i];"
LINKED = {"body": SCALED, "preamble": "float factor();\n#define FACTOR factor()"}


def write_library(kassay, folder, factor, mode="rcs"):
    kassay.write(f"{folder}/f.cpp", f"float factor() {{ return {factor}; }}")
    subprocess.run(f"c++ -c -fPIC f.cpp && ar {mode} libf.a f.o", shell=True, cwd=kassay.folder / folder, check=True)


def outcome(kassay, *words):
    return verdicts(kassay.run("suite.yaml", *words)), kassay.results()["compiles"]


@pytest.mark.parametrize(
    "flags, words",
    [
        (["-Lmy libs", "-l:libf.a"], []),
        (["-Wl,--whole-archive,my libs/libf.a,--no-whole-archive"], []),
        (["-lf"], ["--env", "LIBRARY_PATH=my libs"]),
    ],
    ids=["exact name", "inside -Wl", "LIBRARY_PATH"],
)
def test_a_changed_static_library_is_linked_again(kassay, flags, words):
    write_suite(kassay, **LINKED, kernel={"flags": flags})
    write_library(kassay, "my libs", 3)
    assert outcome(kassay, *words) == (["pass"], 1)
    assert outcome(kassay, *words) == (["pass"], 0)
    write_library(kassay, "my libs", 4)
    assert outcome(kassay, *words, "--resume") == (["wrong"], 1)


def test_a_library_that_appears_earlier_on_the_path_is_noticed(kassay):
    write_suite(kassay, **LINKED, kernel={"flags": ["-lf"]})
    write_library(kassay, "second", 3)
    assert outcome(kassay, "--env", "LIBRARY_PATH=first:second")[0] == ["pass"]
    write_library(kassay, "first", 4)
    assert outcome(kassay, "--env", "LIBRARY_PATH=first:second")[0] == ["wrong"]


def test_a_thin_archive_is_never_reused(kassay):
    write_suite(kassay, **LINKED, kernel={"flags": ["-Llibs", "-lf"]})
    write_library(kassay, "libs", 3, mode="rcsT")
    assert outcome(kassay) == outcome(kassay, "--resume") == (["pass"], 1)


def test_a_linker_that_cannot_list_its_files_works_without_the_cache(kassay):
    write_suite(kassay)
    refusal = """case "$*" in *--dependency-file*) echo "ld: unrecognized option '--dependency-file'"; exit 1;; esac"""
    old = write_wrapper(kassay, refusal)
    assert outcome(kassay, old) == outcome(kassay, old) == (["pass"], 1)


def test_what_only_the_assembler_reads_is_never_reused(kassay):
    write_suite(
        kassay,
        SCALED,
        preamble='extern const char factor;\nasm(R"(factor: .incbin "factor.bin")");\n#define FACTOR factor',
    )
    for factor, verdict in [(3, "pass"), (4, "wrong")]:
        (kassay.folder / "factor.bin").write_bytes(bytes([factor]))
        assert outcome(kassay)[0] == [verdict]


def test_native_code_is_not_shared_between_processors(kassay):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], capture_output=True).returncode != 0:
        pytest.skip("needs a mount namespace, to show kassay another processor")
    write_suite(kassay, kernel={"flags": ["{flag}"]}, axes={"flag": ["-march=native", "-O1"]})
    assert outcome(kassay) == (["pass"] * 2, 2)
    kassay.write("cpuinfo", "model name : Another\nflags : fpu\n")
    kassay.write("inside", f'mount --bind cpuinfo /proc/cpuinfo && exec "{kassay.program}" "$@"')
    script = '#!/bin/sh\nexec unshare --map-root-user --mount sh inside "$@"\n'
    kassay.program = kassay.write("elsewhere", script, executable=True)
    assert outcome(kassay) == (["pass"] * 2, 1)


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA toolkit")
def test_resume_sees_a_header_that_a_macro_names_under_nvrtc(kassay):
    kassay.write("k.cu", '#define NAME "h.h"\n#include NAME\n__global__ void k(float* x, float* y) {}\n')
    write_suite(kassay, kernel={"toolchain": "cuda", "source": "k.cu", "entry": "k", "grid": [1], "block": [1]})
    for text, verdict in [("", "compiled"), ('static_assert(false, "edited");', "compile-assert")]:
        kassay.write("h.h", text)
        assert outcome(kassay, "--compile-only", "--resume")[0] == [verdict]


def test_resume_sees_a_helper_of_the_reference_on_pythonpath(kassay):
    kassay.write("ref.py", "from far import FACTOR\ndef f(x):\n    return FACTOR * x\n")
    write_suite(kassay, reference={"python": "ref.py:f"}, inputs=["exact"])
    words = ["--env", f"PYTHONPATH={kassay.folder}/elsewhere", "--resume"]
    kassay.write("elsewhere/far.py", "FACTOR = 3")
    assert outcome(kassay, *words) == (["pass"], 1)
    journal = (kassay.folder / "out/journal.jsonl").read_text()
    assert outcome(kassay, *words)[0] == ["pass"]
    assert (kassay.folder / "out/journal.jsonl").read_text() == journal
    kassay.write("elsewhere/far.py", "FACTOR = 4")
    assert outcome(kassay, *words)[0] == ["wrong"]


@pytest.fixture(params=["include", "flag", "macro"])
def header(kassay, request):
    """The header of a suite of two binaries, which does not lie beside the kernel."""
    kernel = {"include": ["far"]} if request.param == "include" else {"flags": ["-Ifar"]}
    preamble = "#define NAME <factor.h>\n#include NAME" if request.param == "macro" else "#include <factor.h>"
    write_suite(kassay, SCALED, preamble=preamble, kernel={**kernel, "params": {"N": "n"}}, axes={"n": [0, 1]})
    return kassay.write("far/factor.h", "#define FACTOR 3\n")


def test_a_bundle_is_refused_after_an_edit_to_a_far_header(kassay, header):
    kassay("bundle", "suite.yaml", "--out", "bundle", status=0)
    assert outcome(kassay, "--bundle", "bundle")[0] == ["pass"] * 2
    header.write_text("#define FACTOR 4\n")
    for variant in kassay.run("suite.yaml", "--bundle", "bundle", "--resume", status=3):
        assert "another version of far/factor.h" in variant["detail"]
    assert verdicts(kassay.run("bundle", status=0)) == ["pass"] * 2


def test_shards_from_either_side_of_an_edit_are_not_merged(kassay, header):
    kassay.run("suite.yaml", "--shard", "1/2", out="first")
    header.write_text("#define FACTOR (1 + 2)\n")
    kassay.run("suite.yaml", "--shard", "2/2", out="second")
    assert "far/factor.h" in kassay("merge", "first", "second", "--out", "out", status=2).stdout


def test_binaries_from_before_an_edit_do_not_stay_under_a_label(kassay):
    write_builds(kassay, 2, SCALED, preamble='#include "factor.h"')
    kassay.write("factor.h", "#define FACTOR 3\n")
    kassay("bundle", "suite.yaml", "--out", "bundle", status=0)
    kassay.write("factor.h", "#define FACTOR 4\n")
    kassay("bundle", "suite.yaml", "--only", "build == 0", "--out", "bundle", status=0)
    assert verdicts(kassay.run("bundle", status=1)) == ["wrong", "error"]


def test_a_resumed_bisection_sees_a_header_that_a_macro_names(kassay):
    toy = ToyCompiler(kassay)
    kassay.write("twice.cpp", '#define NAME "cure.h"\n#include NAME\n' + KERNEL)
    kassay.write("cure.h", "")
    toy.play("pw")
    assert len(story_of(toy.bisect())) == 1
    kassay.write("cure.h", "#undef MISCOMPILE\n")
    assert story_of(toy.bisect("--resume", status=None)) == []


@pytest.mark.parametrize(
    "edit, named",
    [(("options", "-DOFFSET=1"), "options"), (("near/factor.h", "#define FACTOR 4"), "near/factor.h")],
    ids=["an option file", "a header that is found first"],
)
def test_what_a_compiler_does_not_list_counts_for_bundles_and_merge(kassay, edit, named):
    kassay.write("options", "-DOFFSET=0")
    kassay.write("far/factor.h", "#define FACTOR (3 + OFFSET)")
    kernel = {"include": ["near", "far"], "flags": ["@options"], "params": {"N": "n"}}
    write_suite(kassay, SCALED, preamble="#include <factor.h>", kernel=kernel, axes={"n": [0, 1]})
    kassay("bundle", "suite.yaml", "--out", "bundle", status=0)
    kassay.run("suite.yaml", "--shard", "1/2", out="first", status=0)
    kassay.write(*edit)
    assert all(named in variant["detail"] for variant in kassay.run("suite.yaml", "--bundle", "bundle", status=3))
    kassay.run("suite.yaml", "--shard", "2/2", out="second", status=1)
    assert named in kassay("merge", "first", "second", "--out", "out", status=2).stdout


def test_resume_launches_again_what_links_a_shared_library_of_the_users(kassay):
    def build(name, text, *flags):
        source = kassay.write(f"{name}.cpp", text)
        subprocess.run(
            ["c++", "-shared", "-fPIC", source, "-o", f"lib{name}.so", *flags], cwd=kassay.folder, check=True
        )

    here = ["-L.", f"-Wl,-rpath,{kassay.folder}"]
    write_suite(kassay, **LINKED, kernel={"flags": [*here, "-louter"]})
    build("inner", "float inner() { return 3; }")
    build("outer", "float inner(); float factor() { return inner(); }", *here, "-linner")
    assert outcome(kassay)[0] == ["pass"]
    build("inner", "float inner() { return 4; }")
    assert outcome(kassay, "--resume")[0] == ["wrong"]


def test_a_resumed_bisection_sees_an_edited_wrapper(kassay):
    toy = ToyCompiler(kassay)
    toy.play("pw")
    words = ["bisect", toy.suite, "--repo", toy.folder, "--old", toy.commits[0], "--new", "main", "--out", "out"]
    for flags, transitions in [("", 1), ("-UMISCOMPILE", 0)]:
        wrapper = kassay.write("wrapper", f'#!/bin/sh\nexec "$TREE/cc" "$@" {flags}\n', executable=True)
        kassay(*words, "--compiler", f"host={wrapper}", "--env", "TREE={src}", "--resume")
        assert len(story_of(bisection(kassay))) == transitions
