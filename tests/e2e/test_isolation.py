"""A kernel or compiler that misbehaves costs one variant, and a run that is stopped loses and leaves nothing."""

import contextlib
import signal
from pathlib import Path

import pytest
from host_suite import verdicts, wait_until, write_builds, write_modes, write_wrapper

LIBC = """extern "C" {
    void exit(int); void abort(); int pause(); int fork(); long write(int, const void*, unsigned long);
    int access(const char*, int); int creat(const char*, unsigned); int close(int); int usleep(unsigned);
}"""


def processes_of(kassay):
    """The living processes that inherited this test's environment."""
    mark = f"KASSAY_CACHE={kassay.environment['KASSAY_CACHE']}\0".encode()
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if mark in environment.read_bytes():
                found.append(environment.parent.name)
    return found


@contextlib.contextmanager
def run_until_stuck(kassay, *words):
    """Gives a run whose kernel or compiler has made the file `stuck`."""
    with kassay.start("run", "suite.yaml", "--out", "out", "--jobs", 1, *words) as run:
        try:
            wait_until((kassay.folder / "stuck").exists)
            yield run
        finally:
            run.kill()
    wait_until(lambda: not processes_of(kassay), seconds=10)


def test_a_kernel_that_dies_costs_one_variant(kassay):
    faults = ["*(volatile int*)0 = 1;", "", "exit(0);", "", "abort();", "", 'write(1, "{}\\n", 3); close(0);']
    write_modes(kassay, faults, LIBC)
    variants = kassay.run("suite.yaml", "--jobs", 1, status=1)
    assert verdicts(variants) == ["crash", "pass"] * 3 + ["pass"]
    assert "SIGSEGV" in variants[0]["signature"] and "exit" in variants[2]["signature"]


def test_a_hang_and_endless_output_time_out(kassay):
    write_modes(kassay, ["fork(); pause();", "for (;;) write(1, x, 512);", ""], LIBC)
    kassay.run("suite.yaml", "--compile-only", status=0)  # The short timeout is then not the compiler's.
    assert verdicts(kassay.run("suite.yaml", "--timeout", 2, "--jobs", 2, status=1)) == ["timeout", "timeout", "pass"]
    assert sum(path.stat().st_size for path in (kassay.folder / "out").rglob("*")) < 4 << 20
    wait_until(lambda: not processes_of(kassay), seconds=10)


def test_a_compiler_that_aborts_costs_one_variant(kassay):
    write_builds(kassay, 2)
    compiler = write_wrapper(kassay, 'case "$*" in *BUILD=0*) kill -ABRT $$;; esac')
    assert verdicts(kassay.run("suite.yaml", compiler, status=1)) == ["compile-assert", "pass"]


def test_a_compiler_that_hangs_times_out(kassay):
    write_builds(kassay, 1)
    compiler = write_wrapper(kassay, 'case "$*" in *BUILD=0*) sleep 600;; esac')
    assert verdicts(kassay.run("suite.yaml", compiler, "--timeout", 0.5, status=1)) == ["timeout"]
    wait_until(lambda: not processes_of(kassay), seconds=10)


def test_no_child_of_a_compiler_outlives_a_killed_run(kassay):
    write_builds(kassay, 1)
    compiler = write_wrapper(kassay, 'case "$*" in *BUILD=0*) sleep 600 & : > stuck; wait;; esac')
    with run_until_stuck(kassay, compiler):
        assert len(processes_of(kassay)) >= 3


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_run_resumes(kassay, stop, status):
    stuck, ran = kassay.folder / "stuck", kassay.folder / "ran"
    stick_once = f'if (access("{stuck}", 0) != 0) {{ close(creat("{stuck}", 0600)); fork(); pause(); }}'
    write_modes(kassay, [f'close(creat("{ran}", 0600));', stick_once, ""], LIBC)
    with run_until_stuck(kassay) as run:
        assert "another run" in kassay("run", "suite.yaml", "--out", "out", status=2).stdout
        run.send_signal(stop)
        assert run.wait(timeout=20) == status
    if stop == signal.SIGINT:
        assert kassay.results()["interrupted"] and verdicts(kassay.results()["variants"])[:1] == ["pass"]
    ran.unlink()
    with (kassay.folder / "out" / "journal.jsonl").open("a") as journal:
        journal.write('{"version": 1, "key": "cut sh')
    assert verdicts(kassay.run("suite.yaml", "--resume", status=0)) == ["pass"] * 3
    assert not ran.exists()
