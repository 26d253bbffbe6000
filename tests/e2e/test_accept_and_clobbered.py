"""Outputs with several right answers, and inputs that a kernel may overwrite."""

import pytest
from host_suite import TRIPLE, X, Y, verdicts, write_builds, write_suite

INDEX = {"name": "index", "dtype": "i32", "shape": [8], "role": "out"}
ACCEPT = {"accept": {"python": "check.py:valid"}}
# The last of the largest in each row. Build 1 never looks at column 0, and build 2 writes nothing.
ARGMAX = """
    for (int i = 0; i < 8 && BUILD < 2; ++i, x += 16) {
      index[i] = BUILD;
      for (int j = 1; j < 16; ++j) if (x[j] >= x[index[i]]) index[i] = j;
    }
"""


def write_argmax(kassay, builds, index, **keys):
    write_builds(kassay, builds, ARGMAX, parameters="float* x, int* index", args=[X, index], **keys)


def test_a_tie_that_is_broken_another_way_is_named(kassay):
    kassay.write("ref.py", "def f(x):\n    return x.argmax(1)\n")
    write_argmax(kassay, 1, INDEX, reference={"python": "ref.py:f"})
    [variant] = kassay.run("suite.yaml", status=1)
    assert "are ties" in variant["detail"] and "`accept`" in variant["detail"]


def test_accept_takes_any_valid_answer_and_no_other(kassay):
    kassay.write("check.py", "def valid(x, index):\n    return x[range(8), index] == x.max(1)\n")
    write_argmax(kassay, 3, INDEX | ACCEPT, reference={})
    right, wrong, idle = kassay.run("suite.yaml", status=1)
    assert right["verdict"] == "pass" and right["outputs"]["index"] == {"smallest_error": None, "wrong": False}
    assert wrong["signature"] == "index: wrong values" and "`accept` rejects" in wrong["detail"]
    assert idle["signature"] == "index: not written"


def test_an_accept_that_takes_anything_proves_nothing(kassay):
    kassay.write("check.py", "def valid(index):\n    return index == index\n")
    write_argmax(kassay, 1, INDEX | ACCEPT, reference={})
    assert verdicts(kassay.run("suite.yaml", status=3)) == ["inconclusive"]


def test_accept_sees_the_other_outputs(kassay):
    kassay.write("check.py", "def valid(x, top, index):\n    return x[range(8), index] == top\n")
    body = """
        for (int i = 0; i < 8; ++i, x += 16) {
          int best = 0;
          for (int j = 1; j < 16; ++j) if (x[j] >= x[best]) best = j;
          top[i] = x[best];
          index[BUILD ? 7 - i : i] = best;
        }
    """
    args = [X, {**Y, "name": "top", "shape": [8]}, INDEX | ACCEPT]
    parameters = "float* x, float* top, int* index"
    write_builds(kassay, 2, body, parameters=parameters, args=args, reference={"top": "max(x, axis=1)"})
    paired, unpaired = kassay.run("suite.yaml", status=1)
    assert paired["verdict"] == "pass"
    assert {name: output["wrong"] for name, output in unpaired["outputs"].items()} == {"top": False, "index": True}


@pytest.mark.parametrize("result", ["x.max(1)", "x.max(1), x.argmax(1)", "{'top': x.max(1)}"])
def test_a_function_may_leave_out_what_accept_judges(kassay, result):
    kassay.write("check.py", "def valid(x, index):\n    return x[range(8), index] == x.max(1)\n")
    kassay.write("ref.py", f"def f(x):\n    return {result}\n")
    body = "const float* first = x;" + ARGMAX + "for (int i = 0; i < 8; ++i) top[i] = first[16 * i + index[i]];"
    args = [X, {**Y, "name": "top", "shape": [8]}, INDEX | ACCEPT]
    parameters = "float* x, float* top, int* index"
    write_builds(kassay, 1, body, parameters=parameters, args=args, reference={"python": "ref.py:f"})
    assert verdicts(kassay.run("suite.yaml", "--inputs=exact", status=0)) == ["pass"]


def test_accept_is_only_for_outputs(kassay):
    kassay.write("check.py", "def valid(x):\n    return x == x\n")
    write_suite(kassay, args=[X | ACCEPT, Y])
    assert "'accept' does not apply to 'x'" in kassay("list", "suite.yaml", status=2).stdout


def test_a_clobbered_input_may_be_overwritten_but_not_overrun(kassay):
    body = TRIPLE + " for (int i = 0; i < 128 + BUILD; ++i) x[i] = 7;"
    write_builds(kassay, 2, body, args=[{**X, "role": "clobbered"}, Y])
    inside, past = kassay.run("suite.yaml", status=1)
    assert inside["verdict"] == "pass" and past["signature"] == "x: guard band overwritten"
