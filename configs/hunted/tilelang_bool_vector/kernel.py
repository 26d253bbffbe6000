import tilelang.language as T


def kernel():
    @T.prim_func
    def main(x0: T.Tensor((64, 64), "bool"), out: T.Tensor((64, 64), "bool")):
        with T.Kernel(1, threads=128):
            v0 = T.alloc_shared((64, 64), "bool")
            for i, j in T.Parallel(64, 64):
                v0[i, j] = x0[i, j]
            for i, j in T.Parallel(64, 64):
                out[i, j] = v0[i, j]

    return main
