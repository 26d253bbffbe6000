import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from scale_suite import MISCOMPILED, by_id, write_suite
from slurm_cluster import Cluster, wait_until

pytestmark = pytest.mark.heavy

# Like `bad`, but it notes where it ran, and task 2 stops in it for as long as the file `hold` exists.
# The listing (-S) that is made for a finding does not count as a compile.
# It uses printenv, since the variables and files that a wrapper names are part of a compiler's identity.
WATCHED_COMPILER = """
#!/bin/sh
case " $* " in *" -S "*) ;; *UNROLL*) (
  cd "$(printenv WATCH_FOLDER)"
  printenv SLURM_JOB_PARTITION >> partitions
  while [ "$(printenv SLURM_ARRAY_TASK_ID)" = 2 ] && [ -e hold ]; do
    printenv SLURM_TASK_PID > draft && mv draft held
    sleep 0.2
  done
) esac
exec c++ -DSHORT_LOOP "$@"
"""
SWEEP = ("scale.yaml", "--compiler", "host=./watched")


@pytest.fixture(scope="module")
def cluster():
    # Not under pytest's own folder, whose path is too long for a socket.
    with tempfile.TemporaryDirectory(prefix="slurm-") as folder:
        cluster = Cluster(Path(folder))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture(autouse=True)
def on_the_cluster(kassay, cluster):
    write_suite(kassay)
    kassay.write("watched", WATCHED_COMPILER, executable=True)
    kassay.environment.update(cluster.variables, WATCH_FOLDER=str(kassay.folder / "watch"))
    (kassay.folder / "watch").mkdir()


@pytest.fixture
def start_held(kassay):
    """Starts a sweep. Gives it and the process id of task 2, once that task is in the middle of a compile."""
    started = []

    def start(*words):
        kassay.write("watch/hold", "")
        started.append(kassay.start("slurm", *SWEEP, "--shards", 3, "--out", "out", *words))
        wait_until((kassay.folder / "watch/held").exists, "task 2 to start")
        return started[0], int((kassay.folder / "watch/held").read_text())

    yield start
    for process in started:
        process.kill()
        process.communicate()


def test_a_killed_task_is_retried_and_the_verdicts_are_a_local_runs(kassay, start_held):
    sweep, task = start_held()
    os.kill(task, signal.SIGKILL)
    (kassay.folder / "watch/hold").unlink()
    output, _ = sweep.communicate(timeout=120)
    assert sweep.returncode == 1, output
    assert "task 2 was lost; retrying it" in output
    local = kassay.run(*SWEEP, "--cache", "local-cache", status=1, out="local")
    assert by_id(local, "verdict")[MISCOMPILED] == "wrong"
    for field in ("verdict", "signature", "output_hash"):
        assert by_id(kassay.results()["variants"], field) == by_id(local, field)


def test_a_task_with_no_retry_left_is_a_missing_shard(kassay, start_held):
    sweep, task = start_held("--retries", 0)
    os.kill(task, signal.SIGKILL)
    output, _ = sweep.communicate(timeout=120)
    assert sweep.returncode == 3, output
    assert "shard 2/3 is missing" in output
    assert len(kassay.results()["variants"]) == 4


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_ending_kassay_cancels_its_jobs_and_no_others(cluster, start_held, how, status):
    other = cluster("sbatch", "--parsable", "--hold", "--wrap", "true").strip()
    sweep, _ = start_held()
    sweep.send_signal(how)
    assert sweep.wait(timeout=60) == status
    wait_until(lambda: cluster.queue() == [f"{other} PENDING"], "the jobs to be cancelled")
    cluster("scancel", other)


def test_the_example_compiles_on_cpu_nodes_alone(kassay, root):
    sizes = {"SHARDS": "2", "COMPILE_CPUS": "1", "LAUNCH_CPUS": "1", "GRES": "none"}
    environment = {**kassay.environment, **sizes, "PATH": f"{kassay.program.parent}:{kassay.environment['PATH']}"}
    command = ["sbatch", "--wait", root / "ci/templates/slurm.sbatch", *SWEEP]
    done = subprocess.run(command, cwd=kassay.folder, env=environment, timeout=180)
    [log] = kassay.folder.glob("kassay-*.log")
    assert done.returncode == 1, log.read_text()
    assert set((kassay.folder / "watch/partitions").read_text().split()) == {"cpu"}
    variants = json.loads((log.with_suffix("") / "results.json").read_text())["variants"]
    assert sorted(by_id(variants, "verdict").values()) == ["pass"] * 5 + ["wrong"]


def test_a_night_runs_on_slurm(kassay):
    kassay.write(
        "nightly.yaml",
        """
        version: 1
        suites: [scale.yaml]
        compilers: [{name: watched, compiler: {host: ./watched}, options: [--only, n == 64]}]
        slurm: {shards: 2, sbatch: [--partition=gpu]}
        """,
    )
    kassay("nightly", "nightly.yaml", "--out", "night", status=0)
    assert len(kassay.results("night/watched")["variants"]) == 3
    assert set((kassay.folder / "watch/partitions").read_text().split()) == {"gpu"}


def test_a_refusal_by_slurm_is_passed_on(kassay):
    assert "invalid partition" in kassay("slurm", *SWEEP, "--shards", 1, "--sbatch=--partition=x", status=3).stdout


def test_a_hunt_runs_on_slurm(kassay):
    kassay("hunt", "--toolchain=host", "--programs=6", "--shards=2", "--out=out", status=0)
    assert json.loads((kassay.folder / "out/hunt.json").read_text())["counts"] == {"pass": 6}
