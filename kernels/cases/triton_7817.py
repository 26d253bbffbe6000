import triton
import triton.language as tl


@triton.jit
def scaled_gram(column: tl.tensor, x: tl.tensor, out: tl.tensor, ROWS: tl.constexpr) -> None:
    rows = tl.arange(0, ROWS)
    running = tl.cumsum(tl.load(column + rows[:, None]), axis=0)
    values = tl.load(x + rows[:, None] * 16 + tl.arange(0, 16)[None, :])
    tl.store(out + rows[:, None] * ROWS + rows[None, :], running * tl.dot(values, tl.trans(values)))
