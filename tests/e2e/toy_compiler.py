"""A generated git repository of a compiler, with a kernel whose fate each commit decides."""

import json
import os
import subprocess

# The repository's `cc` is the real compiler with the macros of every file called `flags` in its tree.
COMPILER = """#!/bin/sh
exec c++ $(find "$(dirname "$0")" -name flags -exec cat {} +) "$@"
"""
# Each build adds a line to $BUILDS. A tree with a file `broken` does not build.
BUILD = 'echo "$KASSAY_REV" >> "$BUILDS" && test ! -e broken && cp -r . "$KASSAY_PREFIX"'

KERNEL = """
#if defined(ASSERT) && WIDTH == 16
static_assert(WIDTH != 16, "not a canonical layout");
#endif

extern "C" void twice(const float* x, float* y) {
  for (int i = 0; i < WIDTH; ++i) {
    y[i] = 2 * x[i];
  }
#if defined(MISCOMPILE) && WIDTH == 16
  y[3] = -y[3] - 1;
#elif defined(RACE) && WIDTH == 16
  static int launches = 0;
  y[3] = ++launches % 25 == 0 ? -y[3] - 1 : y[3];
#endif
}
"""
SUITE = """
version: 1
name: twice
kernel: {toolchain: host, source: twice.cpp, entry: twice, params: {WIDTH: width}}
axes: {width: [16, 32]}
args:
  - {name: x, dtype: f32, shape: [width]}
  - {name: y, dtype: f32, shape: [width], role: out}
reference:
  y: 2 * x
"""
GIT_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ALLOW_PROTOCOL": "file",
    **{f"GIT_{role}_NAME": "Test" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "test@example.com" for role in ("AUTHOR", "COMMITTER")},
}


class Repository:
    def __init__(self, folder, environment):
        self.folder = folder
        self.environment = {**environment, **GIT_ENVIRONMENT}
        self.commits = []
        folder.mkdir()
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        done = subprocess.run(
            ["git", *map(str, words)], cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def save(self, subject):
        self.git("add", "-A")
        self.git("commit", "-q", "-m", subject)
        self.commits.append(self.git("rev-parse", "HEAD"))
        return self.commits[-1]

    def commit(self, flags="", broken=False, subject=None):
        """Every commit has a tree of its own."""
        (self.folder / "flags").write_text(flags + "\n")
        (self.folder / f"change{len(self.commits)}").touch()
        if broken:
            (self.folder / "broken").touch()
        else:
            (self.folder / "broken").unlink(missing_ok=True)
        return self.save(subject or f"Change {len(self.commits)}")

    def play(self, story):
        """One commit a letter: passes, wrong, asserts, races, or does not build (x)."""
        flags = {"p": "", "w": "-DMISCOMPILE", "a": "-DASSERT", "r": "-DRACE", "x": ""}
        return [self.commit(flags[letter], broken=letter == "x") for letter in story]


class ToyCompiler(Repository):
    def __init__(self, kassay):
        kassay.environment["BUILDS"] = str(kassay.folder / "builds.txt")
        super().__init__(kassay.folder / "compiler", kassay.environment)
        self.kassay = kassay
        kassay.write("compiler/cc", COMPILER, executable=True)
        kassay.write("twice.cpp", KERNEL)
        self.suite = kassay.write("twice.yaml", SUITE)

    def arguments(self, *more, old=0, build=BUILD):
        ends = ["--repo", self.folder, "--old", self.commits[old], "--new", "main"]
        compiler = ["--build", build, "--compiler", "host={prefix}/cc"] if build else ["--compiler", "host={src}/cc"]
        return ["bisect", self.suite, *ends, *compiler, "--out", "out", *more]

    def bisect(self, *more, status=0, **options):
        self.output = self.kassay(*self.arguments(*more, **options), status=status).stdout
        return bisection(self.kassay)

    def builds(self):
        file = self.kassay.folder / "builds.txt"
        return file.read_text().split() if file.exists() else []


def bisection(kassay):
    return json.loads((kassay.folder / "out" / "bisect.json").read_text())


def story_of(results):
    return [(t["from"], t["to"], t["kind"], t["commit"]) for t in results["transitions"]]
