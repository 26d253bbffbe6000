# Twenty public reports of a wrong result or a memory fault. Each is retold in reports/, under its name here.
#
# They were chosen before any was tried. An index of GitHub threads was searched by meaning, with two queries for each of
# vLLM, FlagGems, Liger, fla, FlashInfer, SGLang, PyTorch, Triton, TileLang and llama.cpp:
#
#   OWNER/REPO CUDA or Triton kernel silently computes incorrect values, cause and fix
#   OWNER/REPO fix kernel bug: wrong results or illegal memory access, root cause
#
# A project's first three hits that qualify were taken, in that order of queries. A hit qualifies if it is in the project's
# own repository, is not used elsewhere in kassay, lies in one kernel or its launch, can show on one Hopper GPU, and has a
# cause that a thread or a fix establishes. Those came to twenty. None of FlagGems's qualified.
#
# A `trigger` is what someone who had read the report would change in the suite. With none, ordinary calls meet the fault.
vllm_47303:
  report: https://github.com/vllm-project/vllm/issues/47303
  fault: block scales are read past the end of K, and a NaN there spreads
  trigger: {axes: {k: 160}}
vllm_30887:
  report: https://github.com/vllm-project/vllm/pull/30887
  fault: values outside a sliding window get a weight of zero, and a NaN there spreads
  trigger:
    axes: {length: 80}
    args: {v: {value: "where(arange(length)[:, None] < length - window, nan, v)"}}
    reference: {o: "softmax(q @ k[-window:].T / sqrt(dim)) @ v[-window:]"}
vllm_5938:
  report: https://github.com/vllm-project/vllm/issues/5938
  fault: a routed token's offset overflows 32 bits
  trigger: {axes: {tokens: 2}, args: {c: {strides: [2**30, 1]}}}
liger_803:
  report: https://github.com/linkedin/Liger-Kernel/issues/803
  fault: a row's offset overflows 32 bits
  trigger: {axes: {size: [{rows: 3, columns: 256}]}, args: {x: {strides: [2**30, 1]}}}
fla_68:
  report: https://github.com/fla-org/flash-linear-attention/issues/68
  fault: keys past the last step are read, and not used
  trigger: {axes: {steps: 100}}
flashinfer_425:
  report: https://github.com/flashinfer-ai/flashinfer/pull/425
  fault: a rejected draft token is drawn again from the first position's distribution
flashinfer_4450:
  report: https://github.com/flashinfer-ai/flashinfer/issues/4450
  fault: a running maximum starts from -50,000
  trigger: {axes: {dim: 16}, args: {q: {fill: 100}, k: {fill: -100}}}
flashinfer_2002:
  report: https://github.com/flashinfer-ai/flashinfer/pull/2002
  fault: counters lie in a workspace that was never cleared
sglang_4214:
  report: https://github.com/sgl-project/sglang/issues/4214
  fault: the last block quantises 16 groups, however many are left
  trigger: {axes: {tokens: 1}}
sglang_2479:
  report: https://github.com/sgl-project/sglang/pull/2479
  fault: splits with no keys are merged, though nothing wrote them
  trigger: {axes: {length: 5}}
sglang_9344:
  report: https://github.com/sgl-project/sglang/pull/9344
  fault: a cache slot's offset overflows 32 bits
  trigger: {axes: {pool: 3}, args: {k: {strides: [2**30, 1]}}}
pytorch_136550:
  report: https://github.com/pytorch/pytorch/issues/136550
  fault: the hook that clears an output before atomic additions is dropped
pytorch_59981:
  report: https://github.com/pytorch/pytorch/pull/59981
  fault: statistics past the last channel are read, and not used
  trigger: {axes: {channels: 48}}
triton_5897:
  report: https://github.com/triton-lang/triton/issues/5897
  fault: a running sum of booleans is kept in one bit
triton_741:
  report: https://github.com/triton-lang/triton/issues/741
  fault: a scatter is vectorised as if its addresses were adjacent
tilelang_2305:
  report: https://github.com/tile-ai/tilelang/issues/2305
  fault: a packed maximum skips an element when a thread has an odd number of pairs
  trigger: {axes: {columns: 576}}
tilelang_2381:
  report: https://github.com/tile-ai/tilelang/issues/2381
  fault: a K tile that is no multiple of 16 loses its last 8 terms
  trigger: {axes: {tile_k: 24}}
tilelang_2284:
  report: https://github.com/tile-ai/tilelang/issues/2284
  fault: a scan down the columns takes the width for the height
  trigger: {axes: {size: [{height: 32, width: 64}]}}
llamacpp_10739:
  report: https://github.com/ggml-org/llama.cpp/issues/10739
  fault: one thread reads just past shared memory, and does not use the value
llamacpp_8798:
  report: https://github.com/ggml-org/llama.cpp/issues/8798
  fault: a product takes 64 columns a step, and asks only for a multiple of 32
  trigger: {axes: {columns: 2016}}
