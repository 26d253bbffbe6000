"""Words the program's results for one check."""

import re

from kassay_adapter import Json

from kassay.checks.result import CannotCheck, Finding, Result

_MOST_VARIANTS_SHOWN = 3
# What a check may have missed says nothing about what it found. `Finding.result` has every note.
_LIMIT_OF_A_PASS = re.compile("may not show|could not be poisoned")
_SUITES_PRECISION = re.compile(r"`precision: \{(\w+): (\w+)\}`")


def _hints(variant: Json, redraws: bool) -> list[str]:
    hints = []
    signatures = [output.get("signature", "") for output in variant.get("outputs", {}).values()]
    if overwritten := [text.partition(":")[0] for text in signatures if text.endswith("input overwritten")]:
        hints.append(f"If the kernel may overwrite these, pass clobbers={overwritten}.")
    elif any(text.endswith(("wrong dtype", "wrong shape")) for text in signatures):
        hints.append("The reference's result sets each output's shape and dtype.")
    elif "the checks are too weak" in variant.get("detail", ""):
        hints.append('inputs="all" draws every kind of input, and one of them may be checked more tightly.')
    elif redraws and variant.get("input_kind", "given") != "given":
        hints.append("These inputs were drawn anew. If a tensor must keep its values, pass it as kassay.keep(tensor).")
    return hints


def _account(variant: Json, redraws: bool) -> list[str]:
    details = [variant.get("detail", "")]
    for name, output in variant.get("outputs", {}).items():
        if output.get("wrong") and name != variant.get("output"):
            details.append(output["detail"])
    lines = [f"{variant['verdict']}: {details[0]}", *(f"  also {detail}" for detail in details[1:])]
    if params := variant.get("params"):
        lines.append("  with " + ", ".join(f"{name}={value}" for name, value in params.items()))
    lines += [f"  note: {note}" for note in variant.get("notes", []) if not _LIMIT_OF_A_PASS.search(note)]
    lines += [f"  {hint}" for hint in _hints(variant, redraws)]
    return [_SUITES_PRECISION.sub(r'`precision={"\1": "\2"}`', line) for line in lines]


def _message(failed: list[Json], count: int, redraws: bool, is_test: bool) -> str:
    lines = [line for variant in failed[:_MOST_VARIANTS_SHOWN] for line in _account(variant, redraws)]
    if count > 1:
        lines.append(f"{len(failed)} of {count} variants did not pass.")
    if is_test:
        lines.append(f"To repeat it in a process of its own, and for `kassay repro`: {failed[0]['rerun']}")
    return "\n".join(lines)


def conclude(variants: list[Json], redraws: bool, is_test: bool) -> Result | Finding | CannotCheck:
    """A config that the GPU cannot hold is passed over, as an autotuner would, unless that leaves nothing."""
    tried = [variant for variant in variants if variant["verdict"] != "unsupported"] or variants
    failed = [variant for variant in tried if variant["verdict"] != "pass"]
    failed.sort(key=lambda variant: (not variant["is_finding"], variant["verdict"] == "inconclusive"))
    errors = [variant["smallest_error"] for variant in tried if variant.get("smallest_error") is not None]
    notes = list(dict.fromkeys(note for variant in variants for note in variant.get("notes", [])))
    result = Result(failed[0]["verdict"] if failed else "pass", max(errors, default=None), notes, variants)
    if not failed:
        return result
    message = _message(failed, len(variants), redraws, is_test)
    if failed[0]["is_finding"] or result.verdict == "inconclusive":
        return Finding(message, result)
    return CannotCheck(message)
