import helion.language as hl
import torch


def kernel(x0, x3, out):
    for rows in hl.tile(1):
        v0 = x0[rows, :]
        v1 = torch.argmin(v0, 1).to(torch.int32)
        v2 = v1[:, None]
        v3 = x3[rows, :]
        v4 = v3 ^ v2
        out[rows, :] = v4
