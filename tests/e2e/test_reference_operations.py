"""Every reference operation against NumPy, through the references that `kassay run --dump-all` saves."""

import json
import re

import numpy as np
import numpy_operations
import pytest

OUTPUTS_IN_A_SUITE = 100


def make_inputs():
    random = np.random.default_rng(0)

    def normal(*shape):
        return random.standard_normal(shape).astype(np.float32)

    def whole_range(dtype):
        limits = np.iinfo(dtype)
        values = random.integers(limits.min, limits.max, (4, 6), dtype, endpoint=True)
        values[0, :3] = limits.min, limits.max, 0
        return values

    special = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5, -2.5, 1e-40], np.float32)
    # Ties in every narrow format, and their neighbours, from below the subnormals to past overflow.
    ties = np.array([1 + odd * 2.0**-digits for digits in (3, 4, 8, 11) for odd in (1, 3)] + [1.5, 2 - 2**-12])
    ties = np.outer(2.0 ** np.r_[-135:-124, -27:18, 127], ties).astype(np.float32)
    edges = np.stack([ties, -ties, np.nextafter(ties, np.float32(0)), np.nextafter(ties, np.float32(np.inf))])
    return {
        **{"x": normal(4, 6), "y": normal(4, 6), "v": normal(6), "m": normal(6, 5), "t": normal(3, 4, 6)},
        "p": random.uniform(0.1, 0.9, (4, 6)).astype(np.float32),
        "d": random.standard_normal((4, 6)),
        "s": np.repeat(special, 8).reshape(8, 8),
        "edges": edges,
        **{name: whole_range(dtype) for name, dtype in {"i": "i4", "l": "i8", "b": "i1"}.items()},
        **{name: whole_range(dtype) for name, dtype in {"u": "u4", "w": "u8", "c": "u1"}.items()},
        "j": random.choice([-7, -3, -2, 2, 3, 5, 9], (4, 6)).astype(np.int32),
        "k": random.integers(0, 4, (4, 6), np.int32),
        "n": np.array([3, 0, -1, 3, 1, 2], np.int32),
        "q": random.random((4, 6)) < 0.5,
    }


def each(functions, *arguments):
    return [f"{function}({argument})" for function in functions.split() for argument in arguments]


def split(expressions):
    return [expression.strip() for expression in re.split(r"[;\n]", expressions) if expression.strip()]


# An expression that is also Python, or a pair: the expression, and its meaning in Python.
TABLE = {
    "arithmetic": [
        *each("add subtract multiply divide true_divide", "x, v", "d, 0.1", "j, x", "s, s.T"),
        *each("floor_divide trunc_div remainder mod fmod", "x, y"),
        *each("negative positive square reciprocal", "x"),
        *each("power pow", "p, y", "x, 2", "x, 3", "x, -2"),
        *split("fma(x, y, v); -x ** 2; 2 ** -p * 3; x - y - v; x / y / v; 2 ** p ** p; -2 ** 2 + x; pi * x; j / 2"),
        *split("x if 1 < 2 < 3 else y; x if 3 > 2 > 2 or not 1 else y; x * (0 or 2) * (3 and 4); 1e-2 + 0x10 + x"),
    ],
    "maths": [
        *each("exp exp2 expm1 cbrt sin cos tan arctan atan sinh cosh tanh erf erfc sigmoid silu softplus gelu", "x"),
        *each("log log2 log10 log1p sqrt rsqrt arcsin asin arccos acos", "p"),
        *each("exp log sqrt tanh", "s"),
        *each("floor ceil trunc round rint", "x * 3", "s"),
        *each("arctan2 atan2", "x, y"),
        "gelu(x, approximate='tanh')",
    ],
    "integers": [
        *each("floor_divide trunc_div remainder mod fmod", "i, j", "i, 7"),
        *each("bitwise_and bitwise_or bitwise_xor", "i, j", "u, flip(u)", "b, c", "q, flip(q)"),
        *each("left_shift right_shift", "i, k", "u, 31", "b, 4", "c, 3"),
        *each("invert bitwise_not", "i", "u", "c", "q"),
        *each("bitwise_count popcount", "i", "b", "c"),
        *each("cdiv ceildiv", "j, k + 1"),
        *split("u + flip(u); u - flip(u); u * flip(u); -u; j ** k; i // 2 - j; -7 // 2 + j; -7 % 3 + j; abs(j)"),
        *split("k | j & 6 ^ 1; k << 1 + 1; i < u; maximum(i, j); sum(j, 0); cumsum(j, 1); prod(j, 1); cumprod(j, 0)"),
        *split("j @ k.T; sign(i); sort(i); argmax(j, 1); argmin(j, 0); argsort(j); max(u, 0); sum(q)"),
        ("b @ b.T", "b.astype(int) @ b.T"),
        ("c + c", "c.astype(int) * 2"),
    ],
    "wide_integers": [
        *each("floor_divide trunc_div remainder fmod minimum", "l, j"),
        *split("w + flip(w); w * flip(w); w >> 63; ~w; w % 1000003; l >> k; l ^ flip(l); popcount(l); max(w, 1)"),
        *split("l // 16 + j; sum(l // 32); (l >> 8) @ j.T; l == flip(l); (l | 1) > (l & -2); sort(w); cast(l, i32)"),
        ("i * j", "i.astype(i64) * j"),
    ],
    "casts": [
        *(
            f"cast({source}, {dtype})"
            for source in ("edges", "s", "b")
            for dtype in ("f64", "f32", "f16", "bf16", "e5m2")
        ),
        *(f"cast(i, {dtype})" for dtype in ("f32", "f64", "i8", "u8", "i16", "u16", "u32", "i64", "u64", "bool")),
        *split("cast(clip(edges, -448, 448), e4m3); cast(d, f32); cast(d, f16); cast(l, f32); cast(w, f64)"),
        *split("cast(x * 20, i8); cast(p * 255, u8); cast(s, bool); cast(q, f16); rounded(x, bf16); sizeof(bf16)"),
        *each("astype to", "x, f16"),
        *each("unpack_int4", "b", "c, axis=1", "b, -1, signed=False"),
    ],
    "selection": [
        *each("equal not_equal less less_equal greater greater_equal", "s, s.T", "j, k"),
        *each("maximum minimum fmax fmin", "s, s.T", "x, 0.5"),
        *each("logical_and logical_or logical_xor", "q, k", "s, s.T"),
        *each("logical_not isinf isfinite isnan abs absolute fabs signbit sign relu", "s"),
        *each("clip clamp", "s, -1, 2", "x, None, 0.5", "x, y, None"),
        *split("where(q, x, v); where(k, 1, 0.5); where(x > 0, j, k); where(isnan(s), 0, s); copysign(x, y)"),
        ("is_in(2, [1, 2]) + 2 * is_not_in(2, [1, 2]) + 4 * (3 not in [1])", "5"),
        ("-1 < x < y", "(-1 < x) & (x < y)"),
    ],
    "reductions": [
        *each("sum mean var std prod max amax min amin logsumexp", "t", "t, 1", "t, axis=(0, -1), keepdims=True"),
        *each("sum mean var max min argmax argmin", "s, 0", "s[1:], 0", "s[3:], 0"),
        *each("nanmax nanmin", "x", "where(x == max(x), nan, x), 1", "where(x == min(x), nan, x), 0, keepdims=True"),
        *each("argmax argmin count_nonzero any all", "k", "k, axis=0, keepdims=True"),
        *each("cumsum cumprod", "x", "t, 1"),
        *each("cummax cummin sort argsort", "t", "flip(s), 0"),
        *each("softmax log_softmax", "t", "t, axis=0", "where(k > 2, -inf, x)"),
        *split("var(x, 1, ddof=1); std(x, 0, ddof=1); softmax(s.T); cumsum(flip(s), 0); scale_and_shift(x, v, y)"),
        *each("layer_norm", "t", "x, v, y, eps=0.5", "x, bias=y, axis=0"),
        *each("rms_norm", "t", "x, v, 0.5"),
        ("x.sum(dim=1, keepdim=True)", "x.sum(1)[:, None]"),
        ("max(2, 5, 3) + min(2, 5)", "7"),
    ],
    "products": [
        *each("matmul dot bmm", "x, m"),
        *each("matmul", "t, m", "v, m", "x, v", "v, v", "t[:, None], swapaxes(t, 1, 2)", "j, m", "s[1:], s[5:7].T"),
        *each("einsum", "'ij,jk->ki', x, m", "'ij,jk', x, m", "'ji', x", "'ii->i', m[:5]", "'ii', m[:5]"),
        *each("einsum", "'bij,bkj->bik', t, t", "'...j,jk->...k', t, m", "'ij,ij->', x, y", "'i,j->ij', v, v"),
        *each("einsum", "'bij,jk,il->blk', t, m, y", "'...ij,...ij->...j', t, x", "'bij->j', t", "'ij,kj', j, k"),
        *split("outer(v, x); x.T @ d; einsum('bij,jk->k', t, m); einsum('ij,ij->i', x, y[:1])"),
    ],
    "indexing": [
        *split(
            "t[1]; t[-1, 2, 3]; t[:, 1:3]; t[..., ::2]; t[::-1, :, 4:0:-2]; t[None, :, None, -2:]; x[-9:9, 5:-9:-1]"
        ),
        *split("x[n]; x[:, k]; x[n, n]; x[k, n]; t[:, n, n]; t[n % 3, :, n]; t[1, :, n]; t[:, 1, n]; t[..., [0, 2]]"),
        *split("t[[[0], [2]], :, [1, 3, 5]]; t[:, None, n, 1:]; x[arange(4), argmax(x, 1)]; [x, y][1]"),
        *split("take(x, k); take(t, n, 1); take_along_axis(x, k, 0); take_along_axis(x, argsort(y), -1)"),
        *split("scatter_add(zeros(4), n, v); scatter_add(x, n, m @ m.T); scatter_add(x, k, y, axis=1)"),
        *split("scatter_add(j, k, j); scatter_add(x, n, y, 1); bincount(k[0], minlength=5); bincount(k[1], v, 4)"),
        ("gather(x, k, 1)", "take_along_axis(x, k, 1)"),
        ("gather(x, n)", "x[n]"),
        ("subscript(x, [1, 2])", "x[1, 2]"),
    ],
    "shapes": [
        *each("reshape view", "t, [6, -1]"),
        *each("flatten ravel flip transpose zeros_like ones_like shape len tril triu", "t"),
        *each("transpose permute", "t, [1, 2, 0]"),
        *each("swapaxes moveaxis", "t, 0, -1", "t, 2, 1"),
        *each("expand_dims unsqueeze flip tril triu", "x, -1", "x, 1"),
        *each("concatenate concat cat stack", "[x, y]", "[x, j, d], axis=-1"),
        *each("pad", "x, 1", "x, [1, 2]", "j, [[0, 1], [2, 0]], constant_values=-1", "v, 2, constant_values=-inf"),
        *each("repeat roll", "x, 2", "t, 3, 1"),
        *each("array asarray", "[[1, 2], [3, 4.5]]", "x, f16"),
        *each("arange", "5", "2, 11, 3", "5, -5, -2"),
        *split("squeeze(t[:1, :, :1]); squeeze(t[:1, :, :1], 2); tile(v, 2); tile(x, [2, 1, 3]); roll(x, -7, 0)"),
        *split("broadcast_to(v, [2, 6]); full([2, 3], 1.5); zeros([2, 3]); ones(4, f16); eye(3); x.reshape(3, 8)"),
        *split("next_power_of_2(33); next_power_of_2(64); concatenate([x[2:2], y])"),
        ("stride(t, 0) + stride(t, -1)", "25"),
    ],
}


def pairs(group):
    return [(entry, entry) if isinstance(entry, str) else entry for entry in TABLE[group]]


def output_dtype(expected, group):
    """A 64-bit output would make the arithmetic of the whole suite that wide, so the group `integers` has none."""
    if expected.dtype.kind == "f":
        return "f64"
    return "int32" if group == "integers" and expected.dtype.itemsize == 8 else expected.dtype.name


def dumped_references(kassay, inputs, cases, group):
    args = [
        {"name": name, "dtype": value.dtype.name, "shape": value.shape, "file": f"{name}.npy"}
        for name, value in inputs.items()
    ]
    reference = {}
    for number, (expression, expected) in enumerate(cases):
        reference[f"out{number}"] = expression
        args.append(
            {"name": f"out{number}", "dtype": output_dtype(expected, group), "shape": expected.shape, "role": "out"}
        )
    kernel = {"toolchain": "host", "source": "idle.cpp", "entry": "idle"}
    suite = {"version": 1, "name": group, "kernel": kernel, "args": args, "reference": reference}
    kassay.write("suite.yaml", json.dumps(suite, indent=1))
    (variant,) = kassay.run("suite.yaml", "--inputs", "specials", "--dump-all", status=1)
    assert variant["verdict"] == "wrong", variant["detail"]
    return [np.load(kassay.folder / "out" / variant["artifacts"] / f"reference.{name}.npy") for name in reference]


def agree(actual, expected):
    if expected.dtype.kind != "f":
        return actual.tolist() == expected.tolist()
    return np.allclose(actual, expected, rtol=1e-12, atol=1e-300, equal_nan=True)


@pytest.mark.parametrize("group", TABLE)
def test_operations_agree_with_numpy(kassay, group):
    inputs = make_inputs()
    for name, value in inputs.items():
        np.save(kassay.folder / f"{name}.npy", value)
    kassay.write("idle.cpp", 'extern "C" void idle() {}')
    cases = [(expression, numpy_operations.evaluate(python, inputs)) for expression, python in pairs(group)]
    differences = []
    for start in range(0, len(cases), OUTPUTS_IN_A_SUITE):
        some = cases[start : start + OUTPUTS_IN_A_SUITE]
        for (expression, expected), actual in zip(some, dumped_references(kassay, inputs, some, group), strict=True):
            if not agree(actual, expected):
                differences.append(f"{expression} gave\n{actual}\nand not\n{expected}")
    assert not differences, "\n".join(differences)


def registered_names(root):
    sources = "".join(path.read_text() for path in (root / "references" / "operations").glob("*.cpp"))
    names = {name for signature in re.findall(r'"([\w|]+)\(', sources) for name in signature.split("|")}
    assert {"matmul", "exp", "fabs", "gla_dg"} <= names
    return names


def test_the_table_has_every_operation(root):
    """The unit tests check gated linear attention."""
    called = {name for group in TABLE for expression, _ in pairs(group) for name in re.findall(r"(\w+)\(", expression)}
    assert {name for name in registered_names(root) - called if not name.startswith("gla")} == set()


def test_the_manual_has_every_operation(root):
    documented = set(
        re.findall(r"\w+", " ".join(re.findall("`(.*?)`", (root / "docs" / "expressions.md").read_text())))
    )
    assert registered_names(root) - documented == set()
