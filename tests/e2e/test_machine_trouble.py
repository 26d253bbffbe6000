"""What goes wrong around a kernel is not blamed on it."""

import json
import shutil

import pytest
from host_suite import write_modes, write_suite

needs_cuda_toolkit = pytest.mark.skipif(not shutil.which("nvcc"), reason="needs the CUDA Toolkit")
HEADERS = "#include <cooperative_groups.h>\n#include <mma.h>\n"


def test_a_killed_worker_is_an_error_and_costs_one_variant(kassay):
    write_modes(kassay, ["raise(SIGKILL);", "", "raise(SIGSEGV);"], preamble="#include <signal.h>")
    assert [one["verdict"] for one in kassay.run("suite.yaml")] == ["error", "pass", "crash"]


def test_a_killed_linker_is_an_error(kassay):
    kassay.write("tools/ld", "#!/bin/sh\nkill -KILL $$\n", executable=True)
    write_suite(kassay, kernel={"flags": ["-Btools"]})
    (variant,) = kassay.run("suite.yaml", status=3)
    assert "ld terminated with signal 9" in variant["detail"]


@needs_cuda_toolkit
def test_the_starter_takes_cudas_headers_and_a_clashing_param_gets_a_hint(kassay):
    kassay("init", "--toolchain", "cuda", status=0)
    kernel, suite = kassay.folder / "kernel.cu", kassay.folder / "suite.yaml"
    kernel.write_text(HEADERS + kernel.read_text())
    words = ("suite.yaml", "--compile-only", "--only", "threads == 48 and m == 16 and dtype == 'f32' and not derived")
    kassay.run(*words, status=0)
    for file in (kernel, suite):
        file.write_text(file.read_text().replace("MATVEC_TYPE", "T"))
    (variant,) = kassay.run(*words, status=1)
    assert "the param T is a macro" in variant["detail"]
    assert "macro" not in variant["signature"]


def test_an_adapter_is_told_of_include_block_and_shared_bytes(kassay):
    adapter = """
        import json
        from kassay_adapter import Adapter, serve

        class Echo(Adapter):
            def hello(self):
                return {"version": "1", "contents": [], "targets": {"toy": "compile"}}

            def compile(self, build):
                build.note(json.dumps([build.kernel.include, build.kernel.block, build.kernel.shared_bytes]))
                return {}

        serve(Echo())
    """
    kassay.write("echo.py", adapter)
    launch = {"toolchain": "echo.py", "include": ["headers"], "block": ["threads", 2], "shared_bytes": 512}
    write_suite(kassay, kernel=launch, axes={"threads": [32, 64]})
    told = [json.loads(variant["notes"][0]) for variant in kassay.run("suite.yaml", "--compile-only", status=0)]
    assert told == [[[str(kassay.folder / "headers")], [threads, 2], 512] for threads in (32, 64)]
