"""What any working Triton compiles."""

import triton
import triton.language as tl


@triton.jit  # type: ignore[untyped-decorator,unused-ignore]
def copy(x: tl.tensor, y: tl.tensor) -> None:
    tl.store(y, tl.load(x))
