"""C = A B, where each byte of B holds two signed 4-bit values along K, low nibble first.

`tiled_by_pairs` takes any even K. The two sliced forms differ only in how they say where a step's packed rows end
(Helion issue 452). Helion does not mask such a slice, so they need a K that is a multiple of its block.
"""

import helion
import helion.language as hl
import torch


@helion.kernel(static_shapes=False)
def tiled_by_pairs(a: torch.Tensor, packed: torch.Tensor) -> torch.Tensor:
    m = a.size(0)
    pair_count, n = packed.size()
    even, odd = a[:, 0::2], a[:, 1::2]
    c = torch.empty([m, n], dtype=torch.float32, device=a.device)
    for rows, columns in hl.tile([m, n]):
        total = hl.zeros([rows, columns], dtype=torch.float32)
        for depth in hl.tile(pair_count):
            pairs = packed[depth, columns]
            low = ((pairs << 4).to(torch.int8) >> 4).to(torch.bfloat16)
            high = (pairs >> 4).to(torch.bfloat16)
            total = hl.dot(even[rows, depth], low, acc=total)
            total = hl.dot(odd[rows, depth], high, acc=total)
        c[rows, columns] = total
    return c


def unpack(packed: torch.Tensor, block_k: int, block_n: int) -> torch.Tensor:
    low = ((packed << 4).to(torch.int8) >> 4).to(torch.bfloat16)
    high = (packed >> 4).to(torch.bfloat16)
    return torch.stack([low, high], dim=0).permute(1, 0, 2).reshape([block_k, block_n])


@helion.kernel(static_shapes=False)
def sliced_to_end(a: torch.Tensor, packed: torch.Tensor) -> torch.Tensor:
    m, k = a.size()
    n = packed.size(1)
    c = torch.empty([m, n], dtype=torch.float32, device=a.device)
    block_n = hl.register_block_size(n)
    block_k = hl.register_block_size(k)
    for rows in hl.tile(m):
        for columns in hl.tile(n, block_size=block_n):
            total = hl.zeros([rows, columns], dtype=torch.float32)
            for depth in hl.tile(k, block_size=block_k):
                pairs = packed[depth.begin // 2 : depth.end // 2, columns]
                total = hl.dot(a[rows, depth], unpack(pairs, block_k, block_n), acc=total)
            c[rows, columns] = total
    return c


@helion.kernel(static_shapes=False)
def sliced_by_length(a: torch.Tensor, packed: torch.Tensor) -> torch.Tensor:
    m, k = a.size()
    n = packed.size(1)
    c = torch.empty([m, n], dtype=torch.float32, device=a.device)
    block_n = hl.register_block_size(n)
    block_k = hl.register_block_size(k)
    for rows in hl.tile(m):
        for columns in hl.tile(n, block_size=block_n):
            total = hl.zeros([rows, columns], dtype=torch.float32)
            for depth in hl.tile(k, block_size=block_k):
                pairs = packed[depth.begin // 2 : depth.begin // 2 + block_k // 2, columns]
                total = hl.dot(a[rows, depth], unpack(pairs, block_k, block_n), acc=total)
            c[rows, columns] = total
    return c
