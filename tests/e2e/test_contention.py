"""Missing barriers that give no wrong value while the warps keep in step."""

import sys

import pytest
from repro_folder import make_repros

pytestmark = pytest.mark.gpu

CUDA = """
    extern "C" __global__ void mirrored_sum(const float* x, float* y) {
      __shared__ float row[128];
      float sum = 0;
    #pragma unroll 1
      for (int step = 0; step < 64; ++step) {
        row[threadIdx.x] = x[step * 128 + threadIdx.x];
        __syncthreads();
        sum += row[127 - threadIdx.x];
        if (BARRIER) __syncthreads();
      }
      y[threadIdx.x] = sum;
    }
"""
TRITON = """
    import triton
    import triton.language as tl

    @triton.jit
    def mirrored_sum(x, y, row, BARRIER: tl.constexpr):
        i = tl.arange(0, 128)
        total = tl.zeros([128], tl.float32)
        for step in range(64):
            tl.store(row + i, tl.load(x + step * 128 + i, volatile=True))
            tl.debug_barrier()
            total += tl.load(row + 127 - i, volatile=True)
            if BARRIER:
                tl.debug_barrier()
        tl.store(y + i, total)
"""
SUITE = """
    kernel: {{{kernel}, entry: mirrored_sum, params: {{BARRIER: barrier}}, grid: [1]}}
    axes: {{barrier: [1, 0]}}
    reference: {{y: "sum(x, axis=0)[::-1]"}}
    args:
      - {{name: x, dtype: f32, shape: [64, 128]}}
      - {{name: y, dtype: f32, shape: [128], role: out}}
      {scratch}
"""


def assert_only_the_race_fails(variants):
    assert [variant["verdict"] for variant in variants] == ["pass", "flaky"]
    assert variants[1]["needs_contention"]
    assert "notes" not in variants[0]


def test_a_cuda_race_is_found_and_reproduced(kassay):
    kassay.write("k.cu", CUDA)
    kassay.write("suite.yaml", SUITE.format(kernel="toolchain: cuda, source: k.cu, block: [128]", scratch=""))
    assert_only_the_race_fails(kassay.run("suite.yaml", status=1))
    [repro] = make_repros(kassay, "--budget", 0)
    output = repro.run(1)
    assert output.index("PASS") < output.index("FAIL")


@pytest.mark.parametrize("way", [[], ["--replay"]], ids=["runtime", "replay"])
def test_a_triton_race_is_found(kassay, way):
    pytest.importorskip("triton")
    kassay.write("k.py", TRITON)
    scratch = "- {name: row, dtype: f32, shape: [128], role: scratch}"
    kassay.write("suite.yaml", SUITE.format(kernel="toolchain: triton, source: k.py", scratch=scratch))
    assert_only_the_race_fails(kassay.run("suite.yaml", f"--compiler=triton={sys.executable}", *way, status=1))
