"""Limits, file systems and clusters that are not like a developer's own machine."""

import subprocess

import fake_slurm
import pytest
from host_suite import TRIPLE, verdicts, wait_until, write_suite

NO_FLOCK = """
#include <errno.h>
int flock(int descriptor, int operation) { errno = ENOSYS; return -1; }
"""
# Once a file is locked, every other descriptor for it is refused, as on SMB.
MANDATORY_LOCKS = """
#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
static int holder = -1;
static int is_shut_out(int descriptor) {
  struct stat held, asked;
  errno = EACCES;
  return holder >= 0 && descriptor != holder && !fstat(holder, &held) && !fstat(descriptor, &asked) &&
         held.st_ino == asked.st_ino && held.st_dev == asked.st_dev;
}
int flock(int descriptor, int operation) { holder = descriptor; return 0; }
ssize_t read(int d, void* bytes, size_t n) { return is_shut_out(d) ? -1 : syscall(SYS_read, d, bytes, n); }
ssize_t write(int d, const void* bytes, size_t n) { return is_shut_out(d) ? -1 : syscall(SYS_write, d, bytes, n); }
"""


@pytest.mark.parametrize("source", [NO_FLOCK, MANDATORY_LOCKS], ids=["no flock", "mandatory locks"])
def test_a_run_works_whatever_locks_the_file_system_has(kassay, source):
    library = kassay.folder / "locks.so"
    subprocess.run(["cc", "-shared", "-fPIC", kassay.write("locks.c", source), "-o", library], check=True)
    kassay.environment.update(LD_PRELOAD=str(library), ASAN_OPTIONS="verify_asan_link_order=0")
    write_suite(kassay, TRIPLE + " y[5] = 7;")
    kassay.run("suite.yaml", status=1)
    assert verdicts(kassay.run("suite.yaml", "--resume", status=1)) == ["wrong"]
    assert (kassay.folder / "out/journal.jsonl").read_text().count('"result":') == 1
    write_suite(kassay)
    kassay.run("suite.yaml", status=0)
    assert not (kassay.folder / "out/artifacts").exists()


@pytest.mark.parametrize("blocks", [1, 8, 200])
def test_a_limit_on_file_size_is_named_and_is_no_finding(kassay, blocks):
    write_suite(kassay)
    command = ["sh", "-c", f'ulimit -f {blocks}; exec "$@"', "sh", kassay.program, "run", "suite.yaml"]
    done = subprocess.run(command, cwd=kassay.folder, env=kassay.environment, capture_output=True, text=True)
    assert done.returncode == 3 and "ulimit -f" in done.stdout + done.stderr
    assert "compile-" not in done.stdout + done.stderr
    assert not list(kassay.folder.rglob(".draft-*"))


def test_a_missing_temporary_folder_is_named(kassay):
    write_suite(kassay)
    kassay.environment["TMPDIR"] = str(kassay.folder / "gone")
    printed = kassay("run", "suite.yaml", status=3).stdout
    assert f"{kassay.folder}/gone" in printed and "TMPDIR" in printed


@pytest.mark.parametrize(
    ("options", "variables"),
    [(["--clusters=far"], {}), (["-M", "far"], {}), (["-Mfar"], {}), ([], {"SBATCH_CLUSTERS": "far"})],
)
def test_jobs_on_another_cluster_are_watched_and_cancelled_there(kassay, options, variables):
    slurm = fake_slurm.install(kassay)
    (slurm / "hold").touch()
    write_suite(kassay)
    kassay.environment.update(variables)
    words = [f"--sbatch={option}" for option in options]
    assert "had not finished" in kassay("slurm", "suite.yaml", "--shards", 1, "--wait", 1.2, *words, status=3).stdout
    assert len((slurm / "sbatch.calls").read_text().splitlines()) == 1
    wait_until((slurm / "scancel.calls").exists)
    assert "--clusters=far" in (slurm / "scancel.calls").read_text().split()
