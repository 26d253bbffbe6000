"""Faults that ordinary random inputs miss, on several seeds each. KASSAY_TEST_SEEDS sets how many."""

import json
import os
from pathlib import Path

import pytest
from host_suite import write_suite

KERNELS = Path(__file__).parent / "data/deciding/kernels.cpp"
SEEDS = range(int(os.environ.get("KASSAY_TEST_SEEDS", "2")))
ATTENTION = """
import numpy as np

def attention(q, k, v):
    scores = q @ k.T / np.sqrt(32)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True) @ v
"""


def tensor(name, dtype, *shape, **keys):
    return {"name": name, "dtype": dtype, "shape": list(shape), **keys}


def integers(names):
    return [{"name": name, "dtype": "i32"} for name in names.split()]


def judged(kassay, entry, **keys):
    """The variants of every seed, after checking that exactly the faulty ones are wrong."""
    suite = {"kernel": {"toolchain": "host", "source": str(KERNELS), "entry": entry}, **keys}
    kassay.write("suite.yaml", json.dumps(suite))
    variants = []
    for seed in SEEDS:
        variants += kassay.run("suite.yaml", "--seed", seed, "--launches", 1)
        for variant in variants:
            assert variant["verdict"] == ("wrong" if variant["params"]["fault"] else "pass"), (seed, variant)
    return variants


def test_the_ends_and_tile_edges_of_any_axis_hold_its_extremes(kassay):
    shapes = [(12, 3001, 1), (1, 3001, 1), (1, 1500, 5), (3, 700, 3)]
    variants = judged(
        kassay,
        "extremes",
        axes={"fault": [0, 1, 2, 3], "size": [dict(zip(("outer", "n", "inner"), s, strict=True)) for s in shapes]},
        args=[
            tensor("x", "bf16", "outer", "n", "inner"),
            tensor("least", "f32", "outer", "inner", role="out"),
            tensor("most", "f32", "outer", "inner", role="out"),
            *integers("outer n inner fault"),
        ],
        reference={"least": "min(x, axis=1)", "most": "max(x, axis=1)"},
    )
    for variant in variants:
        assert [output["wrong"] for output in variant["outputs"].values()] == [variant["params"]["fault"] > 0] * 2


@pytest.mark.parametrize(
    "judge",
    [
        {"reference": {"o": "softmax(q @ k.T / sqrt(32)) @ v"}, "precision": {"intermediate": "bf16"}},
        {"reference": {"python": "ref.py:attention"}},
    ],
    ids=["expression", "function"],
)
def test_an_edge_key_wins_its_softmax_and_scores_reach_overflow(kassay, judge):
    kassay.write("ref.py", ATTENTION)
    judged(
        kassay,
        "attention",
        axes={"fault": [0, 1, 2, 4], "size": [{"m": 1, "n": 1000}, {"m": 8, "n": 256}]},
        args=[
            tensor("q", "bf16", "m", 32),
            tensor("k", "bf16", "n", 32),
            tensor("v", "bf16", "n", 32),
            tensor("o", "bf16", "m", 32, role="out"),
            *integers("m n fault"),
        ],
        **judge,
    )


def test_few_integers_still_hit_their_limits_neighbours_and_powers_of_two(kassay):
    judged(
        kassay,
        "copy_lengths",
        axes={"fault": [0, 3000, 2999, 1, 2, 2048, 2047, 1025], "m": [8]},
        args=[
            tensor("lengths", "i32", "m", min=1, max=3000),
            tensor("copies", "i32", "m", role="out"),
            *integers("m fault"),
        ],
        reference={"copies": "lengths"},
    )


@pytest.mark.parametrize("mean", ["mean(x * w, axis=1)", "sum(x * w, axis=1) / n", "x @ w * (1 / n)"])
def test_a_long_sum_stays_tight_through_a_final_scale(kassay, mean):
    judged(
        kassay,
        "mean_product",
        axes={"fault": [0, 1], "form": [0, 1, 2] if "mean" in mean else [0, 1], "m": [4], "n": [40000]},
        args=[
            tensor("x", "f32", "m", "n"),
            tensor("w", "f32", "n"),
            tensor("y", "f32", "m", role="out"),
            *integers("m n form fault"),
        ],
        reference={"y": mean},
    )


def test_a_variance_over_one_too_few_is_seen(kassay):
    judged(
        kassay,
        "normalise",
        axes={"fault": [0, 1], "form": [0, 1, 2], "m": [4], "n": [5000]},
        args=[tensor("x", "f32", "m", "n"), tensor("y", "f32", "m", "n", role="out"), *integers("m n form fault")],
        reference={"y": "layer_norm(x)"},
    )


def test_special_values_meet_fill_rows_and_have_either_sign(kassay):
    judged(
        kassay,
        "pick",
        axes={"fault": list(range(7)), "size": [{"m": 16, "n": 64}, {"m": 37, "n": 50}]},
        args=[
            tensor("a", "f32", "m", "n", specials=["inf", "nan"]),
            tensor("b", "f32", "m", "n", specials=["inf"]),
            tensor("y", "f32", "m", "n", role="out"),
            *integers("m n fault"),
        ],
        reference={"y": "a"},
    )


def test_a_function_has_no_answer_for_a_row_that_is_masked_whole(kassay):
    kassay.write("ref.py", "def centred(x):\n    return x - x.max(axis=1, keepdims=True)\n")
    body = """
        for (int i = 0; i < 12; ++i, x += 16, y += 16) {
          float top = x[0];
          for (int j = 1; j < 16; ++j) top = __builtin_fmaxf(top, x[j]);
          const bool hides = mode == 0 ? top == -__builtin_inff() : __builtin_isinf(top);
          for (int j = 0; j < 16; ++j) y[j] = hides ? 0 : x[j] - top;
        }"""
    write_suite(
        kassay,
        body,
        parameters="float* x, float* y, int mode",
        axes={"mode": [0, 1]},
        args=[tensor("x", "f32", 12, 16, specials=["inf"]), tensor("y", "f32", 12, 16, role="out"), *integers("mode")],
        reference={"python": "ref.py:centred"},
    )
    assert [variant["verdict"] for variant in kassay.run("suite.yaml")] == ["pass", "wrong"]


def test_a_kind_that_was_narrowed_far_is_named(kassay):
    body = "for (int i = 0; i < 128; ++i) y[i] = __builtin_expf(20 * x[i]);"
    write_suite(kassay, body, reference={"y": "exp(20 * x)"})
    [variant] = kassay.run("suite.yaml", status=0)
    assert any("narrowed far" in note and "large to 2^" in note for note in variant["notes"])
    write_suite(kassay)
    assert not any("narrowed" in note for note in kassay.run("suite.yaml", status=0)[0].get("notes", []))


@pytest.mark.parametrize(
    ("alias_keys", "verdict"), [({}, "pass"), ({"min": 0}, "pass"), ({"min": 5, "max": 6}, "error")]
)
def test_an_alias_keeps_the_limits_of_its_owner(kassay, alias_keys, verdict):
    write_suite(
        kassay,
        "for (int i = 0; i < 64; ++i) y[i] = x[i] >= 1 && x[i] <= 2 ? tail[i / 2] : 99;",
        parameters="float* x, float* tail, float* y",
        args=[
            tensor("x", "f32", 64, min=1, max=2),
            tensor("tail", "f32", 32, alias="x", offset=32, **alias_keys),
            tensor("y", "f32", 64, role="out"),
        ],
        reference={"y": "tail[arange(64) // 2]"},
    )
    [variant] = kassay.run("suite.yaml")
    assert variant["verdict"] == verdict
    assert verdict == "pass" or "shares its buffer" in variant["detail"]
