"""kassay removes and replaces only what it made, in whatever folder it is pointed at."""

import json
import re
import shutil

import fake_slurm
import pytest
from host_suite import TRIPLE, write_suite
from toy_compiler import ToyCompiler

WRONG = TRIPLE + " y[5] = 7;"
QUICK = ("--inputs", "normal", "--launches", 1, "--jobs", 1)


def plant(kassay, *names):
    """Writes files of the user's, and returns a check that they are all as they were."""
    files = [kassay.write(name, "precious") for name in names]
    return lambda: [file.read_text() for file in files] == ["precious"] * len(files)


def files_under(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_only_the_removal_function_removes(root):
    removes = re.compile(r"\b(remove_all|unlink|unlinkat|rmdir|nftw)\(|\b(fs|filesystem|std)::remove\(|\"rm[ \"]")
    sources = [path for part in ("harness", "references", "reports") for path in (root / part).rglob("*.[ch]*")]
    found = [
        path.relative_to(root).as_posix() for path in sources if path.is_file() and removes.search(path.read_text())
    ]
    assert found == ["harness/support/removal.cpp"]


def test_a_second_run_removes_the_firsts_artifacts_and_no_more(kassay):
    write_suite(kassay, WRONG)
    [first] = kassay.run("suite.yaml", "--dump", *QUICK, status=1)
    own = first["artifacts"]
    assert {"log.txt", "input.x.npy", *first["code"]} <= set(files_under(kassay.folder / "out" / own))
    names = ["artifacts/model.bin", "artifacts/0123456789abcdef/log.txt", f"{own}/notes.txt", f"{own}/deep/log.txt"]
    kept = plant(kassay, *(f"out/{name}" for name in names))
    write_suite(kassay)
    kassay.run("suite.yaml", *QUICK, status=0)
    assert kept()
    assert files_under(kassay.folder / "out/artifacts") == sorted(name.removeprefix("artifacts/") for name in names)


def test_artifacts_go_whole_unless_a_link_leads_to_them(kassay):
    artifacts, saved = kassay.folder / "out/artifacts", kassay.folder / "saved"
    write_suite(kassay, WRONG)
    kassay.run("suite.yaml", *QUICK, status=1)
    shutil.copytree(kassay.folder / "out", kassay.folder / "copy")
    artifacts.rename(saved)
    artifacts.symlink_to(saved)
    before = files_under(saved)
    write_suite(kassay)
    kassay.run("suite.yaml", *QUICK, status=0)
    assert artifacts.is_symlink() and before and files_under(saved) == before
    kassay.run("suite.yaml", *QUICK, status=0, out="copy")
    assert not (kassay.folder / "copy/artifacts").exists()


@pytest.mark.parametrize("name", ["journal.jsonl", "results.json", "junit.xml", "summary.md", "report.html"])
def test_a_file_with_the_name_of_a_report_is_not_replaced(kassay, name):
    write_suite(kassay)
    kept = plant(kassay, f"out/{name}")
    for command in (["run", "suite.yaml"], ["merge", "elsewhere"], ["slurm", "suite.yaml", "--shards", 1]):
        assert f"out/{name} was not written by kassay" in kassay(*command, "--out", "out", status=2).stdout
    assert kept() and files_under(kassay.folder / "out") == [name]


def test_a_damaged_report_is_kept_aside_and_a_journal_is_not_written_through_a_link(kassay):
    write_suite(kassay)
    kassay.run("suite.yaml", *QUICK, status=0)
    kassay.write("out/results.json", "damaged")
    kassay.write("out/journal.jsonl", "mine")
    for _ in range(2):
        kassay.run("suite.yaml", *QUICK, status=0)
    copies = {file.name: file.read_text() for file in (kassay.folder / "out").glob("*.[0-9]")}
    assert copies == {"results.json.1": "damaged", "journal.jsonl.1": "mine"}
    kept = plant(kassay, "diary")
    (kassay.folder / "out/journal.jsonl").unlink()
    (kassay.folder / "out/journal.jsonl").symlink_to(kassay.folder / "diary")
    kassay("run", "suite.yaml", "--out", "out", status=2)
    assert kept()


@pytest.mark.parametrize("name", ["run", "run/task.sh", "run/1/results.json"])
def test_slurm_leaves_the_users_folder_alone(kassay, name):
    fake_slurm.install(kassay)
    write_suite(kassay)
    kept = plant(kassay, f"out/slurm/{name}", "out/slurm/compile/job.sh")
    kassay("slurm", "suite.yaml", "--shards", 1, "--out", "out", *QUICK, status=0)
    assert kept() and (kassay.folder / "out/slurm/run-2/1/results.json").exists()


def test_slurm_clears_its_own_folder_round_the_users_files(kassay):
    fake_slurm.install(kassay)
    write_suite(kassay, WRONG)
    kassay("slurm", "suite.yaml", "--shards", 2, "--out", "out", *QUICK, status=1)
    kept = plant(kassay, "out/slurm/run/notes.txt", "out/slurm/run/1/notes.txt")
    write_suite(kassay)
    kassay("slurm", "suite.yaml", "--shards", 1, "--out", "out", *QUICK, status=0)
    stage = kassay.folder / "out/slurm/run"
    assert kept() and sorted(path.name for path in stage.iterdir()) == ["1", "1.log", "notes.txt", "task.sh"]
    assert not (stage / "1/artifacts").exists()


def test_the_build_cache_goes_round_folders_named_as_its_own_are(kassay):
    toy = ToyCompiler(kassay)
    toy.play("pw")
    builds = kassay.folder / "cache/builds"
    toy.bisect(*QUICK, "--race-rate", 1)
    names = [path.name for path in builds.glob("*-0")]
    assert len(names) == 3
    copy = shutil.copytree(builds / names[0], builds / f"{names[0][:-2]}-17")
    for name in names:
        shutil.rmtree(builds / name)
    kept = plant(kassay, *(f"cache/builds/{name}/clang" for name in names), f"cache/builds/{'a' * 32}-17/size")
    assert len(toy.bisect(*QUICK, "--race-rate", 1, "--build-cache-size", 0)["transitions"]) == 1
    assert kept() and (copy / "size").exists()


def test_a_build_cache_with_no_tags_is_reused_and_trimmed(kassay):
    """As release 0.1.0 left it."""
    toy = ToyCompiler(kassay)
    toy.play("pw")
    builds = kassay.folder / "cache/builds"
    toy.bisect(*QUICK, "--race-rate", 1)
    for tag in builds.glob("*/.kassay-scratch-*"):
        tag.unlink()
    assert toy.bisect(*QUICK, "--race-rate", 1)["builds"] == 0
    toy.bisect(*QUICK, "--race-rate", 1, "--build-cache-size", 0)
    assert len(list(builds.glob("*-0"))) == 1


def test_the_compile_cache_spares_a_file_named_as_its_entries_are(kassay):
    write_suite(kassay)
    kept = plant(kassay, f"cache/binaries/ab/{'ab' * 16}", "cache/binaries/ab/.draft-of-my-paper")
    kassay.run("suite.yaml", "--cache-size", 1, *QUICK, status=0)
    assert kept() and len(files_under(kassay.folder / "cache/binaries")) == 2


def test_a_night_leaves_a_file_named_latest(kassay):
    write_suite(kassay)
    kassay.write("nightly.yaml", json.dumps({"version": 1, "suites": "suite.yaml", "compilers": {"name": "host"}}))
    kept = plant(kassay, "kassay-out/latest")
    assert "left as it is" in kassay("nightly", "nightly.yaml", status=0).stdout
    assert kept()
