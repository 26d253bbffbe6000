"""Row sums. With DROPS_TAIL, the last, partial tile of each row is left out."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def row_sum(x: gl.tensor, y: gl.tensor, n: gl.tensor, TILE: gl.constexpr, DROPS_TAIL: gl.constexpr) -> None:
    layout: gl.constexpr = gl.BlockedLayout([1], [32], [gl.num_warps()], [0])
    row = gl.program_id(0)
    sums = gl.zeros([TILE], gl.float32, layout)
    tiles = n // TILE if DROPS_TAIL else gl.cdiv(n, TILE)
    for tile in range(tiles):
        column = tile * TILE + gl.arange(0, TILE, layout=layout)
        sums += gl.load(x + row * n + column, column < n, other=0.0)
    gl.store(y + row, gl.sum(sums, axis=0))
