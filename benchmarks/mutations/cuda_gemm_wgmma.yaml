version: 1
suite: cuda/gemm_wgmma.yaml
variants:
  - {dtype: f16, threads: 256, transpose_a: true, tile_n: 16}
  - {dtype: bf16, threads: 128, transpose_a: false, tile_n: 64}
  - {dtype: f16, threads: 256, transpose_a: false, tile_m: 128}
mutants:
  gemm_wgmma.cu:
    - name: last_term_lost
      class: lost-term
      find: "stage<true, TILE_N>(b_tile, b, n, k, n0, k0);"
      replace: "stage<true, TILE_N>(b_tile, b, n, max(k - 1, 1), n0, k0);"
    - name: a_descriptor_not_advanced
      class: repeated-term
      find: "describe(a_tile, top, step)"
      replace: "describe(a_tile, top, 0)"
    - name: k_tail_dropped
      class: tail
      find: "k0 < k;"
      replace: "k0 + TILE_K <= k || k0 == 0;"
    - name: depth_unmasked
      class: mask
      find: "line < lines && depth < k ?"
      replace: "line < lines && depth <= k ?"
    - name: descriptor_depth_step_zero
      class: stride
      find: "depth_step = kCoreBytes;"
      replace: "depth_step = 0;"
    - name: descriptor_line_step_halved
      class: stride
      find: "kCoreBytes * (TILE_K / 8);"
      replace: "kCoreBytes * (TILE_K / 16);"
    - name: second_group_reads_first_columns
      class: swizzle
      find: "const int strip_left = left +"
      replace: "const int strip_left ="
    - name: second_group_reads_first_rows
      class: swizzle
      find: "describe(a_tile, top, step)"
      replace: "describe(a_tile, 0, step)"
    - name: a_never_transposed
      class: swizzle
      find: "wgmma<DTYPE, TRANSPOSE_A, 1>"
      replace: "wgmma<DTYPE, 0, 1>"
    - name: row_halves_swapped
      class: swizzle
      find: "i % 4 / 2 * 8;"
      replace: "(1 - i % 4 / 2) * 8;"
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
      find: "__syncthreads();  // The next step may overwrite them."
      replace: "for (auto& strip : sums) for (float& sum : strip) sum = through<DTYPE>(sum);\n    __syncthreads();"
    - name: row_written_past_end
      class: overrun
      find: "if (row < m && column < n)"
      replace: "if (row <= m && column < n)"
