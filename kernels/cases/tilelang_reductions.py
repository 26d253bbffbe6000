import tilelang.language as T


def sum_vector(count: int) -> object:
    @T.prim_func
    def main(x: T.Tensor((count,), "float32"), total: T.Tensor((1,), "float32")) -> None:
        with T.Kernel(1, threads=count):
            values = T.alloc_fragment((count,), "float32")
            result = T.alloc_fragment((1,), "float32")
            T.copy(x, values)
            T.reduce_sum(values, result, dim=0)
            T.copy(result, total)

    return main


def sum_columns(columns: int) -> object:
    @T.prim_func
    def main(x: T.Tensor((32, columns), "float32"), totals: T.Tensor((columns,), "float32")) -> None:
        with T.Kernel(1, threads=32 * columns):
            values = T.alloc_fragment((32, columns), "float32")
            result = T.alloc_fragment((columns,), "float32")
            T.copy(x, values)
            T.reduce_sum(values, result, dim=0)
            T.copy(result, totals)

    return main


def scan_rows(first: int) -> object:
    """Scans 64 rows of a tile in place, from row `first`, and leaves the others alone."""

    @T.prim_func
    def main(x: T.Tensor((128, 8), "float32"), y: T.Tensor((128, 8), "float32")) -> None:
        with T.Kernel(1, threads=128):
            tile = T.alloc_shared((128, 8), "float32")
            T.copy(x, tile)
            T.cumsum(tile[first : first + 64, 0:8], dim=1)
            T.copy(tile, y)

    return main
