import helion.language as hl
import torch


def kernel(x0, s5, s12, x20, out):
    for rows in hl.tile(1):
        v0 = x0[rows, :]
        v1 = hl.cumsum(v0, 1).to(torch.uint8)
        v2 = torch.argmin(v1, 1).to(torch.int32)
        v3 = v2
        for _ in range(2, s5, 3):
            v7 = v3 + v2
            v3 = v7
        v10 = v3.to(torch.uint8)
        v11 = v10
        if s12 == (-13):
            v16 = v3.to(torch.uint8)
            v17 = v11 + v16
            v11 = v17
        else:
            v20 = x20[rows]
            v11 = v20
        out[rows] = v11
