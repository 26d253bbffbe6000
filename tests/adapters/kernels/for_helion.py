import helion
import helion.language as hl
import torch


@helion.kernel
def scale(x, factor):
    y = torch.empty_like(x)
    for tile in hl.tile(x.size()):
        y[tile] = x[tile] * factor
    return y


@helion.kernel(static_shapes=False)
def failing_on_the_host(x, factor):
    y = torch.empty([x.size(0), x.size(1) // factor], device=x.device)
    for tile in hl.tile(x.size()):
        x[tile] = x[tile] + 1
    return y


def twice(x, factor, repeats):
    for _ in range(repeats):
        x = scale(x, factor)
    return x


def product(x, y, out):
    for rows in hl.tile(x.size(0)):
        out[rows, :] = hl.dot(x[rows, :], y[:, :], out_dtype=torch.int32)
