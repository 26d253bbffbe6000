import helion.language as hl
import torch


def kernel(x0, x1, out):
    for rows in hl.tile(8):
        v0 = x0[rows, :]
        v3 = hl.dot(v0, x1[:, :], out_dtype=torch.int32)
        out[rows, :] = v3
