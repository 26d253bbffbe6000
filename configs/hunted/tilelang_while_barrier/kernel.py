import tilelang.language as T


def kernel():
    @T.prim_func
    def main(x5: T.Tensor((32, 16), "float32"), x6: T.Tensor((16, 48), "float32"), out: T.Tensor((32, 48), "float32")):
        with T.Kernel(1, threads=96):
            v1 = T.alloc_shared((32, 48), "float32")
            v4 = T.alloc_var("int32")
            v7 = T.alloc_shared((32, 48), "float32")
            v7_0 = T.alloc_shared((32, 16), "float32")
            v7_1 = T.alloc_fragment((16, 48), "float32")
            v7_2 = T.alloc_fragment((32, 48), "float32")
            for i, j in T.Parallel(32, 48):
                v1[i, j] = T.float32(0.0)
            v4 = T.cast(T.int32(-2), "int32")
            while v4 < 8:
                for i, j in T.Parallel(32, 16):
                    v7_0[i, j] = x5[i, j]
                for i, j in T.Parallel(16, 48):
                    v7_1[i, j] = x6[i, j]
                T.copy(v1, v7_2)
                T.gemm(v7_0, v7_1, v7_2)
                T.copy(v7_2, v7)
                for i, j in T.Parallel(32, 48):
                    v1[i, j] = v7[i, j]
                v4 = v4 + T.int32(1)
            for i, j in T.Parallel(32, 48):
                out[i, j] = v1[i, j]

    return main
