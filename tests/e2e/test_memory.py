"""Fences and sparse tensors on the host: in kassay's own worker, in a torch runtime and under a user's adapter."""

import resource
import subprocess
import sys

import pytest
from repro_folder import make_repros

KERNELS = """
    #include <cstdint>
    #include <cstdlib>

    extern "C" void strays(const float* w, const volatile float* x, volatile float* y, int n, int way) {
      for (int i = 0; i < n; ++i) y[i] = w[i] + x[i];
      const auto address = reinterpret_cast<std::uintptr_t>(x);
      static int calls = 0;
      switch (way) {
        case 1: x[n + 4]; break;
        case 2: x[-1]; break;
        case 3: x[(n + 3) / 4 * 4 - 1]; break;
        case 4: if (address % 128 != 0) std::abort(); break;
        case 5: if (address % 128 != 0) y[0] = 1e30F; break;
        case 6: if (address % 128 != 0) std::abort(); x[n + 64]; break;
        case 7: y[n + 4] = 0; break;
        case 8: if (x[n + 4] > 1e30F) y[0] = 1e30F; break;
        case 9: if (++calls == 5) std::abort(); break;
        case 10: if (++calls == 1) y[0] = 1e30F; break;
        case 11: if (w[0] != static_cast<int>(w[0])) y[n + 4] = 0; break;
      }
    }

    extern "C" void far_rows(const signed char* x, int* y, int rows, int pitch, int way) {
      for (std::int64_t row = 0; row < rows; ++row) {
        const std::int64_t wide = row * pitch;
        const std::int64_t offsets[] = {wide, static_cast<std::int32_t>(wide), static_cast<std::uint32_t>(wide), wide};
        for (int i = 0; i < 16; ++i) y[wide + i] = 3 * x[offsets[way] + i];
        if (way == 3 && row == rows - 2) y[wide + 16] = 0;
      }
    }
"""
STRAYS = """
    kernel: {toolchain: host, source: k.cpp, entry: strays}
    axes: {n: [5, 301], way: [0]}
    args:
      - {name: w, dtype: f32, shape: [n]}
      - {name: x, dtype: f32, shape: [n]}
      - {name: y, dtype: f32, shape: [n], role: out}
      - {name: n, dtype: i32}
      - {name: way, dtype: i32}
    reference: {y: w + x}
"""
FAR_ROWS = """
    kernel: {toolchain: host, source: k.cpp, entry: far_rows}
    axes: {rows: [70], pitch: [67108864], way: [0, 1, 2, 3]}
    args:
      - {name: x, dtype: i8, shape: [rows, 16], strides: [pitch, 1]}
      - {name: y, dtype: i32, shape: [rows, 16], strides: [pitch, 1], role: out}
      - {name: rows, dtype: i32}
      - {name: pitch, dtype: i32}
      - {name: way, dtype: i32}
    reference: {y: 3 * x}
"""


def run(kassay, suite, *words, status):
    kassay.write("k.cpp", KERNELS)
    kassay.write("suite.yaml", suite)
    return kassay.run("suite.yaml", *words, status=status)


def outcomes(variants):
    return [(variant["verdict"], variant.get("signature", "")) for variant in variants]


@pytest.mark.parametrize("kinds", [[], ["--inputs", "normal"]], ids=["all kinds", "one kind"])
def test_an_unused_read_is_named_and_harms_no_neighbour(kassay, kinds):
    variants = run(kassay, STRAYS, "--set", "way=1,0,2,3", "--jobs", 1, *kinds, status=1)
    each_size = [("crash", "x: read past its end"), ("pass", ""), ("crash", "x: read before its start"), ("pass", "")]
    assert outcomes(variants) == each_size * 2
    assert "notes" not in variants[1]


def test_a_kernel_that_takes_indices_is_fenced_on_the_middle_kinds_too(kassay):
    source = """
        extern "C" void pick(const volatile float* x, const int* at, float* y) {
          bool all_negative = true;
          for (int i = 0; i < 64; ++i) all_negative = all_negative && x[i] < 0;
          if (all_negative) x[64];
          *y = x[*at];
        }
    """
    kassay.write("pick.cpp", source)
    suite = """
        kernel: {toolchain: host, source: pick.cpp, entry: pick}
        args:
          - {name: x, dtype: f32, shape: [64]}
          - {name: at, dtype: i32, shape: [1], min: 0, max: 63}
          - {name: y, dtype: f32, shape: [1], role: out}
        reference: {y: "x[at]"}
    """
    (variant,) = run(kassay, suite, status=1)
    assert (variant["signature"], variant["input_kind"]) == ("x: read past its end", "negative")


def test_a_kernel_may_count_on_its_alignment(kassay):
    variants = run(kassay, STRAYS, "--set", "way=4,5,6", status=1)
    assert outcomes(variants) == [("pass", ""), ("pass", ""), ("crash", "x: read past its end")] * 2
    assert all("aligned to more than 16 bytes" in variant["notes"][0] for variant in variants)


def test_fences_leave_other_findings_as_they_are(kassay):
    variants = run(kassay, STRAYS, "--set", "way=7,8,9,10,11", "--set", "n=301", status=1)
    overwritten = ("wrong", "y: guard band overwritten")
    others = [("wrong", "y: wrong values"), ("crash", "SIGABRT"), ("flaky", "y: wrong values")]
    assert outcomes(variants) == [overwritten, *others, overwritten]
    assert "only the first launch" in variants[3]["detail"]


def test_offsets_that_wrap_are_found_in_little_memory(kassay):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 27, 1 << 27))  # shared memory is a file

    kassay.write("k.cpp", KERNELS)
    kassay.write("suite.yaml", FAR_ROWS)
    words = [kassay.program, "run", "suite.yaml", "--out", "out", "--jobs", "1"]
    subprocess.run(words, cwd=kassay.folder, env=kassay.environment, preexec_fn=limit_memory, check=False)
    variants = kassay.results()["variants"]
    wrong = [("wrong", "y: wrong values"), ("wrong", "y: guard band overwritten")]
    assert outcomes(variants) == [("pass", ""), ("crash", "SIGSEGV"), *wrong]
    assert "32-bit offset" in variants[1]["notes"][0]
    assert f"in a gap, at element {68 * 2**26 + 16}" in variants[3]["detail"]


def test_many_far_rows_and_a_far_offset_pass(kassay):
    suite = FAR_ROWS.replace("dtype: i8,", "dtype: i8, offset: 5000000001,")
    run(kassay, suite, "--set", "rows=20000", "--set", "pitch=131072", "--set", "way=0", "--inputs", "exact", status=0)


@pytest.mark.parametrize(("suite", "ways"), [(STRAYS, "way=2,6"), (FAR_ROWS, "way=1,2")], ids=["fences", "sparse"])
def test_a_repro_has_the_same_unmapped_pages(kassay, suite, ways):
    run(kassay, suite, "--set", ways, status=1)
    repros = make_repros(kassay, "--budget", 0)
    assert len(repros) == 2
    for repro in repros:
        assert "mprotect" in repro.program
        repro.run(1, "--no-control")


def test_a_repro_says_that_it_cannot_watch_the_gaps_of_a_sparse_tensor(kassay):
    run(kassay, FAR_ROWS, "--set", "way=3", status=1)
    [repro] = make_repros(kassay, "--budget", 0, status=3)
    assert "cannot watch the gaps" in repro.run(2)


def test_an_adapter_that_places_nothing_gets_whole_images_and_a_note(kassay, root):
    kassay.write("k.c", "void f(const signed char* x, int* y, int pitch) { y[0] = 3 * x[0], y[1] = 3 * x[pitch]; }")
    suite = f"""
        kernel: {{toolchain: {root}/python/example_adapter.py, source: k.c, entry: f}}
        axes: {{pitch: [1, 70000000]}}
        args:
          - {{name: x, dtype: i8, shape: [2], strides: [pitch]}}
          - {{name: y, dtype: i32, shape: [2], role: out}}
          - {{name: pitch, dtype: i32}}
        reference: {{y: 3 * x}}
    """
    words = [f"--compiler=example_adapter={sys.executable}", "--inputs", "exact", "--launches", 2]
    dense, _ = run(kassay, suite, *words, status=0)
    assert "an unused stray read may not show" in dense["notes"][0]


@pytest.mark.heavy
def test_a_torch_function_meets_fences_and_sparse_tensors(kassay, python):
    source = """
        import ctypes

        def triple(x, reads):
            ctypes.string_at(x.data_ptr(), reads)
            return 3 * x
    """
    kassay.write("k.py", source)
    suite = """
        kernel: {toolchain: torch, target: cpu, call: "k.py:triple", params: {reads: reads}}
        axes: {case: [{pitch: 2147483648, reads: 0}, {pitch: 5, reads: 64}, {pitch: 5, reads: 65}]}
        args:
          - {name: x, dtype: f32, shape: [3, 5], strides: [pitch, 1]}
          - {name: y, dtype: f32, shape: [3, 5], role: out, returned: 0}
        reference: {y: 3 * x}
    """
    variants = run(kassay, suite, f"--compiler=torch={python}", "--jobs", 1, status=1)
    assert outcomes(variants) == [("pass", ""), ("pass", ""), ("crash", "x: read past its end")]
