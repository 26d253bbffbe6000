"""Runs generated programs by other means than their compiler, and holds the results against the generator's answers."""

import importlib.util
import json
import re
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path

import numpy as np

NUMPY_TYPES = {"bool": "bool", "bf16": "float32"} | {
    f"{letter}{bits}": f"{name}{bits}"
    for letter, name in (("i", "int"), ("u", "uint"), ("f", "float"))
    for bits in (8, 16, 32, 64)
}


class LeftOut(Exception):
    """The evaluator cannot say what this program computes."""


@dataclass
class Arg:
    name: str
    dtype: str
    value: np.ndarray | int  # bf16 is held in f32.


def read_args(folder):
    """The suite's args in order. It needs no YAML library, which a DSL's environment may lack."""
    args = []
    for line in re.findall(r"^  - \{(.*)\}$", (folder / "suite.yaml").read_text(), re.MULTILINE):
        keys = dict(re.findall(r"(\w+): (\[.*?\]|[^,]+)", line))
        if "value" in keys:
            value = int(keys["value"])
        elif "file" in keys:
            value = np.load(folder / keys["file"])
        else:
            value = np.full(json.loads(keys["shape"]), 77, NUMPY_TYPES[keys["dtype"]])
        args.append(Arg(keys["name"], keys["dtype"], value))
    return args


def import_kernel(folder):
    spec = importlib.util.spec_from_file_location(folder.name, folder / "kernel.py")
    sys.modules[folder.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.kernel


def call_with_tensors(function, args):
    import torch

    values = [arg.value if isinstance(arg.value, int) else torch.from_numpy(arg.value) for arg in args]
    values = [value.bfloat16() if arg.dtype == "bf16" else value for arg, value in zip(args, values, strict=True)]
    function(*values)
    for arg, value in zip(args, values, strict=True):
        if arg.dtype == "bf16":
            arg.value = value.float().numpy()


def outcome_of(folder, evaluate):
    args = read_args(folder)
    answers = {arg.name.removeprefix("right_"): arg.value for arg in args if arg.name.startswith("right_")}
    args = [arg for arg in args if not arg.name.startswith("right_")]
    try:
        evaluate(folder, args)
    except LeftOut as reason:
        return f"left out: {reason}"
    except Exception:
        return traceback.format_exc()
    wrong = [arg.name for arg in args if arg.name in answers and not np.array_equal(arg.value, answers[arg.name])]
    return f"other values in {wrong}" if wrong else "same"


def main(evaluate):
    """`evaluate(folder, args)` leaves the outputs in `args`. The outcomes go into the programs' folder."""
    programs = Path(sys.argv[1])
    outcomes = {
        suite.parent.name: outcome_of(suite.parent, evaluate) for suite in sorted(programs.glob("*/suite.yaml"))
    }
    (programs / "outcomes.json").write_text(json.dumps(outcomes, indent=1))
