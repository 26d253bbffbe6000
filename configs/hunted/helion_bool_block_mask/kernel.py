import helion.language as hl


def kernel(x0, x1, out):
    for rows in hl.tile(8):
        v0 = x0[rows, :]
        v1 = x1[rows, :]
        hl.store(out, [rows, slice(None)], v0, extra_mask=v1)
