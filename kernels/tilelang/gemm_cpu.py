"""C = A B for TileLang's CPU target, which returns its result."""

import inspect

import tilelang
import tilelang.language as T

# Older releases must be told that a kernel has no threads.
ON_CPU = {"is_cpu": True} if "is_cpu" in inspect.signature(T.Kernel).parameters else {}


@tilelang.jit(out_idx=[2])
def gemm(m: int, n: int, k: int, tile: int, dtype: str) -> object:
    @T.prim_func
    def main(a: T.Tensor((m, k), dtype), b: T.Tensor((k, n), dtype), c: T.Tensor((m, n), dtype)) -> None:
        with T.Kernel(T.ceildiv(m, tile), T.ceildiv(n, tile), **ON_CPU) as (row, column):
            total = T.alloc_local((tile, tile), dtype)
            for i, j in T.grid(tile, tile):
                total[i, j] = 0
            for depth, i, j in T.grid(k, tile, tile):
                total[i, j] += a[row * tile + i, depth] * b[depth, column * tile + j]
            for i, j in T.grid(tile, tile):
                c[row * tile + i, column * tile + j] = total[i, j]

    return main
