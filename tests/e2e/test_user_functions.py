"""References that are the user's own functions."""

import pytest
from host_suite import TRIPLE, X, Y, verdicts, write_builds, write_suite

EACH = "for (int i = 0; i < 128; ++i)"
PYTHON = {"python": "ref.py:f"}
CPP_REFERENCE = """
    #include "kassay/reference.h"
    #include "factor.h"
    void f(const kassay::Inputs& in, kassay::Outputs& out) { out["y"].matrix() = kFactor * in["x"].matrix(); }
"""
# For each language: the function's file and text, and a helper's file and text for any factor.
WITH_HELPER = {
    "python": ("ref.py", "from lib import factor\ndef f(x):\n    return factor.N * x\n", "lib/factor.py", "N = {}"),
    "cpp": ("ref.cpp", CPP_REFERENCE, "factor.h", "constexpr double kFactor = {};"),
}


@pytest.mark.parametrize("language", WITH_HELPER)
def test_a_function_judges_and_its_helpers_count_for_resume_and_bundles(kassay, language):
    file, text, helper, helper_text = WITH_HELPER[language]
    kassay.write(file, text)
    kassay.write(helper, helper_text.format(3))
    write_builds(kassay, 2, TRIPLE + " if (BUILD) y[9] *= 1.01f;", reference={language: f"{file}:f"})
    assert verdicts(kassay.run("suite.yaml", status=1)) == ["pass", "wrong"]
    kassay("bundle", "suite.yaml", "--out", "bundle", status=0)
    kassay.write(helper, helper_text.format(4))
    assert verdicts(kassay.run("suite.yaml", "--resume", status=1)) == ["wrong", "wrong"]
    assert verdicts(kassay.run("bundle", status=1)) == ["pass", "wrong"]


def test_a_reference_that_raises_is_an_error(kassay):
    kassay.write("ref.py", "def f(x):\n    raise ValueError('not today')\n")
    write_suite(kassay, reference=PYTHON)
    [variant] = kassay.run("suite.yaml", status=3)
    assert variant["verdict"] == "error" and "not today" in variant["detail"]


@pytest.mark.parametrize(
    "text",
    ["from elsewhere import f", "def f(x, **axes):\n    return (3 + axes.get('bu' + 'ild', 0)) * x"],
    ids=["imported", "keywords"],
)
def test_an_axis_reaches_a_function_whose_file_does_not_name_it(kassay, text):
    kassay.write("site/elsewhere.py", "def f(x, build=0):\n    return (3 + build) * x\n")
    kassay.write("ref.py", text)
    write_builds(kassay, 2, reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml", "--env", f"PYTHONPATH={kassay.folder}/site")) == ["pass", "wrong"]


def test_a_masks_infinities_are_checked(kassay):
    kassay.write("ref.py", "import numpy as np\ndef f(x):\n    return np.where(np.arange(16) < 4, -np.inf, x)\n")
    write_builds(kassay, 2, f"{EACH} y[i] = i % 16 >= 4 ? x[i] : BUILD ? 0 : -__builtin_inff();", reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml", status=1)) == ["pass", "wrong"]


def test_a_references_own_overflow_is_not_expected_of_the_kernel(kassay):
    kassay.write("ref.py", "import numpy as np\ndef f(x):\n    return 3 * np.log(np.exp(x))\n")
    write_suite(kassay, reference=PYTHON)
    assert verdicts(kassay.run("suite.yaml", "--inputs", "exact,normal,large", status=0)) == ["pass"]


def test_u64_reaches_numpy_unsigned(kassay):
    kassay.write("ref.py", "def f(x):\n    return x >> 7\n")
    write_builds(
        kassay,
        2,
        f"{EACH} y[i] = BUILD ? (unsigned long)((long)x[i] >> 7) : x[i] >> 7;",
        parameters="unsigned long* x, unsigned long* y",
        args=[{**X, "dtype": "u64"}, {**Y, "dtype": "u64"}],
        reference=PYTHON,
    )
    assert verdicts(kassay.run("suite.yaml", status=1)) == ["pass", "wrong"]
