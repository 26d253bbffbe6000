"""Runs the `sh` blocks of docs/tutorial.md. Each line of the `text` block after one must be part of its output."""

import os
import re
import subprocess

import pytest


def test_the_tutorial_goes_as_it_says(kassay, root):
    version = subprocess.run(["g++", "-dumpfullversion"], capture_output=True, text=True).stdout.strip()
    if version not in ("12.2.0", "12.3.0"):
        pytest.skip(f"g++ {version} does not have the bug that the tutorial follows")
    environment = {**kassay.environment, "PATH": f"{kassay.program.parent}:{os.environ['PATH']}"}
    blocks = re.findall(r"^```(sh|text)\n(.*?)^```$", (root / "docs/tutorial.md").read_text(), re.M | re.S)
    assert len(blocks) > 8
    output = ""
    for language, text in blocks:
        if language == "text":
            assert not [line for line in text.splitlines() if line not in output], output
            continue
        script = re.sub(r"^(.*)  # exits (\d+)$", r"status=0; \1 || status=$?; [ $status = \2 ]", text, flags=re.M)
        done = subprocess.run(["sh", "-ec", script], cwd=kassay.folder, env=environment, capture_output=True, text=True)
        output = done.stdout + done.stderr
        assert done.returncode == 0, text + output
    [program] = kassay.folder.glob("repros/*/repro.cpp")
    assert "scaled" not in program.read_text()
