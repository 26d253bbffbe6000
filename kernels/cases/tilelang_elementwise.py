import tilelang.language as T

THREADS = 128


def to_bfloat16(source: str) -> object:
    @T.prim_func
    def main(x: T.Tensor((THREADS,), source), y: T.Tensor((THREADS,), "bfloat16")) -> None:
        with T.Kernel(1, threads=THREADS):
            for i in T.Parallel(THREADS):
                y[i] = T.cast(x[i], "bfloat16")

    return main


def clamp(by_comparing: bool) -> object:
    @T.prim_func
    def main(x: T.Tensor((THREADS,), "float32"), y: T.Tensor((THREADS,), "float32")) -> None:
        with T.Kernel(1, threads=THREADS):
            for i in T.Parallel(THREADS):
                if by_comparing:
                    y[i] = T.if_then_else(x[i] < -1.0, -1.0, T.if_then_else(x[i] > 1.0, 1.0, x[i]))
                else:
                    y[i] = T.clamp(x[i], -1.0, 1.0)

    return main


def negate(bitwise: bool) -> object:
    """The result is widened, so that a truth value other than 0 or 1 cannot hide."""

    @T.prim_func
    def main(x: T.Tensor((THREADS,), "bool"), y: T.Tensor((THREADS,), "int32")) -> None:
        with T.Kernel(1, threads=THREADS):
            for i in T.Parallel(THREADS):
                y[i] = T.if_then_else(T.bitwise_not(x[i]) if bitwise else T.Not(x[i]), 1, 0)

    return main


def copy_packed(dtype: str, threads: int) -> object:
    """With 512 threads each has one element, so two of them write each byte."""

    @T.prim_func
    def main(x: T.Tensor((512,), dtype), y: T.Tensor((512,), dtype)) -> None:
        with T.Kernel(1, threads=threads):
            staged = T.alloc_shared((512,), dtype)
            T.copy(x, staged)
            T.copy(staged, y)

    return main
