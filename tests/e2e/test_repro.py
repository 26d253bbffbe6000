"""`kassay repro` on C++ kernels. A wrapper that defines BUG stands in for a compiler that miscompiles."""

import os
import re
import shutil
import signal
import subprocess

import pytest
from repro_folder import make_repros

SUITE = """
version: 1
name: twice
kernel: {{toolchain: host, source: twice.cpp, entry: twice, params: {{UNROLL: unroll}}, flags: {flags}}}
axes: {{n: [4096], unroll: {unroll}}}
args:
  - {{name: x, dtype: f32, shape: [n]{x}}}
  - {{name: y, dtype: f32, shape: [n], role: out}}
  - {{name: n, dtype: i32}}
reference: {{y: 2 * x}}
"""
KERNEL = """
#include <signal.h>
#include <unistd.h>
extern "C" void twice(float* x, float* y, int n) {{
  [[maybe_unused]] const float before = y[0];
  for (int i = 0; i < {end}; ++i) y[i] = 2 * x[i];
#if defined(BUG) && UNROLL == 4
  {fault}
#endif
}}
"""
BAD_COMPILER = '#!/bin/sh\nexec c++ -DBUG "$@"\n'


def sweep(kassay, fault, *words, end="n", flags="[]", x="", unroll="[1, 4]"):
    kassay.write("twice.yaml", SUITE.format(flags=flags, x=x, unroll=unroll))
    kassay.write("twice.cpp", KERNEL.format(fault=fault, end=end))
    bad = kassay.write("bin/bad-c++", BAD_COMPILER, executable=True)
    kassay.run("twice.yaml", "--compiler", f"host={bad}", *words, status=1)
    return bad


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        ("y[0] = before;", "actual -nan"),
        ("x[0] += 1;", "x[0]: expected"),
        ("y[n] = 1;", "guard band of y"),
        ("static int calls = 0; if (++calls % 4 == 2) y[0] += 1;", "FAIL: 50 of 200 launches"),
        ("raise(SIGSEGV);", "exit status 139"),
        ("static_assert(UNROLL < 4, \"no `$(touch pwned)` 'layout' fits\");", "fits"),
        ("undeclared_name();", "undeclared_name"),
    ],
    ids=["unwritten", "input", "guard", "flaky", "crash", "assert", "error"],
)
def test_each_kind_of_finding_fails_on_the_bad_compiler_only(kassay, fault, says):
    bad = sweep(kassay, fault)
    [repro] = make_repros(kassay, "--budget", 0)
    assert "It passes." in repro.issue and "> **Not" not in repro.issue and "found a fault" not in repro.issue
    assert says in repro.run(1, "--no-control", CXX=bad)
    repro.run(0, "--no-control")
    assert repro.files == ["ISSUE.md", "interesting.sh", "repro.cpp", "run.sh"] and repro.added_lines() <= 60


@pytest.mark.heavy
@pytest.mark.parametrize("fault", ["pause();", '#include "forever"'], ids=["launch", "compile"])
def test_a_hang(kassay, fault):
    os.mkfifo(kassay.folder / "forever")
    kassay.environment["CPATH"] = str(kassay.folder)
    bad = sweep(kassay, fault, "--timeout", 3)
    [repro] = make_repros(kassay, "--budget", 0)
    assert "Hang" in repro.issue
    repro.run(1, "--no-control", CXX=bad, CPATH=kassay.folder)
    repro.run(0, "--no-control")


def test_a_fault_found_at_4096_elements_comes_back_with_six(kassay):
    bad = sweep(kassay, "if (n > 5) y[5] += 1;", flags="[-fno-plt, -fwrapv]")
    [repro] = make_repros(kassay)
    assert "`n = 6, unroll = 4`, shrunk from `n = 4096, unroll = 4`" in repro.issue
    assert "-fno-plt" not in repro.issue and "-fwrapv" in repro.issue
    output = repro.run(1, CXX=bad)
    assert "y[5]: expected" in output and output.index("PASS") < output.index("FAIL")
    repro.run(2, "--no-control", CXX="no-such-compiler")


def test_shrinking_stays_where_the_kernel_is_right(kassay):
    # Nothing in the suite says that n must be a multiple of 8. At any other size every compiler gives wrong values.
    sweep(kassay, "y[0] += 1;", end="n; ++i) y[i] = 0;\n  for (int i = 0; i < n / 8 * 8", unroll="[4]")
    [repro] = make_repros(kassay)
    assert "`n = 8, unroll = 4`" in repro.issue
    repro.run(0)


@pytest.mark.heavy
def test_only_the_input_value_that_matters_is_kept(kassay):
    bad = sweep(kassay, "for (int i = 3; i < n; ++i) if (x[i] != x[i]) y[i] = 0;", x=", specials: [nan]")
    [repro] = make_repros(kassay)
    values = repro.program.partition("x_values[] = {")[2].partition("}")[0].replace(",", " ").split()
    assert values.count("NAN") == 1 and set(values) == {"1", "NAN"} and len(values) < 70
    assert "expected nan, actual 0" in repro.run(1, "--no-control", CXX=bad)


def test_a_fault_of_the_kernel_is_said_first(kassay):
    sweep(kassay, "", end="n + 1", unroll="[1]")
    [repro] = make_repros(kassay, "--budget", 0)
    assert repro.issue.splitlines()[2].startswith("> **The kernel itself has a fault.**")
    assert "heap-buffer-overflow" in repro.issue


def test_a_strided_half_precision_gemm_computes_its_own_reference(kassay, root):
    shutil.copytree(root / "kernels/host", kassay.folder / "kernels/host")
    suite = kassay.write("configs/host/gemm.yaml", (root / "configs/host/gemm.yaml").read_text())
    source = kassay.folder / "kernels/host/gemm.cpp"
    source.write_text(source.read_text().replace("(sums[i][j])", "(sums[i][j] + (THREADS == 3 && m0 + i == 40))"))
    kassay.run(suite, "--only", "dtype == f16 and tile_m == 32 and m == 67", status=1)
    [repro] = make_repros(kassay, "--budget", 0)
    assert repro.files == ["ISSUE.md", "interesting.sh", "repro.cpp", "run.sh"] and "kassay" not in repro.program
    assert "class Team" in repro.program and "no tolerance is involved" in repro.issue
    assert "FAIL: 53 wrong" in repro.issue and "It passes." in repro.issue
    assert repro.added_lines() <= 60


def test_a_bisection_gives_both_faults_with_their_history(kassay):
    sweep(kassay, '#if BUG == 2\n  static_assert(UNROLL < 4, "no such layout");\n#endif\n  y[0] += 1;')
    for release, flag in {"1.0": "", "1.1": "-DBUG=1", "1.2": "-DBUG=2"}.items():
        kassay.write(f"bin/{release}", f'#!/bin/sh\nexec c++ {flag} "$@"\n', executable=True)
    compiler = f"host={kassay.folder}/bin/{{rev}}"
    kassay("bisect", "twice.yaml", "--releases", "1.0,1.1,1.2", "--compiler", compiler, "--out", "found", status=0)
    asserted, wrong = make_repros(kassay, "--budget", 0, source="found")
    assert "older silent wrong code, now caught by an assert. The check came with `1.2`" in asserted.issue
    assert "egression" not in asserted.issue
    assert "It began with `1.1`" in wrong.issue and "| 1.0 | pass |" in wrong.issue
    assert "With 1.1, `run.sh` exits 1" in wrong.issue and "With 1.0, `run.sh` exits 0" in wrong.issue
    wrong.run(2, "--no-control", CXX=kassay.folder / "bin/1.2")
    chosen = make_repros(kassay, "--budget", 0, f"--compiler=host={kassay.folder}/bin/1.1", source="found", status=3)[1]
    assert "With 1.0, `run.sh` exits 0" in chosen.issue


def test_what_cannot_be_run_says_so_at_its_top(kassay):
    sweep(kassay, "y[0] += 1;").unlink()
    [repro] = make_repros(kassay, status=3)
    assert repro.issue.splitlines()[2].startswith("> **Not run:**")
    repro.run(1, "--no-control", CXX=kassay.write("back", BAD_COMPILER, executable=True))

    assert "did you mean" in kassay("repro", "out", "--signature", "y: wrong value", status=2).stdout
    assert "no results.json" in kassay("repro", "bin", status=2).stdout
    (kassay.folder / "twice.yaml").unlink()
    [repro] = make_repros(kassay, status=3)
    assert "Not run" in repro.issue and "no program" in repro.run(2)


def test_gcc_110381(kassay, root):
    version = subprocess.run(["g++", "-dumpfullversion"], capture_output=True, text=True).stdout.strip()
    if version not in ("12.2.0", "12.3.0"):
        pytest.skip(f"g++ {version} does not have the bug")
    kassay.run(root / "configs/cases/gcc_110381.yaml", "--compiler", "host=g++", status=1)
    [repro] = make_repros(kassay)
    assert "It passes." in repro.issue and "| ASan and UBSan | found nothing |" in repro.issue
    assert "total[0]: expected" in repro.run(1)


def test_a_size_at_which_the_kernel_reads_too_far_is_not_handed_over(kassay):
    bad = sweep(kassay, "y[0] += 1;", end="((void)+((volatile float*)x)[7], n)")
    [repro] = make_repros(kassay, "--budget", 60)
    assert "as it was found" in repro.issue
    assert "| ASan and UBSan | found nothing |" in repro.issue and "The kernel itself has" not in repro.issue
    repro.run(1, CXX=bad)


def test_a_kernels_macros_namespace_main_and_output_do_not_break_the_program(kassay):
    sweep(kassay, "y[0] += 1;", flags="[-Wall, -Wextra, -Werror, -Dcount=1]")
    kernel = KERNEL.format(fault="y[0] += 1;", end="n").replace('extern "C"', 'namespace a::b { extern "C"')
    printing = kernel.replace("y[0];", 'y[0]; if (write(1, "}", 1) < 0) return;')
    kassay.write("twice.cpp", f"#define T float\n{printing}}}\nint main (int, char**) {{}}\n")
    [repro] = make_repros(kassay, "--budget", 0)
    repro.run(0, CXX="c++")
    relative = subprocess.run([repro.folder / "run.sh"], cwd=kassay.folder, env={**os.environ, "CXX": "bin/bad-c++"})
    assert relative.returncode == 1


@pytest.mark.parametrize("words", ["PASS: 0 wrong", "FAIL: 1 wrong", "my test: PASS: FAIL:"])
def test_a_kernel_that_prints_pass_or_fail_does_not_mislead_run_sh(kassay, words):
    bad = sweep(kassay, "y[0] += 1;")
    printing = f'dprintf(1, "{words}\\n");\n#ifdef DIE\n  raise(SIGSEGV);\n#endif\n#if defined'
    kernel = KERNEL.format(fault="y[0] += 1;", end="n").replace("#if defined", printing)
    kassay.write("twice.cpp", "#include <stdio.h>" + kernel)
    [repro] = make_repros(kassay, "--budget", 0)
    repro.run(1, "--no-control", CXX=bad)
    repro.run(0, "--no-control")
    repro.run(2, "--no-control", EXTRA_FLAGS="-DDIE")
    # The compiler's complaints quote the lines that print the verdict.
    assert "FAIL" in repro.run(2, "--no-control", EXTRA_FLAGS="-Dwrong=+")


def test_a_control_that_prints_pass_and_fails_is_not_said_to_pass(kassay):
    sweep(kassay, "y[0] += 1;")
    kernel = KERNEL.format(fault="", end="n").replace("#if defined", 'y[0] += puts("PASS: 0 wrong");\n#if defined')
    kassay.write("twice.cpp", "#include <stdio.h>" + kernel)
    [repro] = make_repros(kassay, "--budget", 0)
    assert "It did not get as far as passing" in repro.issue


def test_ctrl_c_leaves_nothing_behind(kassay):
    bad = sweep(kassay, "y[0] += 1;")
    started, temporary = kassay.folder / "started", kassay.folder / "tmp"
    os.mkfifo(started)
    temporary.mkdir()
    bad.write_text(f"#!/bin/sh\necho >'{started}'\nexec sleep 60\n")
    kassay.environment["TMPDIR"] = str(temporary)
    with kassay.start("repro", "out", "--out", "repros", "--budget", 0) as process:
        started.read_text()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130
    assert not any(temporary.iterdir()) and not (kassay.folder / "repros").exists()


def test_a_users_adapter_gets_no_built_in_form_whatever_its_name(kassay, root):
    shutil.copytree(root / "tests/adapters/example", kassay.folder, dirs_exist_ok=True)
    shutil.copy(root / "python/example_adapter.py", kassay.folder / "tilelang.py")
    suite = re.sub(r"\S*example_adapter.py", "tilelang.py", (kassay.folder / "axpy.yaml").read_text())
    (kassay.folder / "axpy.c").write_text("this is not C")
    kassay.run(kassay.write("axpy.yaml", suite), status=1)
    assert kassay.results()["suites"][0]["toolchain"] == "tilelang"
    [repro] = make_repros(kassay, status=3)
    assert repro.files == ["ISSUE.md", "run.sh"] and "its own adapter" in repro.run(2)
    assert "### Description" in repro.issue and "[BUG]" not in repro.issue and "TileLang" not in repro.issue


def test_rows_that_are_unordered_stay_apart_in_the_program(kassay):
    bad = sweep(kassay, "float first = y[0]; y[0] = y[n - 1]; y[n - 1] = first;")
    suite = (kassay.folder / "twice.yaml").read_text().replace("[4096]", "[16]").replace("[n]", "[2, n // 2]")
    kassay.write("twice.yaml", suite.replace("role: out", "role: out, compare: unordered_rows"))
    kassay.run("twice.yaml", "--compiler", f"host={bad}", status=1)
    [repro] = make_repros(kassay, "--budget", 0)
    repro.run(1, CXX=bad)
    repro.run(0, CXX="c++")
