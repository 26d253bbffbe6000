"""What a bisection finds and says, on generated repositories."""

import shlex

import pytest
from toy_compiler import BUILD, KERNEL, Repository, ToyCompiler, bisection, story_of


@pytest.fixture
def toy(kassay):
    return ToyCompiler(kassay)


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_an_assert_that_exposes_older_wrong_code_is_not_a_regression(toy, kassay):
    commits = toy.play("ppwww")
    culprit = toy.commit("-DASSERT", subject="Check <b>layouts</b> | \x1b[2J")
    toy.play("a")
    (toy.folder / "flags").write_text("work in progress")
    before = snapshot(toy.folder)

    results = toy.bisect(old=3)
    assert story_of(results) == [("wrong", "compile-assert", "exposed", culprit)]
    assert results["transitions"][0]["variants"] == ["twice/width=16"]
    assert results["transitions"][0]["confirmed"]
    assert results["builds"] == len(toy.builds()) <= 4
    assert f"not a regression: already wrong at {commits[3][:10]}" in toy.output
    assert "--look-back" in toy.output
    assert "\x1b" not in toy.output
    summary = (kassay.folder / "out" / "summary.md").read_text()
    assert r"Check &lt;b&gt;layouts&lt;/b&gt; \|" in summary

    kassay(*shlex.split(results["command"])[1:], "--look-back", "--out", "out", status=0)
    regression = bisection(kassay)["transitions"][0]
    assert story_of(bisection(kassay)) == [("pass", "wrong", "regression", commits[2]), *story_of(results)]
    assert "\n+\t" in regression["diff"]
    assert len(toy.builds()) == len(set(toy.builds()))
    assert snapshot(toy.folder) == before


def test_the_search_goes_on_inside_a_submodule(toy, kassay):
    library = Repository(kassay.folder / "library", kassay.environment)
    library.play("p")
    toy.git("submodule", "-q", "add", library.folder, "third_party/library")
    toy.play("pp")
    inner = library.play("ppww")
    toy.git("-C", "third_party/library", "pull", "-q")
    move = toy.save("Update the library")
    toy.play("p")

    results = toy.bisect()
    assert story_of(results) == [("pass", "wrong", "regression", inner[2])]
    transition = results["transitions"][0]
    assert transition["after"]["revision"]["submodule"] == "third_party/library"
    assert [carrier["commit"] for carrier in transition["via"]] == [move]
    assert results["builds"] <= 6

    toy.git("submodule", "-q", "deinit", "--all")
    (toy.folder / ".git" / "modules").rename(kassay.folder / "modules")
    library.folder.rename(kassay.folder / "elsewhere")
    assert "submodule update --init" in kassay(*toy.arguments(), status=2).stdout


def test_the_search_goes_into_a_merged_branch_and_needs_no_build(toy):
    toy.play("p")
    toy.git("switch", "-qc", "topic")
    branch = toy.play("pww")
    toy.git("switch", "-q", "main")
    toy.play("p")
    toy.git("merge", "-q", "--no-edit", "topic")

    results = toy.bisect(build=None)
    assert story_of(results) == [("pass", "wrong", "regression", branch[1])]
    assert results["transitions"][0]["via"][0]["commit"] == toy.git("rev-parse", "main")
    assert results["builds"] == 0


def test_a_broken_range_gives_suspects_and_keeps_the_logs(toy, kassay):
    commits = toy.play("ppxxww")
    results = toy.bisect(build=f"echo building; {BUILD}")
    assert story_of(results) == [("pass", "wrong", "regression", None)]
    assert results["transitions"][0]["suspects"] == commits[2:5]
    broken = [entry for entry in results["timeline"] if "untestable" in entry]
    assert [entry["revision"]["commit"] for entry in broken] == commits[2:4]
    assert (kassay.folder / "out" / broken[0]["build_log"]).read_text() == "building\n"


def test_an_end_that_does_not_build_could_not_be_told(toy):
    toy.play("xpw")
    results = toy.bisect(status=3)
    assert results["transitions"] == []
    assert "the build failed" in results["gaps"][0]


def test_a_race_too_rare_for_a_plain_run_is_found_with_its_confidence(toy):
    commits = toy.play("pprrr")
    results = toy.bisect()
    assert story_of(results) == [("pass", "flaky", "regression", commits[2])]
    assert results["transitions"][0]["confidence"] >= 0.999
    assert "confidence" in toy.output


def test_more_steps_over_an_unchanged_binary_take_no_more_launches(toy, kassay):
    log = kassay.folder / "launches.txt"
    count = f'FILE* log = fopen("{log}", "a"); fputc(120, log); fclose(log);'
    kassay.write("twice.cpp", "#include <stdio.h>\n" + KERNEL.replace("  for (", f"  {count}\n  for ("))
    toy.play("pppppppw")

    def launches_from(old):
        log.write_text("")
        assert len(toy.bisect("--only", "width == 16", old=old)["timeline"]) == (5 if old == 0 else 3)
        return len(log.read_text())

    assert launches_from(0) == launches_from(5) > 0


def test_samples_find_a_fault_that_came_and_went(toy):
    commits = toy.play("pwwp")
    assert toy.bisect()["transitions"] == []
    assert "--samples" in toy.output
    assert story_of(toy.bisect("--samples", 1)) == [
        ("pass", "wrong", "regression", commits[1]),
        ("wrong", "pass", "fix", commits[3]),
    ]


def test_code_that_only_compiled_is_not_called_right(toy):
    commits = toy.play("wap")
    results = toy.bisect("--compile-only", "--samples", 1)
    assert story_of(results) == [
        ("compiled", "compile-assert", "changed", commits[1]),
        ("compile-assert", "compiled", "fix", commits[2]),
    ]
    assert "never ran" in results["transitions"][0]["notes"][0]


def test_ends_on_two_branches_are_searched_from_their_merge_base(toy):
    commits = toy.play("pw")
    toy.git("switch", "-qc", "release", commits[0])
    toy.play("a")
    assert story_of(toy.bisect(old=2)) == [("pass", "wrong", "regression", commits[1])]
    assert "changed on the old end's own branch" in toy.output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--repo compiler --old main --new main~1 --env A={rev}", "swap --old and --new"),
        ("--repo compiler --good main~1 --bad mian --env A={rev}", "revision 'mian'"),
        ("--repo compiler --old main~1 --new main", "the same compiler"),
        ("--repo compiler --old main~1 --new main --env A={prefix}", "give a --build"),
        ("--repo compiler --releases 1,2 --env A={rev}", "takes the place of"),
        ("--releases 1,2,1 --env A={rev}", "repeated"),
        ("--releases 1,2 --env A={rev} --race-rate nan", "--race-rate"),
    ],
)
def test_bad_usage_says_what_to_change(toy, kassay, words, message):
    toy.play("pp")
    assert message in kassay("bisect", toy.suite, *words.split(), status=2).stdout
