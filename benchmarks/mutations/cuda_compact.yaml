version: 1
suite: cuda/compact.yaml
variants:
  - {dtype: f32, threads: 256}
  - {dtype: f16, threads: 96}
  - {dtype: i32, threads: 256}
mutants:
  compact.cu:
    - name: atomic_runs_twice
      class: repeated-term
      find: "block_start = atomicAdd(count, block_count);"
      replace: "block_start = atomicAdd(count, block_count);\n    if (blockIdx.x == 1) atomicAdd(count, 1);"
    - name: one_value_duplicated
      class: repeated-term
      find: "= gathered[i];"
      replace: "= gathered[i == 40 ? 39 : i];"
    - name: last_element_lost
      class: tail
      find: "if (i < n &&"
      replace: "if (i < n - n % 2 &&"
    - name: magnitudes_compared
      class: sign
      find: "static_cast<float>(x[i]) > 0.0F"
      replace: "static_cast<float>(x[i]) != 0.0F"
    - name: no_barrier_before_counting
      class: barrier
      find: "__syncthreads();  // The values are gathered."
      replace: ""
    - name: no_barrier_before_writing
      class: barrier
      find: "__syncthreads();  // The block's range is known."
      replace: ""
