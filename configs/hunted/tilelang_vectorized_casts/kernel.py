import tilelang.language as T


def kernel():
    @T.prim_func
    def main(x: T.Tensor((8, 16), "float16"), out: T.Tensor((8, 16), "float16")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(8):
                for j in T.vectorized(16):
                    out[i, j] = T.cast(T.truncmod(T.cast(x[i, j], "int32"), 129), "float16")

    return main
