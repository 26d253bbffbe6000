import helion.language as hl


def kernel(x0, out):
    for rows in hl.tile(8):
        v0 = x0[rows]
        out[rows] = v0
