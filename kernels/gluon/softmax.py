"""Row softmax, one row to a program, with the row dealt out to the threads by hand."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def softmax(x: gl.tensor, y: gl.tensor, columns: gl.tensor, WIDTH: gl.constexpr, RUN: gl.constexpr) -> None:
    layout: gl.constexpr = gl.BlockedLayout([RUN], [32], [gl.num_warps()], [0])
    column = gl.arange(0, WIDTH, layout=layout)
    at = gl.program_id(0) * columns + column
    row = gl.load(x + at, column < columns, other=float("-inf")).to(gl.float32)
    weights = gl.exp(row - gl.max(row, axis=0))
    gl.store(y + at, weights / gl.sum(weights, axis=0), column < columns)
