version: 1
suite: cuda/gemm_simt.yaml
variants:
  - {dtype: f32, threads: 256, tile_m: 32}
  - {dtype: f16, threads: 128, tile_m: 64}
  - {dtype: bf16, threads: 64, tile_m: 16}
mutants:
  gemm_simt.cu:
    - name: last_term_lost
      class: lost-term
      find: "row < m && depth < k ?"
      replace: "row < m && depth < max(k - 1, 1) ?"
    - name: one_term_of_one_element_lost
      class: lost-term
      find: "sums[i][j] += left"
      replace: "if (threadIdx.x != 17 || i + j + m0 + n0 != 0 || k0 + step != 1500) sums[i][j] += left"
    - name: one_term_repeated
      class: repeated-term
      find: "sums[i][j] += left"
      replace: "sums[i][j] += (k0 + step == 1024 ? 2 : 1) * left"
    - name: k_tail_dropped
      class: tail
      find: "k0 < k;"
      replace: "k0 + TILE_K <= k || k0 == 0;"
    - name: a_depth_unmasked
      class: mask
      find: "row < m && depth < k ?"
      replace: "row < m ?"
    - name: b_depth_unmasked
      class: mask
      find: "depth < k && column < n ?"
      replace: "column < n ?"
    - name: store_column_unmasked
      class: mask
      find: "if (row < m && column < n)"
      replace: "if (row < m)"
    - name: stride_taken_as_k
      class: stride
      find: "row * lda"
      replace: "row * k"
    - name: no_barrier_after_staging
      class: barrier
      find: "__syncthreads();  // The tiles are written."
      replace: ""
    - name: no_barrier_before_reuse
      class: barrier
      find: "__syncthreads();  // The next step may overwrite them."
      replace: ""
    - name: narrow_accumulator
      class: accumulator
      find: "sums[i][j] += left"
      replace: "sums[i][j] = through<DTYPE>(sums[i][j]) + left"
    - name: tf32_operand
      class: accumulator
      find: "+= left *"
      replace: "+= as_tf32(left) *"
    - name: truncating_store
      class: cast
      find: "static_cast<DTYPE>(sums[i][j])"
      replace: "truncated<DTYPE>(sums[i][j])"
    - name: row_written_past_end
      class: overrun
      find: "if (row < m && column < n)"
      replace: "if (row <= m && column < n)"
    - name: b_column_unmasked
      class: mask
      find: "depth < k && column < n ?"
      replace: "depth < k ?"
      equivalent: >-
        Column j of the tile feeds only column j of C, and columns past n are never stored. No value changes: the stray
        reads are work for a memory checker.
