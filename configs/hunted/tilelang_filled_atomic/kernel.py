import tilelang.language as T


def kernel():
    @T.prim_func
    def main(out: T.Tensor((128,), "int32")):
        with T.Kernel(1, threads=128):
            terms = T.alloc_fragment((128,), "int32")
            T.fill(terms, 3)
            T.atomic_add(out, terms)

    return main
