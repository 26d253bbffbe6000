import tilelang.language as T


def kernel():
    @T.prim_func
    def main(out: T.Tensor((2, 2), "int32")):
        with T.Kernel(1, threads=128):
            for i, j in T.Parallel(2, 2):
                out[i, j] = (j) // T.int32(-2)

    return main
