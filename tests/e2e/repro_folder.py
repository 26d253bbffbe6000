"""A repro as its reader gets it: copied elsewhere, and run with nothing of kassay's around."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path


class Repro:
    def __init__(self, folder):
        self.folder = folder
        self.issue = (folder / "ISSUE.md").read_text()
        self.program = "".join(path.read_text() for path in folder.glob("repro.*"))
        self.files = sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())

    def run(self, status, *words, **variables):
        with tempfile.TemporaryDirectory(suffix=" elsewhere") as empty:
            script = Path(shutil.copytree(self.folder, Path(empty, "copy")), "run.sh")
            environment = {"PATH": os.environ["PATH"], "HOME": empty, **{k: str(v) for k, v in variables.items()}}
            done = subprocess.run([script, *words], cwd="/", env=environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr + self.program
        return done.stdout

    def added_lines(self):
        return len(self.program.partition("The rest only calls the kernel")[2].splitlines())


def make_repros(kassay, *words, status=0, source="out", reduce=False):
    kassay("repro", source, "--out", "repros", *words, *([] if reduce else ["--keep-source"]), status=status)
    repros = [Repro(folder) for folder in sorted((kassay.folder / "repros").iterdir())]
    for repro in repros:
        for name in repro.files:
            contents = (repro.folder / name).read_bytes()
            assert bytes(kassay.folder) not in contents and bytes(Path.home()) + b"/" not in contents, name
    return repros
