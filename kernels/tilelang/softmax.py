"""Row softmax, which returns its result. The number of rows is known only at the launch."""

import tilelang
import tilelang.language as T


@tilelang.jit(out_idx=[1])
def softmax(columns: int, tile_rows: int, threads: int, dtype: str) -> object:
    rows = T.dynamic("rows")
    width = 1 << (columns - 1).bit_length()

    @T.prim_func
    def main(x: T.Tensor((rows, columns), dtype), y: T.Tensor((rows, columns), dtype)) -> None:
        with T.Kernel(T.ceildiv(rows, tile_rows), threads=threads) as block:
            values = T.alloc_fragment((tile_rows, width), "float32")
            peak = T.alloc_fragment((tile_rows,), "float32")
            total = T.alloc_fragment((tile_rows,), "float32")
            for i, j in T.Parallel(tile_rows, width):
                values[i, j] = T.if_then_else(
                    j < columns, T.cast(x[block * tile_rows + i, j], "float32"), -T.infinity("float32")
                )
            T.reduce_max(values, peak, dim=1)
            for i, j in T.Parallel(tile_rows, width):
                values[i, j] = T.exp(values[i, j] - peak[i])
            T.reduce_sum(values, total, dim=1)
            for i, j in T.Parallel(tile_rows, width):
                if j < columns:
                    y[block * tile_rows + i, j] = values[i, j] / total[i]

    return main
