import json

import pytest
from kassay_adapter import Failure, compiling
from kassay_adapter.failure import diagnose
from protocol_client import ROOT


class InternalError(RuntimeError):
    pass


def verdict(error, log=""):
    with pytest.raises(Exception) as raised, compiling():
        raise error
    failure = diagnose(raised.value, log, "error")
    return failure.status, failure.message


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (AssertionError("not canonical"), "compile-assert"),
        (InternalError("Check failed: (n % 8 == 0) is false"), "compile-assert"),
        (InternalError("this layout is not supported"), "compile-error"),
        (ValueError("Check failed: (n > 0) is false"), "compile-error"),
        (RuntimeError("out of resource: shared memory, Required: 9, Hardware limit: 1. Reducing..."), "unsupported"),
        (ModuleNotFoundError("No module named 'z3'"), "error"),
        (RuntimeError("Compilation error:\ncannot write: No space left on device"), "error"),
        (AssertionError("Torch not compiled with CUDA enabled"), "error"),
        (Failure("unsupported", "too big"), "unsupported"),
    ],
)
def test_status(error, status):
    assert verdict(error)[0] == status


def test_the_cause_on_stderr_is_the_message_without_its_place():
    log = "python: /src/Scan.cpp:256: void add(int): Assertion `n == size()' failed.\nk.py:6:0: error: Failures\n"
    assert verdict(RuntimeError("PassManager::run failed"), log) == ("compile-assert", "Assertion `n == size()' failed")
    refusal = verdict(RuntimeError("PassManager::run failed"), "k.py:6:0: error: failed to legalize\n")
    assert refusal == ("compile-error", "error: failed to legalize")


def test_words_in_the_generated_source_are_not_the_diagnostic():
    error = RuntimeError('// static assertion failed\nCompilation error:\nk.cu(3): error: expected a ";"\n')
    assert verdict(error) == ("compile-error", 'error: expected a ";"')


def test_symbol_numbers_do_not_reach_the_message():
    tracing_error = type("TracingError", (Exception,), {"__module__": "helion.exc"})
    assert len({verdict(tracing_error(f"shape '[u{n}, s{n + 1}]' is invalid")) for n in range(70)}) == 1


def test_an_exception_outside_the_compiler_is_told_by_its_frames():
    def lower():
        raise AssertionError("late")

    with pytest.raises(AssertionError) as raised:
        lower()
    assert diagnose(raised.value, "", "crash").status == "crash"
    assert diagnose(raised.value, "", "crash", r"\.py:lower$").status == "compile-assert"


def ptxas_error(line, tool="ptxas", ending="Internal Triton PTX codegen error"):
    return RuntimeError(f"PTXAS error: {ending}\n`ptxas` stderr:\n{tool} {line}\nRepro command: {tool} k.ptx\n")


def test_the_assemblers_name_does_not_change_a_message():
    line = "fatal   : Unresolved extern function 'f'"
    expected = ("compile-assert", "error: Unresolved extern function 'f'")
    assert verdict(ptxas_error(line, "ptxas-blackwell")) == verdict(ptxas_error(line)) == expected


@pytest.mark.parametrize("case", json.loads((ROOT / "tests/data/failures.json").read_text()), ids=lambda c: c["text"])
def test_the_table_gives_what_it_gives_in_cpp(case):
    with pytest.raises(Exception) as raised, compiling():
        raise RuntimeError(f"// the source\nCompilation error:\n{case['text']}\n")
    assert diagnose(raised.value, "", "error", arch=case.get("arch", "")).status == case["verdict"]


@pytest.mark.parametrize(
    "error",
    [
        ptxas_error("", ending="`ptxas` failed with error code -9"),
        RuntimeError("// the source\nCompilation error:\n\nCommand: nvcc k.cu\n"),
    ],
)
def test_a_killed_tool_is_no_finding(error):
    assert verdict(error)[0] == "error"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("Triton Error [CUDA]: out of memory", "error"),
        ("CUDA error: CUDA-capable device(s) is/are busy or unavailable", "error"),
        ("CUDA error: uncorrectable ECC error encountered", "error"),
        ("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`", "error"),
        ("Error 803: system has unsupported display driver / cuda driver combination", "error"),
        ("DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes", "error"),
        ("CUDA error: an illegal memory access was encountered", "crash"),
    ],
)
def test_a_launch_that_the_machine_failed_is_no_crash(text, status):
    assert diagnose(RuntimeError(text), "", "crash").status == status
