import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from scale_suite import BAD_COMPILER, GOOD_COMPILER, MISCOMPILED, by_id, write_suite

CONFIG = """
version: 1
suites: [scale.yaml]
out: nights
compilers:
  - name: trunk
    repo: compiler
    build: install -m 755 driver "$KASSAY_PREFIX/c++"
    compiler: {host: "{prefix}/c++"}
"""


class Team:
    """Has a compiler in a repository, and runs a night when asked."""

    def __init__(self, kassay):
        self.kassay = kassay
        self.latest = kassay.folder / "nights/latest"
        write_suite(kassay)
        self.configure("")
        kassay.write("compiler/driver", GOOD_COMPILER)
        self.git("init")
        self.commit("Start")

    def configure(self, more):
        self.kassay.write("nightly.yaml", CONFIG + more)

    def git(self, *words):
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
        return subprocess.check_output([*command, *words], cwd=self.kassay.folder / "compiler", text=True).strip()

    def commit(self, subject, driver=None):
        self.kassay.write("compiler/NEWS", subject)
        if driver:
            self.kassay.write("compiler/driver", driver)
        self.git("add", "--all")
        self.git("commit", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def break_the_compiler(self):
        self.commit("Tidy")
        culprit = self.commit("Drop the remainder loop", BAD_COMPILER)
        self.commit("Reword")
        self.commit("Release")
        return culprit

    def night(self, status):
        self.output = self.kassay("nightly", "nightly.yaml", status=status).stdout
        self.summary = (self.latest / "summary.md").read_text()
        junit = ElementTree.parse(self.latest / "junit.xml").getroot()
        self.junit = (int(junit.get("failures")), int(junit.get("errors")))
        return self.kassay.results("nights/latest/trunk")


@pytest.fixture
def team(kassay):
    return Team(kassay)


def test_three_nights_clean_then_broken_then_fixed(team):
    first = team.night(status=0)
    assert set(by_id(first["variants"], "verdict").values()) == {"pass"}
    assert team.summary.startswith("# kassay: All fine\n") and team.junit == (0, 0)

    culprit = team.break_the_compiler()
    second = team.night(status=1)
    assert [variant["id"] for variant in second["variants"] if variant["change"] == "new"] == [MISCOMPILED]
    assert team.summary.startswith("# kassay: 1 new finding\n") and team.junit == (1, 0)
    [bisection] = team.latest.glob("trunk/findings/*/bisect/bisect.json")
    [transition] = json.loads(bisection.read_text())["transitions"]
    assert (transition["kind"], transition["commit"]) == ("regression", culprit)
    for report in (team.output, team.summary, (team.latest / "report.html").read_text()):
        assert f"{culprit[:10]}: Drop the remainder loop" in report
    [script] = team.latest.glob("trunk/findings/*/repro/*/run.sh")
    issue = (script.parent / "ISSUE.md").read_text()
    assert culprit[:10] in issue and "unroll = 4 and n = 67; passes elsewhere" in issue
    for compiler, status in (("bad", 1), ("good", 0)):
        environment = {**os.environ, "CXX": str(team.kassay.folder / compiler)}
        assert subprocess.run([script], env=environment, capture_output=True).returncode == status

    team.commit("Restore the remainder loop", GOOD_COMPILER)
    third = team.night(status=0)
    assert by_id(third["variants"], "change")[MISCOMPILED] == "fixed"
    assert team.summary.startswith("# kassay: All fine, 1 variant fixed\n") and team.junit == (0, 0)
    assert len(list(team.latest.parent.glob("2*/report.html"))) == 3


def test_what_the_budget_cuts_short_is_taken_up_and_then_remembered(team):
    team.night(status=0)
    culprit = team.break_the_compiler()[:10]
    team.configure("budget: {bisect_seconds: 0, repro_seconds: 0}")
    team.night(status=1)
    assert "time budget is spent" in team.summary and culprit not in team.summary
    team.configure("budget: {repro_seconds: 0}")
    team.night(status=1)
    assert culprit in team.summary
    team.commit("Carry on")
    team.night(status=1)
    assert culprit in team.summary and "1 standing finding" in team.summary
    assert not (team.latest / "trunk/findings").exists()


def test_a_compiler_that_does_not_build_spoils_the_night_but_not_the_others(team):
    team.configure("  - {name: stock, options: [--only, unroll == 1]}")
    (team.kassay.folder / "compiler/driver").unlink()
    team.commit("Lose the driver")
    assert team.night(status=3)["variants"] == []
    assert "could not be built" in team.summary and team.junit == (0, 1)
    assert "driver" in (team.latest / "trunk/build.log").read_text()
    assert set(by_id(team.kassay.results("nights/latest/stock")["variants"], "verdict").values()) == {"pass"}


def test_a_mistake_in_the_config_runs_nothing(team):
    team.configure("options: [--sead, 1]")
    assert "nightly.yaml:5:" in team.kassay("nightly", "nightly.yaml", status=2).stdout
    assert not team.latest.parent.exists()


def test_the_example_config_is_valid(kassay, root):
    for folder in ("configs", "kernels"):
        shutil.copytree(root / folder, kassay.folder / folder)
    assert "native: " in kassay("nightly", "configs/nightly/nightly.yaml", "--check", status=0).stdout
    assert not (kassay.folder / "kassay-out").exists()
