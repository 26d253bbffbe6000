"""Faults that one draw of each kind has no room to show. KASSAY_TEST_SEEDS sets how many seeds each gets."""

import os

import pytest
from host_suite import verdicts, write_suite

SEEDS = range(int(os.environ.get("KASSAY_TEST_SEEDS", "1")))
FAULT = {"name": "fault", "dtype": "i32"}
C_TYPES = {"f32": "float", "i32": "int", "bool": "bool"}


def tensor(name, dtype, *shape, **keys):
    return {"name": name, "dtype": dtype, "shape": list(shape), **keys}


def expect_only_faults_wrong(kassay, *words):
    for seed in SEEDS:
        variants = kassay.run("suite.yaml", "--seed", seed, "--launches", 1, *words)
        assert verdicts(variants) == ["pass"] + ["wrong"] * (len(variants) - 1), seed
    return variants


def write_reduction(kassay, dtype, start, step, reference, shape=(1, 2051), lost=(1, 2051, 65, 1024, 2049)):
    """Reduces the rows of x and w. It leaves out element `fault` of the last row, counted from 1."""
    rows, length = shape
    result = "bool" if start in ("false", "true") else dtype
    write_suite(
        kassay,
        f"""
        for (int r = 0; r < {rows}; ++r, x += {length}, w += {length}) {{
          y[r] = {start};
          for (int i = 0; i < {length}; ++i) if (r < {rows - 1} || i != fault - 1) y[r] = {step};
        }}""",
        parameters=f"{C_TYPES[dtype]}* x, {C_TYPES[dtype]}* w, {C_TYPES[result]}* y, int fault",
        axes={"fault": [0, *lost]},
        args=[tensor("x", dtype, *shape), tensor("w", dtype, *shape), tensor("y", result, rows, role="out"), FAULT],
        reference=reference if isinstance(reference, dict) else {"y": reference},
    )


DISTANCE = "__builtin_fmaxf(y[r], __builtin_fabsf(x[i] - w[i]))"


@pytest.mark.parametrize(
    ("dtype", "start", "step", "reference"),
    [
        ("f32", "0", DISTANCE, "max(abs(x - w), axis=1)"),
        ("f32", "1e30f", "__builtin_fminf(y[r], __builtin_fabsf(x[i] - 1.5f))", "min(abs(x - 1.5), axis=1)"),
        ("f32", "false", "y[r] || x[i] > 50", "any(x > 50, axis=1)"),
        ("i32", "true", "y[r] && x[i] == w[i]", "all(x == w, axis=1)"),
        ("i32", "-2147483647 - 1", "y[r] > x[i] ? y[r] : x[i]", "max(x, axis=1)"),
        ("bool", "false", "y[r] || (x[i] && w[i])", "any(x & w, axis=1)"),
    ],
)
def test_each_edge_of_a_single_line_decides_any_selection(kassay, dtype, start, step, reference):
    write_reduction(kassay, dtype, start, step, reference)
    expect_only_faults_wrong(kassay)
    assert "not all" not in kassay.results()["suites"][0]["not_tried"]


def test_a_function_gets_lone_elements_too_and_what_is_left_out_is_named(kassay):
    kassay.write("ref.py", "def distance(x, w):\n    return abs(x - w).max(axis=1)\n")
    write_reduction(kassay, "f32", "0", DISTANCE, {"python": "ref.py:distance"}, lost=(1, 2051))
    assert expect_only_faults_wrong(kassay)[0]["inputs_left_out"] == ["tile borders"]
    assert kassay.results()["suites"][0]["not_tried"].endswith("; at some sizes, not all tile borders")


def test_a_reference_that_no_lone_element_moves_is_named(kassay):
    write_reduction(kassay, "f32", "false", "y[r] || x[i] == 2", "any(x == 2, axis=1)", shape=(8, 9), lost=())
    assert kassay.run("suite.yaml", status=0)[0]["inputs_left_out"] == ["tile borders"]


def test_the_last_element_of_a_large_tensor_decides(kassay):
    write_reduction(kassay, "bool", "true", "y[r] && x[i]", "all(x, axis=1)", shape=(2, 40001), lost=[40001])
    assert expect_only_faults_wrong(kassay)[0]["inputs_left_out"] == ["tile borders"]


def test_each_edge_of_a_long_line_wins_its_softmax(kassay):
    body = """
        float top = x[0], sum = 0;
        for (int i = 0; i < 6001; ++i) top = __builtin_fmaxf(top, x[i]);
        for (int i = 0; i < 6001; ++i) sum += i == fault - 1 ? 0 : __builtin_expf(x[i] - top);
        y[0] = top + __builtin_logf(sum);"""
    write_suite(
        kassay,
        body,
        parameters="float* x, float* y, int fault",
        axes={"fault": [0, 128, 1025, 5889]},
        args=[tensor("x", "f32", 6001), tensor("y", "f32", 1, role="out"), FAULT],
        reference={"y": "logsumexp(x, keepdims=True)"},
    )
    expect_only_faults_wrong(kassay)


def test_a_sum_gets_no_further_draw(kassay):
    write_reduction(kassay, "f32", "0", "y[r] + x[i] * w[i]", "sum(x * w, axis=1)", lost=())
    assert kassay.run("suite.yaml", status=0)[0]["launches"] == 30


def test_a_repro_holds_the_draw_that_failed(kassay):
    write_reduction(kassay, "bool", "false", "y[r] || x[i]", "any(x, axis=1)", shape=(1, 300), lost=[65])
    wrong = expect_only_faults_wrong(kassay)[1]
    assert wrong["input_draw"] > 0 and "drawn for their tile borders" in wrong["detail"]
    assert "1 repro, 1 confirmed" in kassay("repro", "out", "--out", "repros", status=0).stdout


@pytest.mark.parametrize("rows", [1, 3])
def test_a_few_rows_are_still_masked_at_either_end(kassay, rows):
    body = f"""
        const float lowest = -__builtin_inff();
        for (int r = 0; r < {rows}; ++r, x += 100, y += 100) {{
          float top = lowest, sum = 0;
          for (int j = 0; j < 100; ++j) {{
            const int i = fault == 2 ? 99 - j : j;
            if (x[i] == lowest && (fault == 0 || j < 32)) continue;
            const float next = __builtin_fmaxf(top, x[i]);
            sum = sum * __builtin_expf(top - next) + __builtin_expf(x[i] - next);
            top = next;
          }}
          for (int i = 0; i < 100; ++i) y[i] = __builtin_expf(x[i] - top) / sum;
        }}"""
    write_suite(
        kassay,
        body,
        parameters="float* x, float* y, int fault",
        axes={"fault": [0, 1, 2]},
        args=[tensor("x", "f32", rows, 100, specials=["inf"]), tensor("y", "f32", rows, 100, role="out"), FAULT],
        reference={"y": "softmax(x)"},
    )
    expect_only_faults_wrong(kassay)


def test_each_tie_of_a_cast_to_four_bits_is_drawn(kassay):
    body = """
        const float levels[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
        for (int i = 0; i < 512; ++i) {
          int code = 0;
          for (int j = 1; j < 8; ++j) {
            const float size = __builtin_fabsf(x[i]), tie = (levels[j - 1] + levels[j]) / 2;
            if (size > tie || (size == tie && (j % 2 == 0) != (j == fault))) code = j;
          }
          code |= __builtin_signbit(x[i]) ? 8 : 0;
          y[i / 2] = i % 2 ? y[i / 2] | code << 4 : code;
        }"""
    write_suite(
        kassay,
        body,
        parameters="float* x, unsigned char* y, int fault",
        axes={"fault": list(range(8))},
        args=[tensor("x", "f32", 512), tensor("y", "fp4", 512, role="out"), FAULT],
        reference={"y": "cast(x, e2m1)"},
    )
    assert not any("loosely" in note for note in expect_only_faults_wrong(kassay)[0].get("notes", []))


@pytest.mark.parametrize(
    ("dtype", "c_type", "result", "reference"),
    [
        ("bf16", "unsigned short", "(bits + 0x7fff + (fault ? 1 : bits >> 16 & 1)) >> 16", "x"),
        ("f32", "float", "fault ? __builtin_roundf(x[i]) : __builtin_rintf(x[i])", "round(x)"),
    ],
)
def test_a_store_and_round_meet_their_ties(kassay, dtype, c_type, result, reference):
    write_suite(
        kassay,
        f"for (int i = 0; i < 32; ++i) {{ unsigned bits; __builtin_memcpy(&bits, x + i, 4); y[i] = {result}; }}",
        parameters=f"float* x, {c_type}* y, int fault",
        axes={"fault": [0, 1]},
        args=[tensor("x", "f32", 32), tensor("y", dtype, 32, role="out"), FAULT],
        reference={"y": reference},
    )
    expect_only_faults_wrong(kassay, "--inputs", "exact")


def test_a_few_integers_meet_at_their_limits_and_hold_every_power_of_two(kassay):
    body = """
        const int least = -2147483647 - 1, most = 2147483647;
        for (int i = 0; i < 40; ++i) {
          const bool faults[] = {false, x[i] == least && w[i] == least, x[i] == most && w[i] == least,
                                 x[i] == least && w[i] == -1, x[i] == 65536, w[i] == -(1 << 23) - 1};
          y[i] = (x[i] > w[i] ? x[i] : w[i]) ^ faults[fault];
        }"""
    write_suite(
        kassay,
        body,
        parameters="int* x, int* w, int* y, int fault",
        axes={"fault": list(range(6))},
        args=[tensor("x", "i32", 40), tensor("w", "i32", 40), tensor("y", "i32", 40, role="out"), FAULT],
        reference={"y": "maximum(x, w)"},
    )
    expect_only_faults_wrong(kassay)


def test_a_skipped_nan_is_named_and_the_reference_can_skip_it_too(kassay):
    def run(reference):
        write_suite(
            kassay,
            "y[0] = -__builtin_inff(); for (int i = 0; i < 50; ++i) y[0] = __builtin_fmaxf(y[0], x[i]);",
            args=[tensor("x", "f32", 50, specials=["nan"]), tensor("y", "f32", 1, role="out")],
            reference={"y": reference},
        )
        return kassay.run("suite.yaml")[0]

    assert "the kernel skips a NaN that the reference passes on" in run("max(x)")["detail"]
    assert run("nanmax(x)")["verdict"] == "pass"


def test_no_precision_is_suggested_that_only_overflows(kassay):
    write_suite(
        kassay,
        "for (int i = 0; i < 128; ++i) y[i] = __builtin_fabsf(x[i]) > 70000 ? 0 : 3 * x[i] + 1;",
        reference={"y": "3 * x + 1"},
    )
    [variant] = kassay.run("suite.yaml", status=1)
    assert "it would pass" not in variant["detail"]
