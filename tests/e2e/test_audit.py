"""What `kassay audit` does with any pytest suite. None of these tests launches a kernel, so none needs torch."""

import json
import signal
import sys
import time

import pytest

COUNTED = """
    import os, pathlib, time

    def note(name):
        with open("runs.txt", "a") as runs:
            print(name, file=runs)

    def test_first():
        note("first")

    def test_waits():
        note("waits")
        while os.path.exists("wait"):
            time.sleep(0.05)

    def test_last():
        note("last")
    """


def words(*options, tests=("test_it.py",)):
    return ["audit", "--out", "out", "--compiler", f"python={sys.executable}", "-j1", *options, "--", *tests]


def audited(kassay):
    audit = json.loads((kassay.folder / "out/audit.json").read_text())
    assert audit["schema"] == 1
    return {test["id"].rpartition("::")[2]: test for test in audit["tests"]}


def verdicts(kassay):
    return {name: test["verdict"] for name, test in audited(kassay).items()}


def runs(kassay):
    file = kassay.folder / "runs.txt"
    return file.read_text().split() if file.exists() else []


def test_it_outlives_tests_that_crash_or_hang_and_calls_none_of_them_sound(kassay):
    kassay.write("test_broken.py", "import missing_module")
    kassay.write("test_absent.py", "import pytest\npytest.importorskip('missing_module')")
    kassay.write(
        "test_it.py",
        """
        import os, time, unittest, pytest

        def test_crashes(): os.abort()
        def test_hangs(): time.sleep(600)
        def test_fails(): assert 1 == 2
        def test_skips(): pytest.skip("no such GPU")
        def test_passes(tmp_path): pass

        @pytest.mark.xfail
        def test_expected_to_fail(): pass

        @pytest.fixture
        def fails_at_the_end():
            yield
            raise OSError("in teardown")

        def test_teardown(fails_at_the_end): pass

        class TestOld(unittest.TestCase):
            def test_subtest_fails(self):
                with self.subTest():
                    self.fail("inside")
        """,
    )
    options = ["--out", "out", "--compiler", f"python={sys.executable}", "-j2", "--timeout", 4]
    kassay("audit", *options, "--", "-x", "-n2", "--junitxml=junit.xml", status=3)
    tests = audited(kassay)
    assert verdicts(kassay) == {
        **dict.fromkeys(["test_crashes", "test_hangs", "test_fails", "test_teardown"], "not-judged"),
        **dict.fromkeys(["test_subtest_fails", "test_broken.py"], "not-judged"),
        **dict.fromkeys(["test_skips", "test_expected_to_fail", "test_absent.py"], "skipped"),
        "test_passes": "nothing-to-judge",
    }
    assert "SIGABRT" in tests["test_crashes"]["reason"]
    assert "--timeout 4" in tests["test_hangs"]["reason"]
    assert "assert 1 == 2" in tests["test_fails"]["reason"]
    assert not any(test["blind_to"] or test["findings"] for test in tests.values())
    assert not (kassay.folder / "junit.xml").exists()


def test_the_budget_ends_an_audit_and_resume_repeats_nothing(kassay):
    kassay.write("test_it.py", COUNTED)
    done = kassay(*words("--seconds", 0.001), status=3)
    assert "--resume" in done.stdout
    assert set(verdicts(kassay).values()) == {"unfinished"}
    assert not any(test["complete"] for test in audited(kassay).values())
    kassay(*words("--resume"))
    kassay(*words("--resume", "--seconds", 0.001))
    assert runs(kassay) == ["first", "waits", "last"]
    assert set(verdicts(kassay).values()) == {"nothing-to-judge"}

    kassay.write("test_it.py", COUNTED + "# edited")
    assert "test_it.py has changed" in kassay(*words("--resume")).stdout
    assert runs(kassay) == ["first", "waits", "last"] * 2


def test_ctrl_c_keeps_what_was_finished(kassay):
    kassay.write("test_it.py", COUNTED)
    wait = kassay.write("wait", "")
    with kassay.start(*words()) as audit:
        try:
            while "waits" not in runs(kassay) and audit.poll() is None:
                time.sleep(0.05)
            assert "another audit" in kassay(*words(), status=2).stdout
        finally:
            audit.send_signal(signal.SIGINT)
        assert audit.wait(30) == 130
    assert verdicts(kassay) == {"test_first": "nothing-to-judge", "test_waits": "unfinished", "test_last": "unfinished"}
    wait.unlink()
    kassay(*words("--resume"))
    assert runs(kassay) == ["first", "waits", "waits", "last"]


@pytest.mark.parametrize("name", ["audit.json", "audit.html", "audit.jsonl"])
def test_it_replaces_no_file_of_the_users(kassay, name):
    mine = kassay.write(f"out/{name}", '{"schema": 1, "tests": []}')
    assert name in kassay(*words(), status=2).stdout
    assert mine.read_text() == '{"schema": 1, "tests": []}'
    elsewhere = mine.rename(kassay.folder / "mine")
    mine.symlink_to(elsewhere)
    kassay(*words(), status=2)
    assert mine.is_symlink()


def test_the_page_shows_users_text_as_text_and_other_files_stay(kassay):
    notes = kassay.write("out/notes.txt", "mine")
    kassay.write(
        "test_it.py",
        r"""
        import pytest

        @pytest.mark.parametrize("text", ["<img src=x>{title}"])
        def test_markup(text):
            raise ValueError("<script>alert(1)</script> \x1b[31m \udc80")
        """,
    )
    assert "\x1b" not in kassay(*words(), status=3).stdout
    page = (kassay.folder / "out/audit.html").read_text()
    assert "&lt;img src=x&gt;{title}" in page
    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page and "<img" not in page
    assert notes.read_text() == "mine"


def test_wrong_use_is_refused(kassay):
    kassay.write("test_it.py", "")
    assert "no tests" in kassay(*words(), status=2).stdout
    assert "missing.py" in kassay(*words(tests=["missing.py"]), status=2).stdout
    assert "python=PATH" in kassay(*words("--compiler", "host=g++"), status=2).stdout
    kassay(*words("--seconds", "nan"), status=2)
    assert not (kassay.folder / "out").exists()
