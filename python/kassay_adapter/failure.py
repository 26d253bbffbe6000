"""Turns an exception into a status and a message whose first line is the cause."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from .failure_rules import first_match


class Failure(Exception):
    """A reply other than `ok`."""

    spoils_worker = False  # the next variant needs a new process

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


# Exceptions that only say that a tool failed; its own diagnostic is further down, or in the log.
_TOOL_FAILED = re.compile(
    r"PassManager::run failed|Compilation error:|Compilation Failed!|`ptxas` stderr|C\+\+ compile error"
)
_DIAGNOSTIC = re.compile(r"(?:^|[:;] |ptxas\S* )(?:fatal )?(?:error|fatal)\s*: (.+)", re.MULTILINE)
_ONLY_ITS_COMMAND = re.compile(r"\s*Command:\s+.*\s*(?:Output:\s*)?")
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


def _evidence(root: BaseException, log: str) -> str:
    """What the compiler said, without the source that it quotes, which may hold any words."""
    text = str(getattr(root, "error_message", None) or root)
    if tool := _TOOL_FAILED.search(text):
        line_before = text[: tool.start()].rstrip().rpartition("\n")[2]
        how_it_ended = line_before if line_before.startswith(("`ptxas`", "PTXAS error")) else ""
        return f"{how_it_ended}\n{text[tool.end() :]}\n{log}"
    return text


def _from_compiler(chain: list[BaseException], compiler_frames: str) -> bool:
    # torch.compile takes its own frames out of a traceback.
    if any(isinstance(error, _CompilerRaised) or _is_a(error, "TorchDynamoException") for error in chain):
        return True
    frames = (frame.f_code for error in chain for frame, _ in traceback.walk_tb(error.__traceback__))
    return bool(compiler_frames) and any(re.search(compiler_frames, f"{f.co_filename}:{f.co_name}") for f in frames)


def _compile_verdict(chain: list[BaseException], evidence: str) -> tuple[str, str]:
    """For what the table does not know."""
    root = chain[-1]
    if _TOOL_FAILED.search(str(root)) and (diagnostic := _DIAGNOSTIC.search(evidence)):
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


def diagnose(error: BaseException, log: str, otherwise: str, compiler_frames: str = "", arch: str = "") -> Failure:
    """The failure that `error` stands for.

    `log` is what the request wrote to standard error. An exception is the compiler's if it left a `compiling` block,
    or passed through a `file:function` that matches `compiler_frames`. Any other gets the status `otherwise`.
    `arch` is the GPU that the compile was for.
    """
    chain = _causes(error)
    if explicit := next((cause for cause in chain if isinstance(cause, Failure)), None):
        return explicit
    root = chain[-1]
    evidence = _evidence(root, log)
    from_compiler = _from_compiler(chain, compiler_frames)
    known = first_match(evidence, from_compiler, arch)
    # That exception carries the kernel's own words.
    if known and not (known.status == "error" and _is_a(root, "CompileTimeAssertionFailure")):
        failure = Failure(*known)
        failure.spoils_worker = known.status == "error" and otherwise == "crash"  # a device's errors stick
        return failure
    # Outside a compile, a program that failed is a helper, such as the one that builds Triton's launcher.
    if _is_a(root, *_ENVIRONMENT) or (_is_a(root, "CalledProcessError") and not from_compiler):
        return Failure("error", _headline(root))
    if _TOOL_FAILED.search(str(root)) and _ONLY_ITS_COMMAND.fullmatch(evidence):
        return Failure("error", f"a tool ended with no diagnostic, as if killed\n{evidence.strip()}")
    if from_compiler:
        return Failure(*_compile_verdict(chain, evidence))
    return Failure(otherwise, _headline(root))
