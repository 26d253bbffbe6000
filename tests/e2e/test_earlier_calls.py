"""Kernels that keep something from a call with another shape."""

import json
import re
import shlex

import pytest
from host_suite import verdicts, write_suite

QUICK = ("--inputs", "exact,normal")
ARGS = [
    {"name": "x", "dtype": "f32", "shape": ["rows", "width"]},
    {"name": "y", "dtype": "f32", "shape": ["rows"], "role": "out"},
    {"name": "rows", "dtype": "i32"},
    {"name": "width", "dtype": "i32"},
]
SUITE = {
    "axes": {"size": [{"rows": 4, "width": 8}, {"rows": 5, "width": 21}]},
    "args": ARGS,
    "reference": {"y": "sum(x, axis=1)"},
}
PARAMETERS = "float* x, float* y, int rows, int width"
SUM = "for (int r = 0; r < rows; ++r) { y[r] = 0; for (int c = 0; c < kept; ++c) y[r] += x[r * width + c]; }"

# With no torch to import, a worker starts at once. The kernel's state is in its own module or in `library`.
ADAPTER = """
    import struct
    from kassay_adapter import Adapter, serve, sources

    class Plain(Adapter):
        def hello(self):
            return {"version": "1", "targets": {"cpu": "run"}}

        def compile(self, build):
            self.width_to_use = sources.find_entry(build.kernel, self.spell)
            return {}

        def launch(self, build, image):
            x, y, rows, width = build.args
            for result in image.results:
                result[:] = image.initial
                kept = self.width_to_use(width.value)
                for row in range(rows.value):
                    total = sum(struct.unpack_from(f"{kept}f", result, x.at + 4 * row * width.value))
                    struct.pack_into("f", result, y.at + 4 * row, total)
            return {}

    serve(Plain())
"""


def expect_both_to_need_an_earlier_call(kassay, *words):
    for jobs in ("1", "2"):
        output = kassay("run", "suite.yaml", *QUICK, *words, "--jobs", jobs, "--out", "out", status=1).stdout
        first, second = kassay.results()["variants"]
        assert (first["earlier_calls"], second["earlier_calls"]) == ([second["id"]], [first["id"]])
        assert "fails only after a call with another shape" in output
    (again,) = kassay.run(*shlex.split(re.search(r"rerun: kassay run (.*)", output)[1]), status=1)
    assert (again["id"], again["signature"]) == (first["id"], first["signature"])


def test_a_host_kernel_that_keeps_its_first_width(kassay):
    write_suite(kassay, f"static const int kept = width; {SUM}", parameters=PARAMETERS, **SUITE)
    expect_both_to_need_an_earlier_call(kassay)


def test_a_cache_that_is_keyed_on_too_little(kassay):
    body = f"static int widths[9]; int& kept = widths[rows]; kept = kept ? kept : width; {SUM}"
    write_suite(kassay, body, parameters=PARAMETERS, **{**SUITE, "axes": {"rows": [4, 5], "width": [8, 21]}})
    assert verdicts(kassay.run("suite.yaml", *QUICK, status=1)) == ["wrong"] * 4


def test_all_of_a_large_suite_is_tried_once_a_sample_shows_state(kassay):
    axes = {"rows": list(range(1, 11)), "width": [8, 21]}
    write_suite(kassay, f"static const int kept = width; {SUM}", parameters=PARAMETERS, **{**SUITE, "axes": axes})
    assert all(variant["earlier_calls"] for variant in kassay.run("suite.yaml", *QUICK, status=1))


def test_a_shape_that_fails_by_itself_does_not_drag_the_other_down(kassay):
    body = f"if (width == 21) __builtin_trap(); int kept = width; {SUM}"
    write_suite(kassay, body, parameters=PARAMETERS, **SUITE)
    fine, broken = kassay.run("suite.yaml", *QUICK, status=1)
    assert (fine["verdict"], broken["verdict"], "earlier_calls" in broken) == ("pass", "crash", False)


def write_python_suite(kassay, kernel):
    kassay.write("adapter/plain.py", ADAPTER)
    kassay.write("own/kernel.py", kernel)
    kassay.write("installed/library.py", "kept = {}\n")
    spec = {"toolchain": "adapter/plain.py", "source": "own/kernel.py", "entry": "width_to_use"}
    kassay.write("suite.yaml", json.dumps({**SUITE, "kernel": spec}))
    return f"--env=PYTHONPATH={kassay.folder}/installed"


@pytest.mark.parametrize("state", ["kept = {}", "from library import kept"])
def test_python_that_keeps_its_first_width(kassay, state):
    path = write_python_suite(kassay, f"{state}\ndef width_to_use(width):\n    return kept.setdefault(0, width)\n")
    expect_both_to_need_an_earlier_call(kassay, path)


def test_a_module_that_cannot_be_imported_twice_still_passes(kassay):
    kernel = "from library import kept\nassert not kept\nkept[0] = 0\ndef width_to_use(width):\n    return width\n"
    path = write_python_suite(kassay, kernel)
    assert verdicts(kassay.run("suite.yaml", *QUICK, path, "--jobs", "1", status=0)) == ["pass"] * 2


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("source", "kernel"),
    [
        (
            f"__device__ int kept; __global__ void sums({PARAMETERS}) {{ if (!kept) kept = width; {SUM} }}",
            {"entry": "sums", "grid": [1], "block": [1]},
        ),
        (
            f"""__global__ void sums({PARAMETERS}, int kept) {{ {SUM} }}
            extern "C" int launch({PARAMETERS}, cudaStream_t stream) {{
              static const int kept = width;
              sums<<<1, 1, 0, stream>>>(x, y, rows, width, kept);
              return cudaGetLastError();
            }}""",
            {"launcher": "launch"},
        ),
    ],
    ids=["global", "launcher"],
)
def test_a_cuda_kernel_that_keeps_its_first_width(kassay, source, kernel):
    kassay.write("kernel.cu", source)
    kassay.write("suite.yaml", json.dumps({**SUITE, "kernel": {"toolchain": "cuda", "source": "kernel.cu", **kernel}}))
    expect_both_to_need_an_earlier_call(kassay)
