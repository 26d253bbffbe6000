"""Turns an exception into a status and a message whose first line is the cause."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager


class Failure(Exception):
    """A reply other than `ok`."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message


class _CompilerRaised(Exception):
    """Says that its cause came from the compiler."""


@contextmanager
def compiling() -> Iterator[None]:
    """Marks a block as the compiler's work, so that an exception from it is a compile verdict."""
    try:
        yield
    except Exception as error:
        raise _CompilerRaised from error


# Tried in order on the exception's text and the log. Each match leaves out files, lines and function signatures,
# which differ between releases.
_ANY_TIME = [
    ("error", r"No space left on device|Disk quota exceeded|CUDA (?:error: )?out of memory"),
    ("error", r"Torch not compiled with CUDA enabled|No CUDA GPUs are available|Found no NVIDIA driver"),
    ("error", r"CUDA driver version is insufficient|libcuda\.so(?:\.1)?:? cannot .*|Failed to find C compiler"),
    ("error", r"Cannot find (?:ptxas|cuda path).*|Failed to automatically detect CUDA.*|nvcc fatal\s*: .*"),
    ("unsupported", r"out of resource: .*?(?=\. Reducing|$)"),
    ("unsupported", r"uses too much shared data.*|too many resources requested for launch"),
    ("unsupported", r"Failed to set the allowed dynamic shared memory size.*"),
]
_WHILE_COMPILING = [
    ("compile-assert", r"Assertion [`'].*' failed|LLVM ERROR: .*|UNREACHABLE executed"),
    ("compile-assert", r"static assertion failed.*|internal compiler error.*|`ptxas` raised SIGSEGV"),
    ("unsupported", r"Insufficient registers.*|Register allocation failed.*"),
    ("unsupported", r"(?:Feature|Instruction) '.*(?:requires|not supported on) \.target.*"),
    ("unsupported", r"type \S+ not supported in this architecture"),
]
# Exceptions that only say that a tool failed; its own diagnostic is further down, or in the log.
_TOOL_FAILED = re.compile(
    r"PassManager::run failed|Compilation error:|Compilation Failed!|`ptxas` stderr|C\+\+ compile error"
)
_DIAGNOSTIC = re.compile(r"(?:^|[:;] |ptxas )(?:fatal )?(?:error|fatal)\s*: (.+)", re.MULTILINE)
_ENVIRONMENT = ("ImportError", "OSError", "MemoryError", "OutOfMemoryError")
_ASSERTIONS = ("AssertionError", "CompileTimeAssertionFailure", "InternalTorchDynamoError")
_SYMBOL = re.compile(r"\b[su]\d+\b")  # torch's symbolic sizes, numbered anew for each kernel


def _is_a(error: BaseException, *names: str) -> bool:
    return any(kind.__name__ in names for kind in type(error).__mro__)


def _causes(error: BaseException) -> list[BaseException]:
    """`error`, then what caused it, down to the root."""
    chain = [error]
    while True:
        last = chain[-1]
        # Triton hides the cause of a CompilationError with `from None`.
        hidden = last.__context__ if type(last).__name__ == "CompilationError" else None
        cause = getattr(last, "inner_exception", None) or last.__cause__ or hidden
        # Inductor's CppCompileError holds the compiler's words, and its cause only the exit status.
        if cause is None or cause in chain or _is_a(last, "CppCompileError"):
            return chain
        chain.append(cause)


def _headline(error: BaseException) -> str:
    text = getattr(error, "error_message", None) or str(error)  # Triton's str() starts with a source excerpt
    line = next((line.strip() for line in str(text).splitlines() if line.strip()), "")
    if not line and error.__traceback__:
        line = traceback.extract_tb(error.__traceback__)[-1].line or ""  # a bare `assert`
    return f"{type(error).__name__}: {line}"


def _match(rules: list[tuple[str, str]], text: str) -> tuple[str, str] | None:
    for status, pattern in rules:
        if found := re.search(pattern, text, re.MULTILINE):
            return status, found.group(0).strip()
    return None


def _from_compiler(chain: list[BaseException], compiler_frames: str) -> bool:
    # torch.compile takes its own frames out of a traceback.
    if any(isinstance(error, _CompilerRaised) or _is_a(error, "TorchDynamoException") for error in chain):
        return True
    frames = (frame.f_code for error in chain for frame, _ in traceback.walk_tb(error.__traceback__))
    return bool(compiler_frames) and any(re.search(compiler_frames, f"{f.co_filename}:{f.co_name}") for f in frames)


def _compile_verdict(chain: list[BaseException], log: str) -> tuple[str, str]:
    root = chain[-1]
    tool = _TOOL_FAILED.search(str(root))
    # What comes before the marker is the generated source, which may hold any words.
    text = f"{str(root)[tool.end() :]}\n{log}" if tool else str(root)
    if found := _match(_WHILE_COMPILING, text):
        return found
    if tool and (diagnostic := _DIAGNOSTIC.search(text)):
        internal = "Internal Triton PTX codegen error" in str(root)
        return "compile-assert" if internal else "compile-error", f"error: {diagnostic.group(1)}"
    # TVM raises InternalError for plain refusals too; only a failed ICHECK is an assertion.
    checked = _is_a(root, "InternalError", "TVMError") and "Check failed" in str(root)
    helions = [error for error in chain if type(error).__module__.startswith("helion")]
    asserted = checked or _is_a(root, *_ASSERTIONS) or any(_is_a(error, "InternalError") for error in helions)
    headline = _SYMBOL.sub("n", _headline(root)) if helions else _headline(root)
    return "compile-assert" if asserted else "compile-error", headline


def cause_is_on_stderr(error: BaseException) -> bool:
    """Whether the exception only says that something failed, and the compiler printed why."""
    return bool(re.search(r"PassManager::run failed|Compilation Failed!", str(_causes(error)[-1])))


def unmarked(error: BaseException) -> BaseException:
    """The exception as the compiler raised it."""
    while isinstance(error, _CompilerRaised) and error.__cause__:
        error = error.__cause__
    return error


def diagnose(error: BaseException, log: str, otherwise: str, compiler_frames: str = "") -> Failure:
    """The failure that `error` stands for.

    `log` is what the request wrote to standard error. An exception is the compiler's if it left a `compiling` block,
    or passed through a `file:function` that matches `compiler_frames`. Any other gets the status `otherwise`.
    """
    chain = _causes(error)
    if explicit := next((cause for cause in chain if isinstance(cause, Failure)), None):
        return explicit
    root = chain[-1]
    verdict = _match(_ANY_TIME, str(root))
    if verdict is None:
        if _is_a(root, *_ENVIRONMENT):
            verdict = "error", _headline(root)
        elif _from_compiler(chain, compiler_frames):
            verdict = _compile_verdict(chain, log)
        else:
            verdict = otherwise, _headline(root)
    return Failure(*verdict)
