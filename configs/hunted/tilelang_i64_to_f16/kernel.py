import tilelang.language as T


def kernel():
    @T.prim_func
    def main(x0: T.Tensor((64,), "int64"), out: T.Tensor((64,), "float16")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(64):
                out[i] = T.cast(x0[i], "float16")

    return main
