"""Reads failures.json, the table that kassay's C++ reads too. docs/protocol.md describes it."""

import json
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_FINDINGS = ("compile-assert", "compile-error")
_LONGEST_LINE = 400


class Match(NamedTuple):
    status: str
    message: str


@cache
def _table() -> Any:
    return json.loads(Path(__file__).with_name("failures.json").read_bytes())


def _rules() -> list[dict[str, Any]]:
    return [rule for rule in _table()["rules"] if rule.get("only_in") != "log"]


def _holds(condition: str, named: str, arch: str) -> bool:
    """`named` is what the pattern captured, such as `90a`. With no CUDA target to compare, the text is believed."""
    ours = re.fullmatch(r"sm_(\d+)[af]?", arch)
    if ours is None:
        return True
    target, number = int(ours.group(1)), int(named.rstrip("af"))
    one_chip = not named.isdigit()
    if condition == "target_lacks":
        return number != target if one_chip else number > target
    # From Hopper on, the DSLs compile for the `a` variant however the target is spelled.
    return number > target or (number == target and (one_chip or target < 90))


def _line_around(found: re.Match[str]) -> str:
    before = found.string[: found.start()].rpartition("\n")[2]
    after = found.string[found.start() :].partition("\n")[0]
    return (re.split(r"error\s*: ", before)[-1][-_LONGEST_LINE:] + after[:_LONGEST_LINE]).strip()


def first_match(text: str, compiling: bool, arch: str = "") -> Match | None:
    """A finding's message is the match alone, without the files and lines that differ between releases."""
    for rule in _rules():
        if rule.get("while") == "compiling" and not compiling:
            continue
        for found in re.finditer("|".join(rule["any_of"]), text, re.MULTILINE):
            if rule["verdict"] == "error" and re.search(_table()["kernels_own_words"], _line_around(found)):
                continue
            if "if" not in rule or _holds(rule["if"], found.group(found.lastindex or 0), arch):
                is_finding = rule["verdict"] in _FINDINGS
                return Match(rule["verdict"], found.group(0).strip() if is_finding else _line_around(found))
    return None
