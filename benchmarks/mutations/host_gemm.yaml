version: 1
suite: host/gemm.yaml
variants:
  - {dtype: f32, threads: 3, tile_m: 8}
  - {dtype: f16, threads: 1, tile_m: 32}
  - {dtype: bf16, threads: 3, tile_m: 32}
mutants:
  gemm.cpp:
    - name: last_term_lost
      class: lost-term
      find: "pack(b_tile, b, n, k, n, k0, n0);"
      replace: "pack(b_tile, b, n, k - 1, n, k0, n0);"
    - name: one_term_of_one_element_lost
      class: lost-term
      find: "sums[i][j] += a_tile"
      replace: "if (m0 + i != 5 || n0 + j != 7 || k0 + step != 1500) sums[i][j] += a_tile"
    - name: step_lost_in_every_tile
      class: lost-term
      find: "step < TILE_K;"
      replace: "step < TILE_K - 1;"
    - name: one_term_repeated
      class: repeated-term
      find: "sums[i][j] += a_tile"
      replace: "sums[i][j] += (k0 + step == 1024 ? 2 : 1) * a_tile"
    - name: k_tiles_overlap
      class: repeated-term
      find: "k0 += TILE_K"
      replace: "k0 += TILE_K - 1"
    - name: k_tail_dropped
      class: tail
      find: "k0 < k;"
      replace: "k0 + TILE_K <= k || k0 == 0;"
    - name: row_tail_dropped
      class: tail
      find: "(m + TILE_M - 1) / TILE_M"
      replace: "m < TILE_M ? 1 : m / TILE_M"
    - name: edge_left_stale
      class: mask
      find: "left + j]) : 0.0F;"
      replace: "left + j]) : left + top == 0 ? 0.0F : tile[i][j];"
    - name: column_mask_dropped
      class: mask
      find: "top + i < rows && left + j < columns"
      replace: "top + i < rows"
    - name: stride_taken_as_k
      class: stride
      find: "pack(a_tile, a, lda,"
      replace: "pack(a_tile, a, k,"
    - name: columns_swapped
      class: swizzle
      find: "b_tile[step][j];"
      replace: "b_tile[step][j ^ 1];"
    - name: narrow_accumulator
      class: accumulator
      find: "sums[i][j] += a_tile[i][step] * b_tile[step][j];"
      replace: "sums[i][j] = through<DTYPE>(sums[i][j] + a_tile[i][step] * b_tile[step][j]);"
    - name: narrow_products
      class: accumulator
      find: "+= a_tile[i][step] * b_tile[step][j];"
      replace: "+= through<DTYPE>(a_tile[i][step] * b_tile[step][j]);"
    - name: tf32_operands
      class: accumulator
      find: "a_tile[i][step] * b_tile[step][j];"
      replace: "as_tf32(a_tile[i][step]) * as_tf32(b_tile[step][j]);"
    - name: truncating_store
      class: cast
      find: "static_cast<DTYPE>(sums[i][j])"
      replace: "truncated<DTYPE>(sums[i][j])"
    - name: adds_to_output
      class: repeated-term
      find: "static_cast<DTYPE>(sums[i][j])"
      replace: "static_cast<DTYPE>(sums[i][j] + static_cast<float>(c[(m0 + i) * n + n0 + j]))"
    - name: row_written_past_end
      class: overrun
      find: "smaller(TILE_M, m - m0)"
      replace: "smaller(TILE_M, m - m0 + 1)"
    - name: input_overwritten
      class: overrun
      find: "const int tile_columns ="
      replace: "if (lda > k) const_cast<DTYPE*>(a)[m > 1 ? k : 0] = a[0];\n  const int tile_columns ="
    - name: one_thread_repeats_another
      class: lost-term
      find: "int tile = thread;"
      replace: "int tile = thread == 1 ? 0 : thread;"
    - name: extra_k_tile
      class: tail
      find: "k0 < k;"
      replace: "k0 <= k;"
      equivalent: >-
        The extra tile lies wholly past k, so both operands are packed as zeros and every sum gains exactly 0.
