import triton
import triton.language as tl


@triton.jit
def spread_pairs(pairs: tl.tensor, out: tl.tensor) -> None:
    rows, columns = tl.arange(0, 8)[:, None], tl.arange(0, 8)[None, :]
    table = tl.load(pairs + rows * 2 + tl.arange(0, 2)[None, :])
    tl.store(out + rows * 8 + columns, tl.gather(table, (rows + columns) % 2, 1))
