import tilelang.language as T


def kernel():
    @T.prim_func
    def main(x: T.Tensor((64, 16), "float32"), n: T.int32, out: T.Tensor((16, 16), "float32")):
        with T.Kernel(1, threads=128):
            rows = T.alloc_shared((16, 16), "float32")
            total = T.alloc_fragment((16, 16), "float32")
            count = T.alloc_var("int32")
            T.fill(total, 0)
            for k in T.Pipelined(4, num_stages=2):
                T.copy(x[k * 16 : k * 16 + 16, 0:16], rows)
                count = 0
                while count < n:
                    for i, j in T.Parallel(16, 16):
                        total[i, j] += rows[i, j]
                    count = count + 1
            T.copy(total, out)

    return main
