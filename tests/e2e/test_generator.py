"""The generator's answers, held against evaluations that share no code with it.

KASSAY_TEST_SCALE=50 tries 50 times as many programs.
"""

import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EVALUATORS = Path(__file__).with_name("evaluators")
SCALE = int(os.environ.get("KASSAY_TEST_SCALE", "1"))


def evaluate(kassay, python, evaluator, toolchain, programs, edit=None):
    kassay("hunt", "--toolchain", toolchain, "--seed", 7, "--programs", programs, "--write", "programs", status=0)
    for source in kassay.folder.glob("programs/*/kernel.*") if edit else []:
        source.write_text(source.read_text().replace(*edit))
    subprocess.run([python, EVALUATORS / evaluator, kassay.folder / "programs"], check=True)
    outcomes = json.loads((kassay.folder / "programs/outcomes.json").read_text())
    judged = {name: outcome for name, outcome in outcomes.items() if not outcome.startswith("left out")}
    assert len(outcomes) == programs and len(judged) >= 0.6 * programs
    return {name: outcome for name, outcome in judged.items() if outcome != "same"}


def test_host_programs_pass_with_undefined_behaviour_trapped(kassay):
    flags = "-O0 -fsanitize=undefined,float-cast-overflow -fsanitize-undefined-trap-on-error"
    compiler = kassay.write("cxx", f'#!/bin/sh\nexec g++ "$@" {flags}\n', executable=True)
    kassay("hunt", "--toolchain=host", "--seed=7", f"--programs={24 * SCALE}", f"--compiler=host={compiler}", status=0)
    assert json.loads((kassay.folder / "kassay-out/hunt.json").read_text())["counts"] == {"pass": 24 * SCALE}


def test_cuda_programs_on_a_warp_of_threads(kassay):
    if subprocess.run(["g++", "-xc++", "-fsyntax-only", "-"], input=b"_Float16 x;").returncode != 0:
        pytest.skip("needs a g++ that has _Float16")
    assert evaluate(kassay, sys.executable, "on_cpu_warp.py", "cuda", 3 * SCALE) == {}


def test_tilelang_programs_one_element_at_a_time(kassay):
    assert evaluate(kassay, sys.executable, "on_serial_tilelang.py", "tilelang", 36 * SCALE) == {}


def test_an_evaluation_notices_a_wrong_emitter(kassay):
    assert evaluate(kassay, sys.executable, "on_serial_tilelang.py", "tilelang", 6, edit=("[i, j] = ", "[i, 0] = "))


@pytest.mark.heavy
def test_triton_programs_in_its_interpreter(kassay, python):
    assert evaluate(kassay, python, "on_triton_interpreter.py", "triton", 60 * SCALE) == {}


@pytest.mark.heavy
def test_helion_programs_in_its_eager_mode(kassay, python):
    assert evaluate(kassay, python, "on_helion_eager.py", "helion", 60 * SCALE) == {}


@pytest.mark.parametrize(
    ("toolchain", "digest"),
    [
        ("host", "5c1c7e2ac426"),
        ("cuda", "cead5a5ad986"),
        ("triton", "334ad188bd95"),
        ("tilelang", "ebfe2ea4e77c"),
        ("helion", "e1ec3cf04011"),
    ],
)
def test_a_seed_gives_the_same_programs_on_every_machine(kassay, toolchain, digest):
    """A change to the generator changes these on purpose. A change of compiler or of --jobs must not."""
    kassay("hunt", "--toolchain", toolchain, "--seed=1", "--programs=6", "--jobs=3", "--write=programs", status=0)
    files = sorted(kassay.folder.glob("programs/*/*"))
    assert hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:12] == digest
