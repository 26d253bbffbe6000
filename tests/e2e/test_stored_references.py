"""A reference function's bounds are kept between runs, and never outlive what they were made from."""

import sys

import pytest
from host_suite import TRIPLE, X, Y, write_suite

REFERENCE = """
import os

import numpy as np
from helper import rounded


def reference(x):
    os.write(os.open(os.environ["CALLS"], os.O_WRONLY | os.O_APPEND | os.O_CREAT), type(x).__name__.encode() + b" ")
    return BODY
"""
SCALED = 'rounded(float(os.environ.get("FACTOR", 3)) * x)'
IN_F32 = "def rounded(x):\n    return x\n"
IN_F16 = "def rounded(x):\n    return x.astype('float16')\n"


def write(kassay, kernel=TRIPLE, body=SCALED, **keys):
    kassay.write("reference.py", REFERENCE.replace("BODY", body))
    kassay.write("helper.py", IN_F32)
    write_suite(kassay, kernel, reference={"python": "reference.py:reference"}, **keys)


def run(kassay, *words, status=0):
    """The result, and whether any bound was worked out: that gives the function arrays which record what it does."""
    calls = kassay.folder / "calls"
    calls.write_text("")
    kassay.environment["CALLS"] = str(calls)
    [result] = kassay.run("suite.yaml", f"--compiler=python={sys.executable}", *words, status=status)
    judgement = {key: value for key, value in result.items() if "seconds" not in key}
    return judgement, set(calls.read_text().split()) != {"ndarray"}


@pytest.mark.parametrize(
    ("kernel", "body", "keys", "status"),
    [
        (TRIPLE, SCALED, {}, 0),
        (TRIPLE + "y[5] *= 1.001F;", SCALED, {}, 1),
        (TRIPLE + "for (int i = 0; i < 128; ++i) y[i] *= 1.0000004F;", SCALED, {}, None),
        (TRIPLE, SCALED, {"args": [X, {**Y, "compare": "unordered", "defined": "x > 0"}]}, 0),
        ("for (int i = 0; i < 128; ++i) y[i] = __builtin_floorf(x[i] / 3);", "np.floor(x / 3)", {}, 0),
    ],
    ids=["right", "one element", "a slight gain", "unordered", "steps"],
)
def test_a_second_run_judges_alike_and_works_out_nothing(kassay, kernel, body, keys, status):
    write(kassay, kernel, body, **keys)
    first, worked = run(kassay, status=status)
    assert worked
    assert run(kassay, status=status) == (first, False)


def test_an_edited_kernel_meets_the_stored_reference(kassay):
    write(kassay)
    run(kassay)
    source = kassay.folder / "kernel.cpp"
    source.write_text(source.read_text().replace("3 * x[i]", "x[i] * 3"))
    assert not run(kassay)[1]
    source.write_text(source.read_text().replace("i < 128", "i < 127"))
    assert run(kassay, status=1)[0]["verdict"] == "wrong"


def test_a_variable_that_no_list_of_files_shows_is_noticed(kassay):
    write(kassay)
    run(kassay)
    kassay.environment["FACTOR"] = "4"
    assert run(kassay, status=1)[0]["verdict"] == "wrong"


def test_a_helper_that_changes_only_the_bound_is_noticed(kassay):
    write(kassay, TRIPLE + "y[5] = (_Float16)y[5];", inputs=["normal"])
    kassay.write("helper.py", IN_F16)
    run(kassay)
    kassay.write("helper.py", IN_F32)
    assert run(kassay, status=1)[0]["verdict"] == "wrong"


def test_another_search_path_is_noticed(kassay):
    write(kassay)
    (kassay.folder / "helper.py").unlink()
    kassay.write("one/helper.py", IN_F32)
    kassay.write("two/helper.py", IN_F32)
    run(kassay, "--env=PYTHONPATH=./one")
    assert run(kassay, "--env=PYTHONPATH=./two")[1]


def test_another_seed_and_a_damaged_entry_are_worked_out(kassay):
    write(kassay)
    first, _ = run(kassay)
    assert run(kassay, "--seed=1")[1]
    for entry in kassay.folder.glob("cache/binaries/*/*"):
        entry.write_bytes(entry.read_bytes()[:-9] + b"123456789")
    assert run(kassay) == (first, True)


def test_a_reference_that_would_crowd_the_cache_is_not_kept(kassay):
    write(kassay)
    run(kassay, "--cache-size=100KB")
    assert run(kassay, "--cache-size=100KB")[1]
