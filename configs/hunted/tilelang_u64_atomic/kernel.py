import tilelang.language as T


def kernel():
    @T.prim_func
    def main(x: T.Tensor((128,), "uint64"), out: T.Tensor((128,), "uint64")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(128):
                T.atomic_add(out[i], x[i])

    return main
