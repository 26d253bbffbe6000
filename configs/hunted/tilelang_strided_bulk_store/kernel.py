import tilelang.language as T


def kernel():
    @T.prim_func
    def main(x: T.Tensor((4, 32), "int32"), out: T.Tensor((4, 16), "int32")):
        with T.Kernel(1, threads=128):
            rows = T.alloc_shared((4, 32), "int32")
            for i, j in T.Parallel(4, 32):
                rows[i, j] = x[i, j]
            T.copy(rows[0:4, 0:16], out)

    return main
