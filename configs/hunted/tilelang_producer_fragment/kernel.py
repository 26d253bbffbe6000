import tilelang.language as T


def kernel():
    @T.prim_func
    def main(
        x7: T.Tensor((32, 112), "float32"), x9: T.Tensor((112, 32), "float32"), out: T.Tensor((32, 32), "float32")
    ):
        with T.Kernel(1, threads=128):
            v1 = T.alloc_shared((32, 32), "float32")
            v7 = T.alloc_shared((32, 16), "float32")
            v9 = T.alloc_fragment((16, 32), "float32")
            v10 = T.alloc_shared((32, 32), "float32")
            v10_whole = T.alloc_shared((32, 32), "float32")
            v10_1 = T.alloc_shared((16, 32), "float32")
            v10_2 = T.alloc_fragment((32, 32), "float32")
            for i, j in T.Parallel(32, 32):
                v1[i, j] = T.float32(0.0)
            for _v4 in T.Pipelined(T.int32(-2), T.int32(-1), num_stages=2):
                T.copy(x7[0:32, 96 : 96 + 16], v7)
                T.copy(x9[96 : 96 + 16, 0:32], v9)
                T.copy(v7, v10_whole[0:32, 16 : 16 + 16])
                T.copy(v9, v10_1)
                T.copy(v1, v10_2)
                T.gemm(v10_whole[0:32, 16 : 16 + 16], v10_1, v10_2)
                T.copy(v10_2, v10)
                for i, j in T.Parallel(32, 32):
                    v1[i, j] = v10[i, j]
            for i, j in T.Parallel(32, 32):
                out[i, j] = v1[i, j]

    return main
