"""C = A B."""

import helion
import helion.language as hl
import torch


@helion.kernel(static_shapes=True)
def gemm(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    m, k = a.size()
    n = b.size(1)
    c = torch.empty([m, n], dtype=a.dtype, device=a.device)
    for rows, columns in hl.tile([m, n]):
        total = hl.zeros([rows, columns], dtype=torch.float32)
        for depth in hl.tile(k):
            total = torch.addmm(total, a[rows, depth], b[depth, columns])
        c[rows, columns] = total.to(c.dtype)
    return c
