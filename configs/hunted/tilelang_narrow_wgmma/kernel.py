import tilelang.language as T


def kernel():
    @T.prim_func
    def main(a: T.Tensor((64, 32), "float16"), b: T.Tensor((32, 16), "float16"), out: T.Tensor((64, 16), "float32")):
        with T.Kernel(1, threads=256):
            left = T.alloc_shared((64, 32), "float16")
            right = T.alloc_shared((32, 16), "float16")
            total = T.alloc_fragment((64, 16), "float32")
            T.copy(a, left)
            T.copy(b, right)
            T.gemm(left, right, total, clear_accum=True)
            T.copy(total, out)

    return main
