"""Row softmax, one row to a program."""

import triton
import triton.language as tl


@triton.heuristics({"WIDTH": lambda args: triton.next_power_of_2(args["columns"])})
@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, columns: tl.tensor, WIDTH: tl.constexpr) -> None:
    column = tl.arange(0, WIDTH)
    at = tl.program_id(0) * columns + column
    row = tl.load(x + at, column < columns, other=float("-inf")).to(tl.float32)
    weights = tl.exp(row - tl.max(row))
    tl.store(y + at, weights / tl.sum(weights), column < columns)
