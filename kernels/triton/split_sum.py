"""Row sums in two launches, behind a wrapper that allocates its own memory."""

import torch
import triton
import triton.language as tl


@triton.jit
def sum_pieces(x: tl.tensor, sums: tl.tensor, columns: tl.tensor, PIECE: tl.constexpr) -> None:
    row, piece = tl.program_id(0), tl.program_id(1)
    column = piece * PIECE + tl.arange(0, PIECE)
    values = tl.load(x + row * columns + column, column < columns, other=0.0)
    tl.store(sums + row * tl.num_programs(1) + piece, tl.sum(values.to(tl.float32)))


def row_sums(x: torch.Tensor, piece: int, warps: int) -> torch.Tensor:
    x = x.contiguous()
    rows, columns = x.shape
    pieces = triton.cdiv(columns, piece)
    partial = torch.empty((rows, pieces), dtype=torch.float32, device=x.device)
    sums = torch.empty(rows, dtype=torch.float32, device=x.device)
    sum_pieces[rows, pieces](x, partial, columns, piece, num_warps=warps)
    sum_pieces[rows, 1](partial, sums, pieces, triton.next_power_of_2(pieces), num_warps=1)
    return sums
