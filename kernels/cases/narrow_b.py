import tilelang
import tilelang.language as T


@tilelang.jit(pass_configs={"tl.disable_tma_lower": True})
def narrow_b(threads: int, dtype: str) -> object:
    @T.prim_func
    def main(a: T.Tensor((64, 64), dtype), b: T.Tensor((64, 16), dtype), c: T.Tensor((64, 16), "float32")) -> None:
        with T.Kernel(1, threads=threads):
            left = T.alloc_shared((64, 64), dtype)
            right = T.alloc_shared((64, 16), dtype)
            total = T.alloc_fragment((64, 16), "float32")
            T.copy(a, left)
            T.copy(b, right)
            T.clear(total)
            T.gemm(left, right, total, transpose_A=True, policy=T.GemmWarpPolicy.FullRow)
            T.copy(total, c)

    return main
