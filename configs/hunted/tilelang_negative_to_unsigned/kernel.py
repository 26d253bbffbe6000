import tilelang.language as T


def kernel():
    @T.prim_func
    def main(x: T.Tensor((128,), "uint32"), out: T.Tensor((128,), "uint32")):
        with T.Kernel(1, threads=128):
            for k in T.serial(1):
                for i in T.Parallel(128):
                    out[i] = x[i] + T.cast(k - 2, "uint32")

    return main
