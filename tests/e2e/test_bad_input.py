"""A bad suite gets status 2, its place and its cause; an untidy one works."""

import pytest
from host_suite import verdicts, write_suite

SUITE = """\
version: 1
name: tiny
kernel:
  toolchain: host
  source: kernel.cpp
  entry: kernel
axes:
  n: [128]
args:
  - {name: x, dtype: f32, shape: [n]}
  - {name: y, dtype: f32, shape: [n], role: out}
reference:
  y: 3 * x
"""
ALIASES = "x-0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"x-{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 8)}]\n" for i in range(1, 12)
)
MANY_AXES = "".join(f"  a{i}: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]\n" for i in range(30))

# The text to replace, its replacement, the line at fault and the cause.
MISTAKES = {
    "unknown key": ("  entry:", "  entyr:", 6, "'entry'"),
    "duplicate key": ("name: tiny", "name: tiny\nname: other", 3, "duplicate key 'name'"),
    "duplicate arg": ("name: y", "name: x", 11, "duplicate arg 'x'"),
    "duplicate value": ("[128]", "[128, 128]", 8, "twice"),
    "range": ("[128]", "range(3)", 8, "write the values out"),
    "quoted range": ("[128]", '"np.arange(1, 4)"', 8, "write the values out"),
    "comprehension": ("[128]", "[2**i for i in range(3)]", 8, "write the values out"),
    "dotted range": ("[128]", "1..4", 8, "write the values out"),
    "NUL": ("name: tiny", "name: \0", 2, "not a text file"),
    "unknown name": ("3 * x", "3 * z", 13, "'z'"),
    "unknown function": ("3 * x", "sofmax(x)", 13, "softmax"),
    "unknown dtype": ("x, dtype: f32", "x, dtype: f33", 10, "f33"),
    "unknown toolchain": ("host", "hots", 4, "'host'"),
    "mismatched shapes": ("3 * x", "x[:5]", 13, "mismatched shapes"),
    "no reference": ("y: 3 * x", "z: 3 * x", 11, "'y' has no reference"),
    "no output": (", role: out", "", 13, "role: out"),
    "no source": ("kernel.cpp", "lost.cpp", 5, "lost.cpp"),
    "open bracket": ("3 * x", "3 * (x", 13, "3 * (x"),
    "open quote": ("name: tiny", 'name: "tiny', 2, "quote"),
    "tab": ("  toolchain", "\ttoolchain", 4, "not tabs"),
    "no-break space": ("version: 1", "version:\u00a01", 2, "no-break space"),
    "newer version": ("version: 1", "version: 2", 1, "version 1, not 2"),
    "division by zero": ("axes:", "where: [n // 0 == 1]\naxes:", 7, "zero"),
    "not an array file": ("x, dtype", "x, file: kernel.cpp, dtype", 10, "not a .npy file"),
    "file size": ("name: tiny", "#" * (5 << 20), 1, "limit of 4 MiB"),
    "nesting": ("[128]", "[" * 100 + "]" * 100, 8, "limit of 32 levels"),
    "deep expression": ("3 * x", "(" * 5000 + "x" + ")" * 5000, 13, "deep"),
    "alias expansion": ("version: 1\n", ALIASES, 7, "aliases expanded"),
    "variants": ("axes:\n", "axes:\n" + MANY_AXES, 1, "limit of 10000000 variants"),
    "tensor elements": ("[128]", "[1000000000000]", 10, "limit"),
    "tensor bytes": (
        "x, dtype: f32, shape: [n]",
        "x, dtype: f64, shape: [2**33], strides: [2]",
        10,
        "limit of 64 GiB for one",
    ),
    "tensor span": ("x, dtype", "x, strides: [1000000000000], dtype", 10, "reach past the limit of 4096 GiB"),
}


@pytest.fixture(autouse=True)
def kernel(kassay):
    write_suite(kassay)


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_placed_before_anything_is_compiled(kassay, mistake):
    old, new, line, cause = MISTAKES[mistake]
    kassay.write("bad.yaml", SUITE.replace(old, new))
    printed = kassay("run", "bad.yaml", "--out", "out", status=2, timeout=30).stdout
    assert f"bad.yaml:{line}: " in printed and cause in printed
    assert not (kassay.folder / "cache").exists() and not (kassay.folder / "out").exists()


UNTIDY = {
    "CRLF": SUITE.replace("\n", "\r\n").encode(),
    "BOM": SUITE.encode("utf-8-sig"),
    "UTF-16": SUITE.encode("utf-16"),
    "UTF-16 big-endian": SUITE.encode("utf-16-be"),
    "CR": SUITE.replace("\n", "\r").encode(),
    "UTF-16 with CR": ("# č\n" + SUITE).replace("\n", "\r").encode("utf-16"),
    "two BOMs": ("\ufeff" + SUITE).encode("utf-16"),
    "Ctrl-Z": SUITE.encode() + b"\x1a",
    "merge key": SUITE.replace("- {name: x", "- &x {name: x")
    .replace("y, dtype: f32, shape: [n]", "y, <<: *x")
    .encode(),
    "quoted numbers": SUITE.replace("128", '"128"').replace("version: 1", "version: '1'").encode(),
    "lone values": SUITE.replace("[128]", "128").replace("[n]", "n").encode(),
}


@pytest.mark.parametrize("form", UNTIDY)
def test_an_untidy_suite_means_the_same(kassay, form):
    (kassay.folder / "untidy.yaml").write_bytes(UNTIDY[form])
    assert '"params":{"n":128}' in kassay("list", "untidy.yaml", "--json", status=0).stdout


def test_paths_and_flags_never_reach_a_shell(kassay):
    folder = "mes cafés $(touch ran) 'x'"
    kassay.write(f"{folder}/noyau é.cpp", (kassay.folder / "kernel.cpp").read_text())
    flags = "noyau é.cpp\n  flags: ['-DA=$(touch ran)', '-DB=`touch ran`; touch ran']"
    kassay.write(f"{folder}/suite é.yaml", SUITE.replace("kernel.cpp", flags))
    assert verdicts(kassay.run(folder, status=0)) == ["pass"]
    assert not list(kassay.folder.rglob("ran"))


@pytest.mark.parametrize(
    "words, cause",
    [
        (["--only", "n == 1"], "nothing selected"),
        (["--only", "m == 1"], "'m'"),
        (["--set", "m=1"], "'m'"),
        (["--set", "n="], "no values"),
        (["--shard", "0/2"], "--shard"),
        (["--compiler", "hots=c++"], "'host'"),
        (["--inputs", "norml"], "'normal'"),
        (["--jobs", "0"], "--jobs"),
        (["--out", "kernel.cpp"], "cannot use this folder"),
        (["missing.yaml"], "missing.yaml"),
    ],
)
def test_bad_usage(kassay, words, cause):
    kassay.write("good.yaml", SUITE)
    assert cause in kassay("run", "good.yaml", *words, status=2).stdout
