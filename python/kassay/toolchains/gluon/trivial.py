"""What any working Gluon compiles."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit  # type: ignore[untyped-decorator,unused-ignore]
def copy(x: gl.tensor, y: gl.tensor) -> None:
    gl.store(y, gl.load(x))
