import tilelang.language as T


def kernel():
    @T.prim_func
    def main(x2: T.Tensor((5, 2), "float16"), out: T.Tensor((48, 6), "float16")):
        with T.Kernel(1, threads=128):
            for i, j in T.Parallel(16, 2):
                T.atomic_max(
                    out[i, (2 + j)],
                    (T.if_then_else(((1 + i) < 5) and ((1 + j) < 2), x2[(1 + i), (1 + j)], T.float16(0.0))),
                )

    return main
