"""`kassay blame` names the layer and the pass, and says `unknown` where the evidence does not decide."""

import json
import platform
import shutil
import subprocess

import pytest
from host_suite import TRIPLE, write_suite

EACH = "for (int i = 0; i < 128; ++i)"


def blame(kassay, *words, status=0):
    kassay.run(*words, status=1)
    kassay("blame", "out", "--out", "blame", status=status)
    result = json.loads((kassay.folder / "blame/blame.json").read_text())
    assert result["schema"] == 1
    return result["findings"]


def compiler_with_a_fault(kassay, real, condition):
    """It defines FAULT where the shell `condition` holds of its arguments, as if it miscompiled."""
    script = f'#!/bin/bash\nif {condition}; then set -- -DFAULT=1 "$@"; fi\nexec {real} "$@"\n'
    return "--compiler=host=" + str(kassay.write("cxx", script, executable=True))


FAULTY = f"{TRIPLE}\n#ifdef FAULT\ny[5] = 0;\n#endif\n"


def test_halving_finds_the_flag_of_gcc(kassay):
    compiler = compiler_with_a_fault(kassay, "g++", '[[ " $* " != *" -O0 "* && " $* " != *" -fno-tree-pre "* ]]')
    write_suite(kassay, FAULTY)
    [finding] = blame(kassay, "suite.yaml", compiler)
    assert (finding["layer"], finding["pass"], finding["workaround"]) == ("host", "-ftree-pre", "-fno-tree-pre")
    assert "g++" in finding["compiler"]


def test_the_vectoriser_of_gcc_12_2(kassay, root):
    if subprocess.check_output(["g++", "-dumpfullversion"], text=True).strip() not in ("12.2.0", "12.3.0"):
        pytest.skip("needs g++ 12.2 or 12.3, which have this bug")
    [finding] = blame(kassay, root / "configs/cases/gcc_110381.yaml", "--compiler=host=g++")
    assert (finding["layer"], finding["workaround"]) == ("host", "-fno-tree-loop-vectorize")


def test_halving_finds_the_pass_of_clang(kassay):
    clang = shutil.which("clang++") or shutil.which("clang++-19")
    if not clang:
        pytest.skip("needs clang++")
    # Only once the call is inlined is its argument a constant.
    helper = "#ifndef __clang__\n#define __builtin_constant_p(i) 0\n#endif\n"
    helper += "static float fault(int i) { return __builtin_constant_p(i); }\n"
    write_suite_with_helper(kassay, helper, f"{TRIPLE} y[5] += fault(7);")
    [finding] = blame(kassay, "suite.yaml", f"--compiler=host={clang}")
    assert finding["layer"] == "host" and finding["pass"] in ("IPSCCPPass", "InlinerPass", "ipsccp", "inline")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"{TRIPLE} y[5] = 0;", "no optimisation"),
        (f"{TRIPLE} volatile int most = 2147483647; int at = most; if (at + 1 > at) y[5] = 0;", "UBSan"),
        (f"{TRIPLE} float t[4] = {{}}; volatile int at = 4; t[at] = 1; y[5] = t[0];", "ASan"),
        ('static_assert(sizeof(float) == 8, "wide");', "static assertion"),
    ],
    ids=["plain", "overflow", "stack", "assertion"],
)
def test_a_kernels_own_fault_is_not_the_compilers(kassay, body, cause):
    write_suite(kassay, body)
    [finding] = blame(kassay, "suite.yaml")
    assert finding["layer"] == "kernel" and cause in finding["reason"]
    assert finding["pass"] is None and finding["compiler"] is None


def write_suite_with_helper(kassay, helper, body):
    write_suite(kassay, body)
    source = next(kassay.folder.glob("*.cpp"))
    source.write_text(helper + source.read_text())


def test_an_index_past_the_end_of_a_member_is_the_kernels_fault(kassay):
    helper = "#include <array>\nstruct Pair { std::array<float, 4> low, high; };\nvolatile int four = 4;\n"
    write_suite_with_helper(
        kassay, helper, f"{TRIPLE} static Pair p; int i = four; p.high[0] = 0; p.low[i] = 1; y[5] += 1 + p.high[0];"
    )
    [finding] = blame(kassay, "suite.yaml")
    assert finding["layer"] == "kernel" and "ASan" in finding["reason"]


def test_type_punning_is_not_the_compilers_fault(kassay):
    pun = "__attribute__((noinline)) static float pun(float* a, int* b) { *a = 1; *b = 0; return *a; }\n"
    write_suite_with_helper(kassay, pun, f"{TRIPLE} float t; float* volatile p = &t; y[5] += pun(p, (int*)p);")
    [finding] = blame(kassay, "suite.yaml")
    assert finding["layer"] in ("kernel", "unknown") and finding["workaround"] == "-fno-strict-aliasing"


@pytest.mark.parametrize(
    ("helper", "call"),
    [
        ("static float f(float* __restrict a, float* __restrict b) { *a = 1; *b = 0; return *a; }", "f(p, p)"),
        ("static int n; __attribute__((const, noinline)) static int f() { return n++; }", "(f() == f())"),
        ('static float f(float* a) { *a = 1; asm volatile("movl $0, (%0)" : : "r"(a)); return *a; }', "f(p)"),
    ],
    ids=["restrict", "attribute", "assembly"],
)
def test_a_false_promise_is_not_the_compilers_fault(kassay, helper, call):
    if "asm" in helper and platform.machine() != "x86_64":
        pytest.skip("its assembly is for x86-64")
    write_suite(kassay, f"{TRIPLE} float t; float* volatile p = &t; y[5] += {call};")
    source = next(kassay.folder.glob("*.cpp"))
    source.write_text(f"{helper}\n{source.read_text()}")
    [finding] = blame(kassay, "suite.yaml")
    assert finding["layer"] in ("kernel", "unknown")


def test_an_internal_error_names_its_pass(kassay):
    message = "during GIMPLE pass: vect\\nk.cpp:1:1: internal compiler error: in vect_step, at tree-vect-loop.cc:9"
    script = f"""
        #!/bin/bash
        if [[ $* == *-DBROKEN* && " $* " != *" -O1 "* ]]; then printf '{message}\\n' >&2; exit 4; fi
        exec g++ "$@"
    """
    write_suite(kassay, TRIPLE, kernel={"params": {"BROKEN": 1}})
    [finding] = blame(kassay, "suite.yaml", f"--compiler=host={kassay.write('cxx', script, executable=True)}")
    assert [finding[key] for key in ("layer", "pass", "function", "workaround")] == ["host", "vect", "vect_step", "-O1"]


def test_what_was_not_seen_again_or_had_no_time_is_unknown(kassay):
    write_suite(kassay, f"{TRIPLE} y[5] = 0;")
    kassay.run("suite.yaml", status=1)
    kassay.write("blame/blame.json", "mine")
    kassay("blame", "out", "--out", "blame", "--budget=0", status=3)
    assert (kassay.folder / "blame/blame.json.1").read_text() == "mine"
    write_suite(kassay, TRIPLE)
    assert "Run again here, the variant gave `pass`" in kassay("blame", "out", "--out", "blame", status=3).stdout
    [finding] = json.loads((kassay.folder / "blame/blame.json").read_text())["findings"]
    assert finding["layer"] == "unknown" and not finding["seen_again"]
    kassay("blame", "nowhere", status=2)


@pytest.mark.heavy
def test_an_assertion_in_triton_comes_with_its_whole_reproducer(kassay, root, python):
    suite = root / "configs/cases/triton_7817.yaml"
    [finding] = blame(kassay, suite, "--compile-only", f"--compiler=triton={python}")
    assert (finding["layer"], finding["pass"]) == ("triton", "ConvertTritonGPUToLLVM")
    assert (finding["compiler"], finding["function"]) == ("Triton 3.6.0", "AddPartialReduce")
    reproducer = (kassay.folder / "blame" / finding["attachments"][0]).read_text()
    assert "tt.scan" in reproducer and reproducer.endswith("#-}\n") and "mlir_reproducer" in reproducer


@pytest.mark.heavy
def test_a_fault_in_triton_met_through_helion_is_carried_down(kassay, python):
    kernel = """
        import helion.language as hl
        import torch

        def scaled_gram(column: torch.Tensor, x: torch.Tensor):
            out = torch.empty([32, 32], device=x.device)
            for _ in hl.grid(1):
                rows = x[:, :]
                out[:, :] = torch.cumsum(column[:, :], 0) * (rows @ rows.T)
            return out
    """
    kassay.write("kernel.py", kernel)
    suite = """
        kernel: {toolchain: helion, source: kernel.py, entry: scaled_gram, params: {num_warps: 4}}
        args:
          - {name: column, dtype: f32, shape: [32, 1]}
          - {name: x, dtype: f32, shape: [32, 16]}
          - {name: out, dtype: f32, shape: [32, 32], role: out, returned: 0}
        reference: {out: "cumsum(column, axis=0) * (x @ x.T)"}
    """
    kassay.write("suite.yaml", suite)
    [finding] = blame(kassay, "suite.yaml", "--compile-only", f"--compiler=helion={python}")
    assert (finding["layer"], finding["pass"]) == ("triton", "ConvertTritonGPUToLLVM")
    carried = {"tried": "The generated code by itself, as a triton kernel", "outcome": "the fault stays"}
    assert carried in finding["evidence"]


@pytest.mark.heavy
def test_leaving_out_passes_finds_the_faulty_one_of_tilelang(kassay, python):
    kernel = """
        import tilelang
        import tilelang.language as T
        from tilelang import tvm

        def tripler(factor):
            @T.prim_func
            def main(x: T.Tensor((128,), "float32"), y: T.Tensor((128,), "float32")):
                with T.Kernel(1):
                    for i in T.serial(128):
                        y[i] = x[i] * factor
            return main

        @tvm.transform.module_pass(opt_level=0, name="tl.SimplifyWrongly")
        def simplify_wrongly(module, context):
            def doubled(node):
                return node.a * tvm.tirx.const(2, "float32") if str(node.b.dtype) == "float32" else None

            [(name, function)] = module.functions.items()
            body = tvm.tirx.stmt_functor.ir_transform(function.body, None, doubled, ["tirx.Mul"])
            return tvm.IRModule({name: function.with_body(body)})

        if not hasattr(tilelang.transform, "usual"):
            tilelang.transform.usual = tilelang.transform.LowerTileOp
            tilelang.transform.LowerTileOp = lambda: lambda module: simplify_wrongly(tilelang.transform.usual()(module))
    """
    kassay.write("kernel.py", kernel)
    suite = """
        kernel: {toolchain: tilelang, source: kernel.py, entry: tripler, params: {factor: 3}, target: cpu}
        args: [{name: x, dtype: f32, shape: [128]}, {name: y, dtype: f32, shape: [128], role: out}]
        reference: {y: 3 * x}
    """
    kassay.write("suite.yaml", suite)
    [finding] = blame(kassay, "suite.yaml", f"--compiler=tilelang={python}")
    assert (finding["layer"], finding["pass"]) == ("tilelang", "SimplifyWrongly")


@pytest.mark.heavy
def test_a_wrong_lowering_is_inductors(kassay, python):
    kernel = """
        import torch
        from torch._inductor import config, lowering

        config.cpp.vec_isa_ok = False  # Trying each instruction set is slow.
        config.cpp_cache_precompile_headers = False
        lowering.lowerings[torch.ops.aten.neg.default] = lowering.lowerings[torch.ops.aten.abs.default]

        @torch.compile
        def negate(x, y):
            y.copy_(-x)
    """
    kassay.write("kernel.py", kernel)
    suite = """
        kernel: {toolchain: torch, call: "kernel.py:negate", target: cpu}
        args: [{name: x, dtype: f32, shape: [8]}, {name: y, dtype: f32, shape: [8], role: out}]
        reference: {y: -x}
    """
    kassay.write("suite.yaml", suite)
    [finding] = blame(kassay, "suite.yaml", "--inputs=exact", f"--compiler=torch={python}")
    assert finding["layer"] == "inductor"


@pytest.mark.gpu
def test_a_fault_that_ptxas_makes_is_not_nvvms_or_the_kernels(kassay, root):
    suite = root / "configs/cases/ptxas_largest_size.yaml"
    if all(variant["verdict"] == "pass" for variant in kassay.run(suite)):
        pytest.skip("this CUDA release or GPU does not have the bug")
    [finding] = blame(kassay, suite)
    assert (finding["layer"], finding["workaround"]) == ("ptxas", "-Xptxas=-O0")
