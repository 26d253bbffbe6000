import triton
import triton.language as tl


@triton.jit
def kernel(x0, gather_reduce_cluster_out, x3, x4, gather_reduce_cluster_out_2):
    v0 = tl.load(x0 + tl.arange(0, 8)[:, None] * 1 + tl.arange(0, 1)[None, :])
    v1 = tl.xor_sum(v0, 1)
    tl.store(gather_reduce_cluster_out + tl.arange(0, 8), v1)
    v3 = tl.load(x3 + tl.arange(0, 8))
    v4 = tl.load(x4 + tl.arange(0, 8))
    v5 = tl.gather(v3, v4, 0)
    tl.store(gather_reduce_cluster_out_2 + tl.arange(0, 8), v5)
