import pytest
from protocol_client import Worker


def probe(worker, mode, target, arch="sm_90a"):
    return worker.ask("probe", mode=mode, target=target, arch=arch, out=worker.folder)


def test_an_adapter_with_no_trivial_kernel_does_not_offer_one(tmp_path):
    with Worker("example", tmp_path) as worker:
        assert not worker.ask("hello", protocol=1)["probe"]


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["triton", "gluon", "helion", "tilelang"])
def test_the_trivial_kernel_compiles_for_each_target(tmp_path, dsl_python, name):
    with Worker(name, tmp_path, dsl_python) as worker:
        hello = worker.ask("hello", protocol=1)
        assert hello["probe"]
        worker.load("replay")
        for target in hello["targets"]:
            assert probe(worker, "replay", target, "sm_90a" if target == "cuda" else "") == {"status": "ok"}, target


@pytest.mark.heavy
def test_the_trivial_kernel_fails_with_a_broken_assembler(tmp_path, dsl_python):
    ptxas = tmp_path / "ptxas"
    version = '[ "$1" = --version ] && echo "release 12.8" && exit'
    ptxas.write_text(f'#!/bin/sh\n{version}\necho "ptxas fatal : no" >&2\nexit 255\n')
    ptxas.chmod(0o755)
    with Worker("triton", tmp_path, dsl_python, TRITON_PTXAS_PATH=str(ptxas)) as worker:
        assert probe(worker.load("check"), "check", "cuda")["message"] == "error: no"


@pytest.mark.heavy
def test_torchs_trivial_kernel_needs_a_cxx_compiler(tmp_path, dsl_python):
    with Worker("torch", tmp_path, dsl_python, CXX="/no/such/compiler") as worker:
        reply = probe(worker.load("run"), "run", "cpu")
    assert reply["status"] == "error"
    assert "No working C++ compiler" in reply["message"]
