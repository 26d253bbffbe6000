"""Fences, sparse tensors, poisoned shared memory and late inputs, on a real GPU."""

import os
import sys

import pytest
from repro_folder import make_repros

pytestmark = pytest.mark.gpu

SEED = ["--seed", os.environ.get("KASSAY_TEST_SEED", "0")]
VECTOR = """
    kernel: {{{kernel}}}
    axes: {axes}
    args:
      - {{name: x, dtype: f32, shape: [n]}}
      - {{name: y, dtype: f32, shape: [n], role: out{returned}}}
      - {{name: n, dtype: i32}}
    reference: {{y: {reference}}}
"""
MATRIX = """
    kernel: {{{kernel}}}
    axes: {{bits: [64, 32], pitch: [67108864, 150000016]}}
    args:
      - {{name: x, dtype: i8, shape: [40, 16], strides: [pitch, 1]}}
      - {{name: y, dtype: i32, shape: [40, 16], strides: [pitch, 1], role: out}}
      - {{name: pitch, dtype: i32}}
    reference: {{y: 3 * x}}
"""
CUDA = """
    extern "C" __global__ void strays(const volatile float* x, float* y, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n + BY && i < n + 64) x[min(i, i + BY)];
      if (i < n) y[i] = 3 * x[i];
    }
    extern "C" __global__ void needs_alignment(const float* x, float* y, int n) {
      if (reinterpret_cast<unsigned long long>(x) % 128 != 0) __trap();
      if (threadIdx.x < n) y[threadIdx.x] = 3 * x[threadIdx.x];
    }
    extern "C" __global__ void adds_leftovers(const float* x, float* y, int n) {
      __shared__ volatile float sums[128];
      if (BY) sums[threadIdx.x] = 0;
      if (threadIdx.x < n) y[threadIdx.x] = 3 * x[threadIdx.x] + sums[threadIdx.x];
    }
    extern "C" __global__ void far_rows(const signed char* x, int* y, int pitch) {
      const long long wide = static_cast<long long>(blockIdx.x) * pitch;
      const long long row = BY == 64 ? wide : static_cast<int>(wide);
      y[wide + threadIdx.x] = 3 * x[row + threadIdx.x];
    }
"""
LAUNCHER = """
    __global__ void triple(const float* x, float* y, int n) {
      if (threadIdx.x < n) y[threadIdx.x] = 3 * x[threadIdx.x];
    }
    extern "C" int launch(const float* x, float* y, int n, cudaStream_t given) {
      static cudaStream_t own;
      static cudaEvent_t event;
      if (!own) cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking), cudaEventCreate(&event);
      if (WAY == 1) cudaStreamSynchronize(given);
      if (WAY == 2) cudaEventRecord(event, given), cudaStreamWaitEvent(own, event);
      const cudaStream_t streams[] = {given, given, own, nullptr, own};
      triple<<<1, 128, 0, streams[WAY]>>>(x, y, n);
      if (WAY == 2) cudaEventRecord(event, own), cudaStreamWaitEvent(given, event);
      return cudaGetLastError();
    }
"""
TRITON = """
    import torch
    import triton
    import triton.language as tl
    from triton.experimental import gluon
    from triton.experimental.gluon import language as gl

    @triton.jit
    def triple(x, y, n, MASKED: tl.constexpr):
        i = tl.arange(0, 128)
        values = tl.load(x + i, mask=i < n) if MASKED else tl.load(x + i, volatile=True)
        tl.store(y + i, 3 * values, mask=i < n)

    @triton.jit
    def far_rows(x, y, pitch, BITS: tl.constexpr):
        wide = tl.program_id(0).to(tl.int64) * pitch
        row = wide if BITS == 64 else tl.program_id(0) * pitch
        i = tl.arange(0, 16)
        tl.store(y + wide + i, 3 * tl.load(x + row + i).to(tl.int32))

    @gluon.jit
    def leftovers(x, y, n, CLEARS: gl.constexpr):
        layout: gl.constexpr = gl.BlockedLayout([1], [32], [4], [0])
        i = gl.arange(0, 128, layout=layout)
        sums = gl.allocate_shared_memory(gl.float32, [128], gl.SwizzledSharedLayout(1, 1, 1, [0]))
        values = gl.load(x + i, mask=i < n)
        if (CLEARS == 1) | (n < 0):
            sums.store(gl.zeros([128], gl.float32, layout))
        gl.store(y + i, 3 * values + sums.load(layout), mask=i < n)

    def with_leftovers(x, n, clears):
        y = torch.empty_like(x)
        leftovers[(1,)](x, y, n, clears)
        return y

    def on_streams(x, n, way):
        if way == "current":
            return 3 * x
        if way == "waits":
            return 3 * x + 0 * x.isnan().sum().item()
        stream = torch.cuda.default_stream() if way == "default" else torch.cuda.Stream()
        if way == "joined":
            stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            y = 3 * x
        torch.cuda.current_stream().wait_stream(stream)
        return y

    @triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2)], key=[])
    @triton.jit
    def add_to(x, y, n):
        i = tl.arange(0, 128)
        tl.atomic_add(y + i, 3 * tl.load(x + i, mask=i < n), mask=i < n)

    def tunes_in_place(x, y, n):
        add_to[(1,)](x, y.zero_(), n)
"""
LAUNCHES = "toolchain: cuda, source: launcher.cu, launcher: launch, params: {WAY: way}"
UNMASKED = "toolchain: triton, source: k.py, entry: triple, params: {MASKED: masked}, grid: [1]"
LEFTOVERS = "toolchain: gluon, source: k.py, entry: leftovers, call: 'k.py:with_leftovers', params: {clears: clears}"
ON_STREAMS = "toolchain: torch, call: 'k.py:on_streams', params: {way: way}"
WAYS = pytest.mark.parametrize("way", [[], ["--replay"]], ids=["runtime", "replay"])


def run_vector(kassay, kernel, axes, *words, returned=False, status=1):
    suite = VECTOR.format(kernel=kernel, axes=axes, returned=", returned: 0" * returned, reference="3 * x")
    return run(kassay, suite, *words, status=status)


def run(kassay, suite, *words, status=1):
    kassay.write("k.cu", CUDA)
    kassay.write("launcher.cu", LAUNCHER)
    kassay.write("k.py", TRITON)
    kassay.write("suite.yaml", suite)
    pythons = [f"--compiler={name}={sys.executable}" for name in ("triton", "gluon", "torch")]
    return kassay.run("suite.yaml", *pythons, *SEED, *words, status=status)


def outcomes(variants):
    return [(variant["verdict"], variant.get("signature", "")) for variant in variants]


def cuda(entry, by="by", grid=1, block=128):
    return f"toolchain: cuda, source: k.cu, entry: {entry}, params: {{BY: {by}}}, grid: [{grid}], block: [{block}]"


def test_an_unused_read_is_named_and_harms_no_neighbour(kassay):
    variants = run_vector(kassay, cuda("strays"), "{n: [5, 100], by: [8, 0, -1]}")
    each_size = [("crash", "x: read past its end"), ("pass", ""), ("crash", "x: read before its start")]
    assert outcomes(variants) == each_size * 2
    assert "notes" not in variants[1]


def test_a_kernel_may_count_on_its_alignment(kassay):
    (variant,) = run_vector(kassay, cuda("needs_alignment", by=0), "{n: [100]}", status=0)
    assert "aligned to more than 16 bytes" in variant["notes"][0]


@pytest.mark.parametrize("jobs", [1, 4])
def test_unwritten_shared_memory_is_wrong(kassay, jobs):
    variants = run_vector(kassay, cuda("adds_leftovers"), "{n: [100, 128], by: [1, 0]}", "--jobs", jobs)
    assert outcomes(variants) == [("pass", ""), ("wrong", "y: wrong values")] * 2
    assert "shared memory starts as zeros" in variants[1]["detail"]


def test_a_launcher_must_keep_to_its_stream(kassay):
    variants = run_vector(kassay, LAUNCHES, "{n: [100], way: [0, 1, 2, 3, 4]}")
    assert outcomes(variants) == [("pass", "")] * 3 + [("wrong", "y: wrong stream")] * 2


def test_a_cuda_offset_that_wraps_is_found(kassay):
    variants = run(kassay, MATRIX.format(kernel=cuda("far_rows", by="bits", grid=40, block=16)))
    assert [variant["verdict"] for variant in variants] == ["pass", "pass", "crash", "crash"]


@WAYS
def test_a_triton_offset_that_wraps_is_found(kassay, way):
    kernel = "toolchain: triton, source: k.py, entry: far_rows, params: {BITS: bits}, grid: [40]"
    variants = run(kassay, MATRIX.format(kernel=kernel), *way)
    assert [variant["verdict"] for variant in variants] == ["pass", "pass", "crash", "crash"]


@WAYS
def test_an_unmasked_triton_load_is_named(kassay, way):
    variants = run_vector(kassay, UNMASKED, "{n: [100], masked: [1, 0]}", *way)
    assert outcomes(variants) == [("pass", ""), ("crash", "x: read past its end")]
    assert "notes" not in variants[0]


def test_a_wrapper_meets_poisoned_shared_memory(kassay):
    variants = run_vector(kassay, LEFTOVERS, "{n: [100], clears: [1, 0]}", returned=True)
    assert outcomes(variants) == [("pass", ""), ("wrong", "y: wrong values")]
    assert "shared memory starts as zeros" in variants[1]["detail"]


def test_a_wrapper_must_keep_to_the_current_stream(kassay):
    variants = run_vector(
        kassay, ON_STREAMS, "{n: [100], way: [current, waits, joined, default]}", "--jobs=1", returned=True
    )
    assert outcomes(variants) == [("pass", "")] * 3 + [("wrong", "y: wrong stream")]


def test_a_fault_of_the_first_launch_says_so_in_every_variant(kassay):
    kernel = "toolchain: triton, source: k.py, entry: add_to, call: 'k.py:tunes_in_place'"
    variants = run_vector(kassay, kernel, "{n: [100, 101]}", "--jobs=1")
    assert outcomes(variants) == [("flaky", "y: wrong values")] * 2
    assert all("only the first launch" in variant["detail"] for variant in variants)


@pytest.mark.parametrize(
    ("kernel", "axes", "returned", "helper"),
    [
        (cuda("strays"), "{n: [100], by: [8]}", False, "same_pages_on_gpu"),
        (cuda("adds_leftovers"), "{n: [100], by: [0]}", False, "poison_shared_memory"),
        (LAUNCHES, "{n: [100], way: [3]}", False, "busy_stream"),
        (UNMASKED, "{n: [100], masked: [0]}", False, "paged_bytes"),
        (LEFTOVERS, "{n: [100], clears: [0]}", True, "poison_shared_memory"),
        (ON_STREAMS, "{n: [100], way: [default]}", True, "late_inputs"),
    ],
    ids=["cuda-fence", "cuda-shared", "cuda-late", "python-fence", "python-shared", "python-late"],
)
def test_a_repro_arranges_memory_as_the_sweep_did(kassay, kernel, axes, returned, helper):
    run_vector(kassay, kernel, axes, returned=returned)
    [repro] = make_repros(kassay, "--budget", 0)  # which runs it, and fails unless it shows the fault
    assert helper in repro.program


def test_a_repro_maps_a_sparse_tensor_on_the_gpu(kassay):
    run(kassay, MATRIX.format(kernel=cuda("far_rows", by="bits", grid=40, block=16)), "--set", "pitch=67108864")
    [repro] = make_repros(kassay, "--budget", 0)
    assert "PASS" in repro.run(1)
