"""Bisections that are stopped, that go by releases or bundles, or that git drives."""

import signal
import subprocess
import time

import pytest
from toy_compiler import BUILD, ToyCompiler, bisection, story_of

# The fourth build hangs, once.
HANGING_BUILD = f"""if [ "$(wc -l < "$BUILDS")" = 3 ] && mkdir "$BUILDS.hung"; then sleep 600; fi; {BUILD}"""


@pytest.fixture
def toy(kassay):
    return ToyCompiler(kassay)


def stop_in_the_fourth_build(toy, signal_number, *more):
    with toy.kassay.start(*toy.arguments(*more, build=HANGING_BUILD)) as process:
        try:
            while process.poll() is None and not (toy.kassay.folder / "builds.txt.hung").exists():
                time.sleep(0.01)
            process.send_signal(signal_number)
            return process.wait(timeout=60)
        finally:
            process.kill()


def test_a_killed_search_resumes_with_no_build_repeated(toy):
    commits = toy.play("ppppxppww")
    assert stop_in_the_fourth_build(toy, signal.SIGKILL) == -signal.SIGKILL
    assert toy.builds() == [commits[0], commits[8], commits[4]]
    results = toy.bisect(build=HANGING_BUILD)
    assert story_of(results) == [("pass", "wrong", "regression", commits[7])]
    assert len(toy.builds()) == len(set(toy.builds())) == 3 + results["builds"]


def test_an_interrupted_search_lists_suspects_and_resumes_though_its_builds_were_evicted(toy, kassay):
    commits = toy.play("ppppppwww")
    assert stop_in_the_fourth_build(toy, signal.SIGINT, "--build-cache-size", 0) == 130
    assert bisection(kassay)["transitions"][0]["suspects"] == commits[5:]
    results = toy.bisect("--resume", build=HANGING_BUILD)
    assert story_of(results) == [("pass", "wrong", "regression", commits[6])]
    assert len(toy.builds()) == len(set(toy.builds()))


def test_a_time_budget_ends_a_build_and_could_not_tell(toy):
    toy.play("pw")
    assert toy.bisect("--time-budget", 0.3, build="sleep 600", status=3)["gaps"] == ["the time budget ran out"]


def test_releases_are_installed_by_the_build_command(toy, kassay):
    for number, commit in enumerate(toy.play("pwaa")):
        toy.git("tag", f"1.{number}", commit)
    install = f'git -C "{toy.folder}" archive "$KASSAY_REV" | tar -xC "$KASSAY_PREFIX"'
    words = ["--releases", "1.0,1.1,1.2,1.3", "--build", install, "--compiler", "host={prefix}/cc"]
    kassay("bisect", toy.suite, *words, "--out", "out", status=0)
    assert story_of(bisection(kassay)) == [
        ("pass", "wrong", "regression", "1.1"),
        ("wrong", "compile-assert", "exposed", "1.2"),
    ]


def test_a_bundle_is_searched_with_no_compiler_present(toy, kassay):
    for label, flags in {"1.0": "-DMISCOMPILE", "1.1": "-DMISCOMPILE", "1.3": "-DASSERT"}.items():
        compiler = kassay.write(f"cc-{label}", f'#!/bin/sh\nexec c++ {flags} "$@"\n', executable=True)
        kassay("bundle", toy.suite, "--out", "bundle", "--label", label, "--compiler", f"host={compiler}")
        compiler.unlink()
    kassay("bisect", toy.suite, "--releases", "1.0,1.1,1.3", "--bundle", "bundle", "--out", "out", status=0)
    assert story_of(bisection(kassay)) == [("wrong", "compile-assert", "exposed", "1.3")]
    assert bisection(kassay)["builds"] == 0
    kassay("bisect", toy.suite, "--releases", "1.0,1.1,1.2,1.3", "--bundle", "bundle", "--out", "out", status=0)
    assert bisection(kassay)["transitions"][0]["suspects"] == ["1.2", "1.3"]


def test_git_bisect_run_follows_one_signature_past_other_faults(toy, kassay):
    commits = toy.play("ppaxpwww")
    step = [kassay.program, "bisect-step", toy.suite, "--build", BUILD, "--compiler", "host={prefix}/cc"]
    toy.git("bisect", "start", "main", commits[0])
    assert f"{commits[5]} is the first bad commit" in toy.git("bisect", "run", *step, "--bad", commits[-1])
    assert toy.git("status", "--porcelain") == ""

    def status_at(commit, *words):
        toy.git("checkout", "-q", commit)
        return subprocess.run([*step, *words], cwd=toy.folder, env=toy.environment, capture_output=True).returncode

    assert [status_at(commit, "--bad", commits[-1]) for commit in commits[1:4]] == [0, 125, 125]
    # Git would take the usual 2 for "bad".
    assert status_at(commits[0]) == status_at(commits[0], "--bad", commits[-1], "--no-such-option") == 128


def test_the_users_own_builds_in_the_cache_folder_are_spared(toy, kassay):
    toy.play("pw")
    mine = kassay.write("cache/builds/llvm-17/clang", "precious")
    toy.bisect("--build-cache-size", 0)
    assert mine.exists()


def test_resume_takes_nothing_from_before_a_header_was_edited(toy, kassay):
    toy.play("pw")
    kernel = kassay.folder / "twice.cpp"
    kernel.write_text('#include "local.h"\n' + kernel.read_text())
    kassay.write("local.h", "")
    assert len(toy.bisect()["transitions"]) == 1
    kassay.write("local.h", "#undef MISCOMPILE\n")
    assert toy.bisect("--resume")["transitions"] == []


def test_a_compiler_left_beside_the_tree_is_never_taken_for_another_revisions(toy):
    toy.play("pw")
    build = """mkdir -p ../build && cp cc flags ../build && cd ../build && echo x >> ../count &&
        printf '#!/bin/sh\\nexec %s/cc "$@"\\n' "$PWD" > "$KASSAY_PREFIX/cc" && chmod +x "$KASSAY_PREFIX/cc" """
    assert toy.bisect(build=build, status=3)["transitions"] == []
    assert "build/cc" in toy.output
    [count] = toy.kassay.folder.glob("cache/builds/work-*/**/count")
    assert count.read_text() == "x\nx\n"
