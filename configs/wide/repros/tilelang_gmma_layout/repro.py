# tilelang_wide: AssertionError: Not a canonical GMMA_MN layout: stride<N>=N != W=N
# With the argument `control` it takes threads = 64 instead.
import tilelang.language as T


def gemm(
    m: int,
    n: int,
    k: int,
    tile_m: int,
    tile_n: int,
    tile_k: int,
    threads: int,
    stages: int,
    dtype: str,
    out_dtype: str,
    policy: str = "Square",
) -> object:
    @T.prim_func
    def main(a: T.Tensor((m, k), dtype), b: T.Tensor((k, n), dtype), c: T.Tensor((m, n), out_dtype)) -> None:
        with T.Kernel(T.ceildiv(m, tile_m), T.ceildiv(n, tile_n), threads=threads) as (row, column):
            left = T.alloc_shared((tile_m, tile_k), dtype)
            right = T.alloc_shared((tile_k, tile_n), dtype)
            total = T.alloc_fragment((tile_m, tile_n), "float32")
            T.clear(total)
            for step in T.Pipelined(T.ceildiv(k, tile_k), num_stages=stages):
                T.copy(a[row * tile_m, step * tile_k], left)
                T.copy(b[step * tile_k, column * tile_n], right)
                T.gemm(left, right, total, policy=getattr(T.GemmWarpPolicy, policy))
            T.copy(total, c[row * tile_m, column * tile_n])

    return main


# The rest only calls the kernel and checks what it did.
import sys

import tilelang

CONTROL = sys.argv[1:] == ["control"]
tilelang.disable_cache()
tilelang.tvm.target.Target({"kind": "cuda", "arch": "sm_90a"}).__enter__()  # So that no GPU is needed.
if CONTROL:
    compiled = tilelang.compile(
        gemm(
            m=264,
            n=200,
            k=208,
            tile_m=64,
            tile_n=24,
            tile_k=64,
            threads=64,
            stages=2,
            dtype="float16",
            out_dtype="float16",
            policy="Square",
        ),
        pass_configs={"tl.disable_warp_specialized": True},
    )
else:
    compiled = tilelang.compile(
        gemm(
            m=264,
            n=200,
            k=208,
            tile_m=64,
            tile_n=24,
            tile_k=64,
            threads=128,
            stages=2,
            dtype="float16",
            out_dtype="float16",
            policy="Square",
        ),
        pass_configs={"tl.disable_warp_specialized": True},
    )
print("PASS: it compiles")
