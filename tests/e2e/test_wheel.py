"""The wheel, in environments that are not activated. $KASSAY_WHEEL names one to test instead of the build's own."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
from host_suite import TRIPLE, verdicts, write_suite

ROOT = Path(__file__).resolve().parents[2]
BARE_PATH = "/usr/bin:/bin"
TOOLS = sysconfig.get_path("purelib")  # pip, pytest and NumPy


def make_wheel(folder, *settings, **variables):
    command = [sys.executable, "-m", "pip", "wheel", ROOT, "--no-deps", "--no-build-isolation", "--no-index"]
    command += ["--wheel-dir", folder, *(f"--config-settings={setting}" for setting in settings)]
    return subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory, program):
    if given := os.environ.get("KASSAY_WHEEL"):
        return Path(given).resolve()
    if not (program.parent / "cmake_install.cmake").exists():
        pytest.skip("the program under test is not in a build folder")
    folder = tmp_path_factory.mktemp("wheel")
    made = make_wheel(folder, "cmake.source-dir=tests/e2e/data/prebuilt", f"cmake.define.BUILT={program.parent}")
    assert made.returncode == 0, made.stderr
    (path,) = folder.glob("*.whl")
    return path


class VirtualEnvironment:
    def __init__(self, folder, *borrowed, python=sys.executable):
        subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
        self.folder = folder
        self.python = folder / "bin/python"
        (self.packages,) = folder.glob("lib/python3.*/site-packages")
        (self.packages / "borrowed.pth").write_text("".join(f"{path}\n" for path in borrowed))

    def install(self, wheel):
        options = ["--quiet", "--no-index", "--no-compile", "--disable-pip-version-check"]
        subprocess.run([self.python, "-m", "pip", "install", *options, wheel], check=True)
        return self

    def serve(self, kassay):
        """Makes `kassay` run this environment's command, with nothing in the variables that leads here."""
        kassay.program = self.folder / "bin/kassay"
        kassay.environment = {"PATH": BARE_PATH, "HOME": str(kassay.folder)}
        return kassay


@pytest.fixture(scope="module")
def environment(wheel, tmp_path_factory):
    installed = VirtualEnvironment(tmp_path_factory.mktemp("an environment"), TOOLS).install(wheel)
    (installed.packages / "only_here.py").write_text("FACTOR = 3\n")
    return installed


@pytest.fixture
def installed(environment, kassay):
    return environment.serve(kassay)


def test_it_suits_any_python_and_holds_types_libraries_and_licences(wheel, installed, environment):
    version = installed("--version", status=0).stdout.split()[-1]
    assert wheel.name.startswith(f"kassay-{version}-py3-none-")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names} == {"kassay", "kassay_adapter", f"kassay-{version}.dist-info"}
    assert {"kassay/py.typed", "kassay_adapter/py.typed"} <= set(names)

    root = environment.packages / "kassay/installation"
    listing = subprocess.check_output(["ldd", root / "bin/kassay"], text=True)
    resolved = [line for line in listing.splitlines() if "=>" in line]
    from_machine = {line.split(".so")[0].strip() for line in resolved if str(root) not in line}
    assert from_machine <= {f"lib{name}" for name in ("c", "m", "dl", "rt", "pthread", "resolv", "gcc_s", "stdc++")}
    assert "unknown" not in (root / "licenses/PACKAGES.txt").read_text()
    licences = " ".join(path.name for path in (root / "licenses").iterdir())
    assert all(name in licences for name in ("git2", "re2", "yaml-cpp", "fmt", "eigen", "cli11", "json"))


def test_its_own_python_runs_references_and_adapters(installed, environment):
    installed.write("ref.py", "from only_here import FACTOR\ndef f(x):\n    return FACTOR * x\n")
    write_suite(installed, reference={"python": "ref.py:f"})
    assert verdicts(installed.run("suite.yaml", status=0)) == ["pass"]

    installed.write("adapter.py", "import only_here\n" + (ROOT / "python/example_adapter.py").read_text())
    installed.write("kernel.c", f"void kernel(const float* x, float* y) {{ {TRIPLE} }}")
    write_suite(installed, kernel={"toolchain": "adapter.py", "source": "kernel.c"})
    assert verdicts(installed.run("suite.yaml", status=0)) == ["pass"]


@pytest.mark.parametrize("way", ["--compiler", "--env", "KASSAY_PYTHON"])
def test_another_python_gets_nothing_else_of_the_environment(installed, tmp_path, way):
    other = VirtualEnvironment(tmp_path / "other", TOOLS)
    (other.packages / "only_there.py").touch()
    installed.write(
        "ref.py",
        """
        import importlib.util, kassay_adapter, only_there
        def f(x):
            assert importlib.util.find_spec("only_here") is None
            return 3 * x
        """,
    )
    write_suite(installed, reference={"python": "ref.py:f"})
    options = {"--compiler": [way, f"python={other.python}"], "--env": [way, f"PATH={other.python.parent}:{BARE_PATH}"]}
    if way not in options:
        installed.environment[way] = str(other.python)
    assert verdicts(installed.run("suite.yaml", *options.get(way, []), status=0)) == ["pass"]


def test_a_kernel_uses_the_machines_cpp_runtime(installed):
    installed.write(
        "streams.cpp",
        """
        #include <dlfcn.h>
        #include <iostream>
        #include <sstream>
        #include <string_view>
        extern "C" void kernel(const float* x, float* y) {
          Dl_info home;
          dladdr(dlsym(RTLD_DEFAULT, "__cxa_throw"), &home);
          if (std::string_view(home.dli_fname).find("kassay") != std::string_view::npos) std::abort();
          float factor = 0;
          try { std::stoi("not a number"); } catch (const std::invalid_argument&) { std::istringstream("3") >> factor; }
          std::cout << factor << std::endl;
          for (int i = 0; i < 128; ++i) y[i] = factor * x[i];
        }
        """,
    )
    write_suite(installed, kernel={"source": "streams.cpp"})
    assert verdicts(installed.run("suite.yaml", status=0)) == ["pass"]


def test_each_ci_template_can_be_written_but_not_over_a_file(installed):
    for template in (ROOT / "ci/templates").iterdir():
        installed("init", "ci", "--ci", template.stem, status=0)
        assert (installed.folder / "ci" / template.name).read_text() == template.read_text()
        assert "exists already" in installed("init", "ci", "--ci", template.stem, status=2).stdout


def test_the_package_finds_the_program_of_a_wheel_and_of_a_build(environment, program, tmp_path):
    def found(python, **variables):
        code = "import kassay.program; print(kassay.program.find_program())"
        return subprocess.run([python, "-c", code], env=variables, cwd=tmp_path, capture_output=True, text=True)

    own = environment.packages / "kassay/installation"
    assert found(environment.python).stdout.strip() == str(own / "bin/kassay")
    assert found(sys.executable, PYTHONPATH=own / "share/kassay/adapters").stdout.strip() == str(own / "bin/kassay")
    assert found(sys.executable, PYTHONPATH=program.parent / "share/kassay/adapters").stdout.strip() == str(program)
    assert "is not a program" in found(environment.python, KASSAY_PROGRAM="/no/such").stderr


def test_a_build_names_every_missing_package(tmp_path):
    made = make_wheel(tmp_path, "cmake.define.CMAKE_DISABLE_FIND_PACKAGE_fmt=ON", PKG_CONFIG_LIBDIR=str(tmp_path))
    assert made.returncode != 0
    named = re.search(r"apt-get install (.*)", made.stderr).group(1).split()
    assert {"libfmt-dev", "libgit2-dev", "libre2-dev"} <= set(named) and "libeigen3-dev" not in named


@pytest.mark.heavy
@pytest.mark.parametrize("major", [12, 13])
def test_pips_cuda_wheels_compile_kernels(wheel, kassay, program, tmp_path, major):
    if b"built without CUDA" in program.read_bytes():
        pytest.skip("the program was built without CUDA")
    packages = subprocess.check_output([ROOT / "ci/dsl-envs", f"cuda-{major}"], text=True).strip()
    VirtualEnvironment(tmp_path / "environment", TOOLS, packages).install(wheel).serve(kassay)

    def compiler_of(suite, *options):
        variants = kassay.run(ROOT / "configs/cuda" / suite, "--compile-only", "--shard", "1/1000", *options, status=0)
        assert set(verdicts(variants)) == {"compiled"}
        return json.dumps(kassay.results()["compilers"])

    assert f"{packages}/nvidia" in compiler_of("gemm_mma.yaml")
    if major == 13:
        assert f"{packages}/nvidia/cu13/bin/nvcc" in compiler_of("gemm_split_k.yaml")


@pytest.mark.heavy
def test_the_readmes_first_example_gives_a_verdict(wheel, python, tmp_path):
    code = "import sysconfig; print(sysconfig.get_path('purelib'))"
    with_torch = subprocess.check_output([python, "-c", code], text=True).strip()
    environment = VirtualEnvironment(tmp_path / "environment", with_torch, TOOLS, python=python).install(wheel)
    example = re.search(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S).group(1)
    (tmp_path / "test_example.py").write_text(example)
    done = subprocess.run(
        [environment.python, "-m", "pytest", "test_example.py", "--kassay-out", "out"],
        cwd=tmp_path,
        env={"PATH": str(tmp_path / "no compiler"), "HOME": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert verdicts(json.loads((tmp_path / "out/results.json").read_text())["variants"]) == ["pass"]
