"""The backward pass of gated linear attention, a chunk of steps at a time.

Forward: S_t = diag(exp g_t) S_(t-1) + k_t^T v_t, and o_t = scale q_t S_t. Tensors are [batch, steps, heads, dim].

Only the state and its gradient cross from chunk to chunk. Each is updated on the tensor cores, `parts` slices of
dim_v apart, by transpose([chunk, dim_k]) times [chunk, dim_v / parts]. All else is plain f32, with no exponent above
zero, so a wrong gradient points at that product.
"""

from typing import Any

import tilelang
import tilelang.language as T

F32 = "float32"
LIFT = 2048.0  # keeps decayed operands clear of f16's subnormals; |q| and |k| must stay below 32


@tilelang.jit(pass_configs={"tl.disable_tma_lower": True, "tl.disable_warp_specialized": True})
def gla_backward(
    batch: int,
    steps: int,
    heads: int,
    dim_k: int,
    dim_v: int,
    scale: float,
    dtype: str,
    threads: int,
    chunk: int = 64,
    parts: int = 4,
) -> object:
    assert steps % chunk == 0 and dim_v % parts == 0
    chunks, width = steps // chunk, dim_v // parts
    keys, values = (batch, steps, heads, dim_k), (batch, steps, heads, dim_v)
    per_chunk = (batch, chunks, heads, dim_k, dim_v)

    def wide(value: Any) -> Any:
        return T.cast(value, F32)

    @T.macro
    def sum_gates(g: T.Tensor, decay: T.Tensor) -> None:
        with T.Kernel(chunks, heads, batch, threads=dim_k) as (c, h, b):
            running = T.alloc_fragment((dim_k,), F32)
            T.clear(running)
            for t in T.serial(chunk):
                for d in T.Parallel(dim_k):
                    running[d] += g[b, c * chunk + t, h, d]
                    decay[b, c * chunk + t, h, d] = running[d]

    @T.macro
    def carry(x: T.Tensor, y: T.Tensor, decay: T.Tensor, carried: T.Tensor, backward: int) -> None:
        """Stores what each chunk receives: the state from those before it, or its gradient from those after it."""
        with T.Kernel(parts, heads, batch, threads=threads) as (part, h, b):
            left = T.alloc_shared((chunk, dim_k), dtype)
            right = T.alloc_shared((chunk, width), dtype)
            state = T.alloc_fragment((dim_k, width), F32)
            T.clear(state)
            for visit in T.serial(chunks):
                c = backward * (chunks - 1) + (1 - 2 * backward) * visit
                last = c * chunk + chunk - 1
                for d, e in T.Parallel(dim_k, width):
                    carried[b, c, h, d, part * width + e] = state[d, e] / LIFT
                    state[d, e] *= T.exp(decay[b, last, h, d])
                for t, d in T.Parallel(chunk, dim_k):
                    here = decay[b, c * chunk + t, h, d]
                    gate = here if backward else decay[b, last, h, d] - here
                    left[t, d] = wide(x[b, c * chunk + t, h, d]) * T.exp(gate) * LIFT
                T.copy(y[b, c * chunk : (c + 1) * chunk, h, part * width : (part + 1) * width], right)
                T.gemm(left, right, state, transpose_A=True, policy=T.GemmWarpPolicy.FullRow)

    @T.macro
    def key_gradients(
        q: T.Tensor,
        k: T.Tensor,
        v: T.Tensor,
        d_out: T.Tensor,
        decay: T.Tensor,
        states: T.Tensor,
        dstates: T.Tensor,
        dq: T.Tensor,
        dk: T.Tensor,
        dg: T.Tensor,
    ) -> None:
        """Also leaves q dq - k dk in dg."""
        with T.Kernel(chunks, heads, batch, threads=256) as (c, h, b):
            first, last = c * chunk, c * chunk + chunk - 1
            dscores = T.alloc_shared((chunk, chunk), F32)
            pairs = T.alloc_fragment((chunk, chunk), F32)
            for_q = T.alloc_fragment((chunk, dim_k), F32)
            for_k = T.alloc_fragment((chunk, dim_k), F32)
            T.clear(pairs)
            T.clear(for_q)
            T.clear(for_k)
            for e in T.serial(dim_v):
                for t, s in T.Parallel(chunk, chunk):
                    pairs[t, s] += wide(d_out[b, first + t, h, e]) * wide(v[b, first + s, h, e])
                for t, d in T.Parallel(chunk, dim_k):
                    for_q[t, d] += wide(d_out[b, first + t, h, e]) * states[b, c, h, d, e]
                    for_k[t, d] += wide(v[b, first + t, h, e]) * dstates[b, c, h, d, e]
            for t, s in T.Parallel(chunk, chunk):
                dscores[t, s] = T.if_then_else(s <= t, pairs[t, s], 0.0)
            for t, d in T.Parallel(chunk, dim_k):
                for_q[t, d] *= T.exp(decay[b, first + t, h, d])
                for_k[t, d] *= T.exp(decay[b, last, h, d] - decay[b, first + t, h, d])
            for s in T.serial(chunk):
                for t, d in T.Parallel(chunk, dim_k):
                    between = T.exp(-T.abs(decay[b, first + t, h, d] - decay[b, first + s, h, d]))
                    for_q[t, d] += dscores[t, s] * wide(k[b, first + s, h, d]) * between
                    for_k[t, d] += dscores[s, t] * wide(q[b, first + s, h, d]) * between
            for t, d in T.Parallel(chunk, dim_k):
                dq[b, first + t, h, d] = for_q[t, d] * scale
                dk[b, first + t, h, d] = for_k[t, d] * scale
                dg[b, first + t, h, d] = scale * (
                    wide(q[b, first + t, h, d]) * for_q[t, d] - wide(k[b, first + t, h, d]) * for_k[t, d]
                )

    @T.macro
    def value_gradients(
        q: T.Tensor, k: T.Tensor, d_out: T.Tensor, decay: T.Tensor, dstates: T.Tensor, dv: T.Tensor
    ) -> None:
        with T.Kernel(chunks, heads, batch, threads=256) as (c, h, b):
            first, last = c * chunk, c * chunk + chunk - 1
            scores = T.alloc_shared((chunk, chunk), F32)
            pairs = T.alloc_fragment((chunk, chunk), F32)
            for_v = T.alloc_fragment((chunk, dim_v), F32)
            T.clear(pairs)
            T.clear(for_v)
            for d in T.serial(dim_k):
                for t, s in T.Parallel(chunk, chunk):
                    between = T.exp(-T.abs(decay[b, first + t, h, d] - decay[b, first + s, h, d]))
                    pairs[t, s] += wide(q[b, first + t, h, d]) * wide(k[b, first + s, h, d]) * between
                for s, e in T.Parallel(chunk, dim_v):
                    to_end = T.exp(decay[b, last, h, d] - decay[b, first + s, h, d])
                    for_v[s, e] += wide(k[b, first + s, h, d]) * to_end * dstates[b, c, h, d, e]
            for t, s in T.Parallel(chunk, chunk):
                scores[t, s] = T.if_then_else(s <= t, pairs[t, s], 0.0)
            for t in T.serial(chunk):
                for s, e in T.Parallel(chunk, dim_v):
                    for_v[s, e] += scores[t, s] * wide(d_out[b, first + t, h, e])
            for s, e in T.Parallel(chunk, dim_v):
                dv[b, first + s, h, e] = for_v[s, e] * scale

    @T.macro
    def sum_from_the_end(dg: T.Tensor) -> None:
        with T.Kernel(heads, batch, threads=dim_k) as (h, b):
            running = T.alloc_fragment((dim_k,), F32)
            T.clear(running)
            for back in T.serial(steps):
                for d in T.Parallel(dim_k):
                    running[d] += dg[b, steps - 1 - back, h, d]
                    dg[b, steps - 1 - back, h, d] = running[d]

    @T.prim_func
    def main(
        q: T.Tensor(keys, dtype),
        k: T.Tensor(keys, dtype),
        v: T.Tensor(values, dtype),
        g: T.Tensor(keys, F32),
        d_out: T.Tensor(values, dtype),
        dq: T.Tensor(keys, dtype),
        dk: T.Tensor(keys, dtype),
        dv: T.Tensor(values, dtype),
        dg: T.Tensor(keys, F32),
        decay: T.Tensor(keys, F32),
        states: T.Tensor(per_chunk, F32),
        dstates: T.Tensor(per_chunk, F32),
    ) -> None:
        sum_gates(g, decay)
        carry(k, v, decay, states, 0)
        carry(q, d_out, decay, dstates, 1)
        key_gradients(q, k, v, d_out, decay, states, dstates, dq, dk, dg)
        value_gradients(q, k, d_out, decay, dstates, dv)
        sum_from_the_end(dg)

    return main
