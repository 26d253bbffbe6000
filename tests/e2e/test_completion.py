import os
import pty
import select
import subprocess

import pytest

CASES = [("kassay ni", "nightly"), ("kassay merge --base", "--baseline"), ("kassay run x --comp", "--compile-only")]


def script_for(kassay, shell):
    return kassay.write("completion", kassay("completion", shell, status=0).stdout)


@pytest.mark.parametrize(("line", "word"), CASES)
def test_bash(kassay, line, word):
    ask = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _kassay; echo "${COMPREPLY[@]}"'
    assert word in subprocess.check_output(["bash", "-c", ask, script_for(kassay, "bash"), *line.split()], text=True)


@pytest.mark.heavy
@pytest.mark.parametrize(("line", "word"), CASES)
def test_fish(kassay, line, word):
    command = ["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", script_for(kassay, "fish"), line]
    assert word in subprocess.check_output(command, env={**os.environ, "HOME": str(kassay.folder)}, text=True)


@pytest.mark.heavy
@pytest.mark.parametrize(("line", "word"), CASES)
def test_zsh(kassay, line, word):
    """zsh completes only at a terminal."""
    script = script_for(kassay, "zsh")
    ours, theirs = pty.openpty()
    with subprocess.Popen(["zsh", "-fi"], stdin=theirs, stdout=theirs, stderr=theirs, start_new_session=True) as shell:
        os.write(ours, f"autoload -U compinit; compinit -uD; source '{script}'\n{line}\t\t".encode())
        seen = b""
        while word.encode() not in seen and select.select([ours], [], [], 20)[0]:
            seen += os.read(ours, 4096)
        shell.kill()
    os.close(ours)
    os.close(theirs)
    assert word.encode() in seen


def test_hidden_commands_stay_hidden(kassay):
    assert "worker" not in kassay("completion", "bash", status=0).stdout
