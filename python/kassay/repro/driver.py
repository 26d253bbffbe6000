"""The part of a program that follows the user's code: it makes the args, calls the kernel and checks what it did."""

import difflib
import textwrap

from .comparison import comparison_helpers, comparisons, expectations, watches_host_allocations
from .launch import Launch, LaunchRequest
from .memory import memory_helpers
from .tensors import dtype_code, make_args


def _indented(statements: list[str]) -> str:
    return textwrap.indent("\n".join(statements).strip("\n"), "    ")


def merged(fault: list[str], control: list[str]) -> list[str]:
    """One list for both variants: what they share stands once, and the rest depends on CONTROL."""
    statements = []
    matcher = difflib.SequenceMatcher(None, fault, control, autojunk=False)
    for change, start, end, control_start, control_end in matcher.get_opcodes():
        in_fault = _indented(fault[start:end])
        in_control = _indented(control[control_start:control_end])
        match change:
            case "equal":
                statements += fault[start:end]
            case "delete":
                statements.append(f"if not CONTROL:\n{in_fault}")
            case "insert":
                statements.append(f"if CONTROL:\n{in_control}")
            case "replace":
                statements.append(f"if CONTROL:\n{in_control}\nelse:\n{in_fault}")
    return statements


def _calling(request: LaunchRequest, launch: Launch) -> list[str]:
    symptom = request.symptom
    returned = [check.arg for check in request.variant.checks if check.arg.returned is not None]
    statements = list(launch.before_call)
    if symptom.launches and not symptom.compares:
        statements.append('if show:\n    print("launching; expected: it returns", flush=True)')
    if symptom.kind == "hang":
        statements.append(f"faulthandler.dump_traceback_later({symptom.seconds:g}, exit=True)")
    if returned and launch.poisons_returned and symptom.shared_poison is None:  # that would clear shared memory
        statements.append(
            "torch.use_deterministic_algorithms(True, warn_only=True)  # Then torch.empty poisons its memory."
        )
    call = f"result = {launch.call}" if returned else launch.call
    if watches_host_allocations(request):
        call = f"with Guarded():\n    {call}"
    if symptom.needs_late_inputs:
        tensors = ", ".join(request.variable(arg) for arg in request.passed if arg.is_tensor)
        call = f"with late_inputs({tensors}):\n{_indented([call])}"
    if symptom.shared_poison is not None:
        statements.append(f"poison_shared_memory({symptom.shared_poison:#x})")
    statements.append(call)
    if launch.device == "cuda":
        statements.append("torch.cuda.synchronize()")
    for arg in returned:
        name = request.variable(arg)
        dtype = dtype_code(arg.dtype)
        several = "[*(result.values() if isinstance(result, dict) else result)]"
        statements.append(f"{name} = result if torch.is_tensor(result) else {several}[{arg.returned}]")
        actual = f"{{tuple({name}.shape)}} and {{{name}.dtype}}"
        statements.append(
            f"if ({name}.shape, {name}.dtype) != ({arg.shape}, {dtype}):\n"
            f'    sys.exit(f"\\nFAIL: the kernel\'s result: expected shape {arg.shape} and {dtype}, actual {actual}")'
        )
    return statements


def _launch_and_check(request: LaunchRequest, launch: Launch) -> list[str]:
    if not launch.call:
        return []
    statements = make_args(request, launch.device) + expectations(request) + _calling(request, launch)
    return statements + comparisons(request) if request.symptom.compares else statements


def _ending(request: LaunchRequest, has_function: bool) -> list[str]:
    """run.sh looks for these very lines. Each starts afresh, in case the kernel left a line unfinished."""
    launches = request.style.launches
    if not request.symptom.launches:
        call = ["launch_and_check()"] if has_function else []
        return [*call, 'print("\\nPASS: it compiles")']
    if not request.symptom.compares:
        count = request.global_variable("launch")
        loop = f"for {count} in range({launches}):\n    launch_and_check(show={count} == 0)"
        return [loop if launches > 1 else "launch_and_check()", 'print("\\nPASS: the kernel returned")']
    if launches > 1:
        failed = request.global_variable("failed")
        return [
            f"{failed} = 0\nfor _ in range({launches}):\n    {failed} += launch_and_check(show=not {failed}) > 0",
            f'print("\\nFAIL:" if {failed} else "\\nPASS:", {failed}, "of {launches} launches were wrong")',
            f"sys.exit({failed} > 0)",
        ]
    return [
        "wrong = launch_and_check()",
        'print("\\nFAIL:" if wrong else "\\nPASS:", wrong, "wrong")',
        "sys.exit(wrong > 0)",
    ]


def write_driver(requests: list[LaunchRequest], launches: list[Launch]) -> str:
    """Each list has the fault's, and then the control's if there is one."""
    fault = requests[0]
    top = []
    if len(requests) > 1:
        top.append('CONTROL = sys.argv[1:] == ["control"]')
    if fault.symptom.kind == "compile_hang":
        top.append(f"faulthandler.dump_traceback_later({fault.symptom.seconds:g}, exit=True)")
    top += merged(launches[0].setup, launches[-1].setup)
    parts = ["\n".join(top)]

    if fault.symptom.compares:
        parts += comparison_helpers(requests)
    body = merged(_launch_and_check(fault, launches[0]), _launch_and_check(requests[-1], launches[-1]))
    parts += memory_helpers(body, launches[0].device)
    if body:
        parameters = "show=True" if fault.symptom.launches else ""
        parts.append(f"def launch_and_check({parameters}):\n{_indented(body)}")
    parts.append("\n".join(_ending(fault, has_function=bool(body))))
    return "\n\n\n".join(part for part in parts if part) + "\n"
