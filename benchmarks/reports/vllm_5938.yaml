version: 1
kernel: {toolchain: host, source: vllm_5938.cpp, entry: routed_product, params: {BUG: bug, T: dtype}}
axes:
  bug: [0, 1]
  dtype: bf16
  tokens: [16, 64]
  top: 2
  experts: 8
  n: 32
  k: 64
where: ["top <= experts"]
args:
  - {name: a, dtype: dtype, shape: [tokens, k]}
  - {name: w, dtype: dtype, shape: [experts, n, k]}
  - {name: c, dtype: dtype, shape: [tokens * top, n], role: out}
  - {name: routes, dtype: i32, shape: [tokens * top], min: 0, max: experts - 1}
  - {name: tokens, dtype: i32}
  - {name: top, dtype: i32}
  - {name: n, dtype: i32}
  - {name: k, dtype: i32}
  - {name: a_row, dtype: i32, value: "stride(a, 0)"}
  - {name: w_expert, dtype: i32, value: "stride(w, 0)"}
  - {name: w_row, dtype: i32, value: "stride(w, 1)"}
  - {name: c_row, dtype: i32, value: "stride(c, 0)"}
reference:
  c: einsum('sk,snk->sn', repeat(a, top, axis=0), w[routes])
