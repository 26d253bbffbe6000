"""Tensors with no elements, and with two elements to a byte."""

import subprocess

import pytest
from host_suite import verdicts, write_suite

SIZES = [{"name": name, "dtype": "i32"} for name in ("m", "n", "mode")]
ROW_SUMS = """
    if (mode == 1) { volatile int piece = n; y[0] = m / piece; }
    if (mode == 2 && m == 0) y[0] = 0;
    for (int i = 0; i < m && !(mode == 3 && n == 0); ++i) {
      y[i] = 0;
      for (int j = 0; j < n; ++j) y[i] += x[i * n + j];
    }"""
NIBBLES = """
    inline int get(const unsigned char* bytes, int i) { return bytes[i / 2] >> i % 2 * 4 & 15; }
    inline void put(unsigned char* bytes, int i, int nibble) {
      bytes[i / 2] = (bytes[i / 2] & 0xf0 >> i % 2 * 4) | (nibble & 15) << i % 2 * 4;
    }
    const float kE2m1[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0f, -0.5, -1, -1.5, -2, -3, -4, -6};
"""


def write_row_sums(kassay, reference):
    write_suite(
        kassay,
        ROW_SUMS,
        parameters="float* x, float* y, int m, int n, int mode",
        axes={"size": [{"m": 3, "n": 0}, {"m": 0, "n": 5}], "mode": [0, 1, 2, 3]},
        args=[
            {"name": "x", "dtype": "f32", "shape": ["m", "n"], "specials": ["nan"]},
            {"name": "y", "dtype": "f32", "shape": ["m"], "role": "out"},
            *SIZES,
        ],
        reference=reference,
    )


@pytest.mark.parametrize("reference", [{"y": "sum(x, axis=1)"}, {"y": "x @ ones([n])"}, {"python": "ref.py:sums"}])
def test_empty_tensors_are_launched_and_judged(kassay, reference):
    kassay.write("ref.py", "def sums(x):\n    return x.sum(axis=1)\n")
    write_row_sums(kassay, reference)
    seen = {(v["params"]["m"], v["params"]["mode"]): v["verdict"] for v in kassay.run("suite.yaml", status=1)}
    assert [seen[3, mode] for mode in range(4)] == ["pass", "crash", "pass", "wrong"]
    assert [seen[0, mode] for mode in range(4)] == ["pass", "wrong", "wrong", "pass"]


@pytest.mark.parametrize(
    "formula",
    [
        "softmax(x)",
        "layer_norm(x)",
        "cumsum(x, axis=1)",
        "sort(x)",
        "x.T.T",
        "x @ x.T @ x",
        "x * prod(x)",
        "where(x > 0, exp(x), x)",
        "flip(x)",
        "concatenate([x[:, :1], x[:, 1:]], axis=1)",
    ],
)
def test_operations_take_empty_tensors(kassay, formula):
    write_suite(
        kassay,
        "",
        axes={"size": [{"m": 3, "n": 0}, {"m": 0, "n": 5}]},
        args=[
            {"name": "x", "dtype": "f32", "shape": ["m", "n"]},
            {"name": "y", "dtype": "f32", "shape": ["m", "n"], "role": "out"},
        ],
        reference={"y": formula},
    )
    assert verdicts(kassay.run("suite.yaml", status=0)) == ["pass", "pass"]


def test_the_largest_of_nothing_is_refused(kassay):
    write_row_sums(kassay, {"y": "max(x, axis=1)"})
    assert "suite.yaml" in kassay("list", "suite.yaml", status=2).stdout


@pytest.mark.parametrize(
    ("dtype", "decoded"), [("i4", "(nibble ^ 8) - 8"), ("uint4", "nibble"), ("float4_e2m1fn", "kE2m1[nibble]")]
)
def test_packed_inputs_reach_every_value_in_any_layout(kassay, dtype, decoded):
    body = f"""
        for (int i = 0; i < m * n; ++i) {{
          int nibble = get(x, (i / n * across + i % n * along) ^ (mode == 1));
          nibble = mode == 2 && nibble == 15 ? 14 : nibble;
          y[i] = {decoded};
        }}"""
    layouts = [(8, 8, 1), (7, 7, 1), (7, 10, 1), (7, 1, 6)]
    write_suite(
        kassay,
        body,
        preamble=NIBBLES,
        parameters="unsigned char* x, float* y, int m, int n, int mode, int across, int along",
        axes={"m": [6], "layout": [{"n": n, "across": a, "along": b} for n, a, b in layouts], "mode": [0, 1, 2]},
        args=[
            {"name": "x", "dtype": dtype, "shape": ["m", "n"], "strides": ["across", "along"]},
            {"name": "y", "dtype": "f32", "shape": ["m", "n"], "role": "out"},
            *SIZES,
            {"name": "across", "dtype": "i32"},
            {"name": "along", "dtype": "i32"},
        ],
        reference={"y": "x"},
    )
    for variant in kassay.run("suite.yaml", status=1):
        assert variant["verdict"] == ("wrong" if variant["params"]["mode"] else "pass"), variant


@pytest.mark.parametrize("reference", [{"y": "x"}, {"python": "ref.py:same"}])
def test_an_fp4_output_rounds_to_even_and_saturates(kassay, reference):
    kassay.write("ref.py", "def same(x):\n    return x\n")
    body = """
        for (int i = 0; i < 63; ++i) {
          const float size = __builtin_fabsf(x[i]);
          int code = 0;
          for (; code < 7; ++code) {
            const float middle = (kE2m1[code] + kE2m1[code + 1]) / 2;
            if (mode == 1 ? size < kE2m1[code + 1] : size < middle || (size == middle && code % 2 == 0)) break;
          }
          if (mode != 2 || i != 41) put(y, i, code | (x[i] < 0) << 3);
        }
        if (mode == 3) y[32] = 0;"""
    write_suite(
        kassay,
        body,
        preamble=NIBBLES,
        parameters="float* x, unsigned char* y, int mode",
        axes={"mode": [0, 1, 2, 3]},
        args=[
            {"name": "x", "dtype": "f32", "shape": [63]},
            {"name": "y", "dtype": "e2m1", "shape": [63], "role": "out"},
            SIZES[2],
        ],
        reference=reference,
    )
    signatures = [variant["signature"] for variant in kassay.run("suite.yaml", status=1)]
    assert signatures == ["", "y: wrong values", "y: not written", "y: guard band overwritten"]


def test_a_packed_finding_has_a_program(kassay):
    write_suite(
        kassay,
        "for (int i = 0; i < 64; ++i) put(y, i, get(x, MODE ? i / 2 * 2 : i));",
        preamble=NIBBLES,
        parameters="const unsigned char* x, unsigned char* y",
        kernel={"params": {"MODE": "mode"}},
        axes={"mode": [0, 1]},
        args=[{"name": "x", "dtype": "i4", "shape": [64]}, {"name": "y", "dtype": "i4", "shape": [64], "role": "out"}],
        reference={"y": "x"},
    )
    assert verdicts(kassay.run("suite.yaml", status=1)) == ["pass", "wrong"]
    kassay("repro", "out", "--out", "repro", status=0)
    [script] = (kassay.folder / "repro").glob("*/run.sh")
    done = subprocess.run([script], cwd=script.parent, capture_output=True, text=True)
    assert done.returncode == 1 and "FAIL" in done.stdout


def test_int4_stays_text_in_an_axis_and_a_param(kassay):
    write_suite(
        kassay,
        "static_assert(sizeof(VECTOR) == 16 && sizeof(OTHER) == 16);\nfor (int i = 0; i < 128; ++i) y[i] = 3 * x[i];",
        preamble="struct int4 { int x, y, z, w; };",
        kernel={"params": {"VECTOR": "vector", "OTHER": "int4"}},
        axes={"vector": ["int4"]},
    )
    [variant] = kassay.run("suite.yaml", status=0)
    assert variant["id"] == "tiny/vector=int4"


@pytest.mark.heavy
def test_a_wrapper_gets_packed_bytes_and_empty_tensors(kassay, python):
    wrapper = """
        import torch

        def swap(x, nothing, *, fault):
            assert x.dtype == torch.uint8 and x.shape == (3, 4) and nothing.shape == (0, 2)
            return (x if fault else x >> 4 | x << 4).view(torch.float4_e2m1fn_x2), nothing * 2
        """
    kassay.write("k.py", wrapper)
    kassay.write(
        "suite.yaml",
        """
        kernel: {toolchain: torch, call: k.py:swap, target: cpu, params: {fault: fault}}
        axes: {fault: [0, 1]}
        args:
          - {name: x, dtype: fp4, shape: [3, 8]}
          - {name: nothing, dtype: f32, shape: [0, 2]}
          - {name: y, dtype: fp4, shape: [3, 8], role: out, returned: 0}
          - {name: none, dtype: f32, shape: [0, 2], role: out, returned: 1}
        reference: {y: "x[:, arange(8) ^ 1]", none: nothing}
        """,
    )
    assert verdicts(kassay.run("suite.yaml", f"--compiler=torch={python}", "--jobs=1")) == ["pass", "wrong"]
