"""y = A x, a program to a row."""

import triton
import triton.language as tl


@triton.jit
def matvec(a: tl.tensor, x: tl.tensor, y: tl.tensor, m: int, n: int, TILE: tl.constexpr) -> None:
    row = tl.program_id(0)
    sums = tl.zeros([TILE], tl.float32)
    for start in range(0, n, TILE):
        columns = start + tl.arange(0, TILE)
        left = tl.load(a + row * n + columns, mask=columns < n, other=0).to(tl.float32)
        sums += left * tl.load(x + columns, mask=columns < n, other=0).to(tl.float32)
    tl.store(y + row, tl.sum(sums))
