version: 1
suite: cuda/gemm_mma.yaml
variants:
  - {dtype: f16, out_dtype: f16, threads: 128, tile_k: 32}
  - {out_dtype: f32, threads: 256, tile_k: 64}
  - {dtype: bf16, threads: 64, tile_k: 16}
mutants:
  gemm_mma.cu:
    - name: last_term_lost
      class: lost-term
      find: "depth < k && column < n ?"
      replace: "depth < max(k - 1, 1) && column < n ?"
    - name: last_tile_repeated
      class: repeated-term
      find: "accumulator.store(c, m, n);"
      replace: "if (k > 2048) accumulator.add(a_tile, b_tile);\n  accumulator.store(c, m, n);"
    - name: k_tail_dropped
      class: tail
      find: "k0 < k;"
      replace: "k0 + TILE_K <= k || k0 == 0;"
    - name: b_depth_unmasked
      class: mask
      find: "depth < k && column < n ?"
      replace: "column < n ?"
    - name: b_stride_rounded_down
      class: stride
      find: "b[depth * n + column]"
      replace: "b[depth * (n & ~1) + column]"
    - name: no_barrier_after_staging
      class: barrier
      find: "__syncthreads();  // The tiles are written."
      replace: ""
    - name: no_barrier_before_reuse
      class: barrier
      find: "__syncthreads();  // The next step may overwrite them."
      replace: ""
  mma_tile.cuh:
    - name: last_step_lost
      class: lost-term
      find: "step < TILE_K;"
      replace: "step < TILE_K - (TILE_K > 32 ? 16 : 0);"
    - name: read_without_swizzle
      class: swizzle
      find: "const int at = place(line, depth);"
      replace: "const int at = line * TILE_K + depth;"
    - name: swizzle_of_wrong_line
      class: swizzle
      find: "const int at = place(line, depth);"
      replace: "const int at = place(line ^ 4, depth) + (line - (line ^ 4)) * TILE_K;"
      equivalent: >-
        Up to 32 deep, the swizzle ignores that bit of the line. At 64, every line of both A and B is read at
        depth ^ 32, which only reorders the sum.
    - name: pair_reversed_in_b
      class: swizzle
      find: "{b_tile.pair(column, depth), b_tile.pair(column, depth + 8)}"
      replace: "{b_tile.pair(column, depth + 8), b_tile.pair(column, depth)}"
    - name: fragment_rows_and_columns_swapped
      class: swizzle
      find: "static_cast<OUT_DTYPE>(sums[f][i])"
      replace: "static_cast<OUT_DTYPE>(sums[f][i % 2 * 2 + i / 2])"
    - name: low_half_sign_extended
      class: sign
      find: "return bits[at] |"
      replace: "return static_cast<short>(bits[at]) |"
    - name: narrow_accumulator
      class: accumulator
      find: "mma<DTYPE>(sums[f], a, b);"
      replace: "mma<DTYPE>(sums[f], a, b);\n        for (float& sum : sums[f]) sum = through<DTYPE>(sum);"
    - name: truncating_store
      class: cast
      find: "static_cast<OUT_DTYPE>(sums[f][i])"
      replace: "truncated<OUT_DTYPE>(sums[f][i])"
    - name: store_through_operand_dtype
      class: cast
      find: "static_cast<OUT_DTYPE>(sums[f][i])"
      replace: "static_cast<OUT_DTYPE>(through<DTYPE>(sums[f][i]))"
    - name: row_written_past_end
      class: overrun
      find: "if (row < m && column < n)"
      replace: "if (row <= m && column < n)"
    - name: no_swizzle_at_all
      class: swizzle
      find: "(depth ^ (line % (TILE_K / 8) * 8))"
      replace: "depth"
      equivalent: >-
        Stores and loads both go through place(), which stays one-to-one. Only the bank conflicts change.
