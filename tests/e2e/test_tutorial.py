"""The examples of the tutorial and the README. test_wheel.py runs the README's Python."""

import os
import re
import subprocess

import pytest


def require_gcc_110381():
    version = subprocess.run(["g++", "-dumpfullversion"], capture_output=True, text=True).stdout.strip()
    if version not in ("12.2.0", "12.3.0"):
        pytest.skip(f"g++ {version} does not have the bug that the examples follow")


def readme_block(root, language, holding=""):
    blocks = re.findall(rf"^```{language}\n(.*?)^```$", (root / "README.md").read_text(), re.M | re.S)
    [block] = [block for block in blocks if holding in block]
    return block


def test_the_readmes_starter_and_its_suite_pass(kassay, root):
    commands = re.findall(r"^build/kassay ([^#\n]*)", readme_block(root, "sh", "kassay init"), re.M)
    assert len(commands) == 2
    for command in commands:
        kassay(*command.split(), status=0)
    kassay.write("mine/suite.yaml", readme_block(root, "yaml"))
    assert [variant["verdict"] for variant in kassay.run("mine/suite.yaml", status=0)] == ["pass"] * 8


def test_the_readmes_finding_is_what_is_printed(kassay, root):
    require_gcc_110381()
    (kassay.folder / "configs").symlink_to(root / "configs")
    command, *lines = readme_block(root, "console").splitlines()
    output = kassay(*command.split()[2:], status=1).stdout
    assert not [part for line in lines for part in line.split("...") if part not in output], output


def test_the_tutorial_goes_as_it_says(kassay, root):
    """Each line of the `text` block after an `sh` block must be part of its output."""
    require_gcc_110381()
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
