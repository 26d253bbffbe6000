import tilelang.language as T


def kernel():
    @T.prim_func
    def main(
        x0: T.Tensor((24, 24), "int32"),
        x1: T.Tensor((24, 24), "float32"),
        s5: T.int32,
        s6: T.int32,
        x8: T.Tensor((24,), "float32"),
        x15: T.Tensor((24, 24), "bool"),
        out: T.Tensor((24, 24), "uint8"),
        out_2: T.Tensor((24, 24), "uint8"),
    ):
        with T.Kernel(1, threads=256):
            v2 = T.alloc_shared((24, 24), "float32")
            v3 = T.alloc_shared((24, 24), "uint8")
            v4 = T.alloc_shared((24, 24), "uint8")
            v9 = T.alloc_shared((24, 24), "float32")
            v9_0 = T.alloc_shared((24,), "float32")
            v10 = T.alloc_shared((24, 24), "uint8")
            v11 = T.alloc_shared((24, 24), "uint8")
            v14 = T.alloc_shared((24, 24), "uint8")
            v14_0 = T.alloc_shared((24, 24), "int32")
            v17 = T.alloc_shared((24, 24), "uint8")
            for i in T.Parallel(24):
                for j in T.serial(24):
                    v2[i, j] = T.abs(x1[i, j])
            for i, j in T.Parallel(24, 24):
                v3[i, j] = T.cast(v2[i, j], "uint8")
            for i, j in T.Parallel(24, 24):
                v4[i, j] = v3[i, j]
            for _v7 in T.serial(s5, s6, 2):
                for i in T.Parallel(24):
                    v9_0[i] = x8[i]
                for i, j in T.Parallel(24, 24):
                    v9[i, j] = v9_0[j]
                for i, j in T.Parallel(24, 24):
                    v10[i, j] = T.cast(v9[i, j], "uint8")
                for i, j in T.Parallel(24, 24):
                    v11[i, j] = v4[i, j] + v10[i, j]
                for i, j in T.Parallel(24, 24):
                    v4[i, j] = v11[i, j]
            for i, j in T.Parallel(24, 24):
                v14_0[i, j] = x0[i, j]
            T.copy(v14_0, v14)
            for i, j in T.Parallel(24, 24, coalesced_width=T.int32(1)):
                v17[i, j] = T.if_then_else((x15[i, j]), v14[i, j], T.uint8(17))
            for i, j in T.Parallel(24, 24):
                out[i, j] = v17[i, j]
            T.copy(v4, out_2)

    return main
