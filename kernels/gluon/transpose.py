"""A transpose through swizzled shared memory, a tile to a program."""

from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@gluon.jit
def transpose(x: gl.tensor, y: gl.tensor, m: gl.tensor, n: gl.tensor, TILE: gl.constexpr, PHASES: gl.constexpr) -> None:
    layout: gl.constexpr = gl.BlockedLayout([1, 4], [8, 4], [gl.num_warps(), 1], [1, 0])
    down = gl.arange(0, TILE, layout=gl.SliceLayout(1, layout))[:, None]
    across = gl.arange(0, TILE, layout=gl.SliceLayout(0, layout))[None, :]
    top, left = gl.program_id(0) * TILE, gl.program_id(1) * TILE

    tile = gl.load(x + (top + down) * n + left + across, (top + down < m) & (left + across < n))
    swizzled: gl.constexpr = gl.SwizzledSharedLayout(4, 1, PHASES, [1, 0])
    shared = gl.allocate_shared_memory(tile.dtype, [TILE, TILE], swizzled, tile)
    turned = shared.permute([1, 0]).load(layout)
    gl.store(y + (left + down) * m + top + across, turned, (left + down < n) & (top + across < m))
