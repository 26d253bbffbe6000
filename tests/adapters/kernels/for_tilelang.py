import ctypes

import tilelang
import tilelang.language as T
import torch


@tilelang.jit(out_idx=[1])
def double(count, written):
    @T.prim_func
    def main(x: T.Tensor((count,), "float32"), y: T.Tensor((count,), "float32")):
        with T.Kernel(written) as i:
            y[i] = x[i] * 2

    return main


@tilelang.jit
def eager_double(x):
    count = T.const("count")
    x: T.Tensor((count,), "float32")
    y = T.empty((count,), "float32")
    with T.Kernel(count) as i:
        y[i] = x[i] * 2
    return y


def staged(count, repeats=1):
    @T.prim_func
    def main(x: T.Tensor((count,), "float32"), y: T.Tensor((count,), "float32")):
        with T.Kernel(1, threads=128):
            tile = T.alloc_shared((count,), "float32")
            T.copy(x, tile)
            T.copy(tile, y)

    @T.prim_func
    def looped(x: T.Tensor((count,), "float32"), y: T.Tensor((count,), "float32")):
        for _ in T.serial(repeats):
            with T.Kernel(count) as i:
                y[i] = x[i] + 1

    return main if repeats == 1 else looped


def misbehaving(x, fault):
    y = double(8, 8)(x)
    if fault == "overrun" and x[0] == 1:
        ctypes.c_float.from_address(y.data_ptr() + 8 * 4).value = 1.0
    if fault == "raise" and x[0] == 1:
        raise RuntimeError("illegal address")
    return {"shape": y.view(2, 4), "dtype": y.double(), "torch": y + 0}.get(fault, y)


def adding_in_place(a, b, absent, factor):
    assert absent is None and a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr()
    double(8, 8)(torch.zeros(8))
    b += factor * a


def fp8_product():
    @T.prim_func
    def main(a: T.Tensor((64, 64), "float8_e4m3fn"), c: T.Tensor((64, 64), "float32")):
        with T.Kernel(1, threads=128):
            tile = T.alloc_shared((64, 64), "float8_e4m3fn")
            total = T.alloc_fragment((64, 64), "float32")
            T.copy(a, tile)
            T.gemm(tile, tile, total, transpose_B=True, clear_accum=True)
            T.copy(total, c)

    return main
