version: 1
suite: cuda/reduce.yaml
variants:
  - {dtype: f32, threads: 48, tile_rows: 4}
  - {dtype: f16, threads: 96, tile_rows: 1}
  - {dtype: bf16, threads: 256, tile_rows: 4}
mutants:
  reduce.cu:
    - name: last_term_lost
      class: lost-term
      find: "sum += value;"
      replace: "if (column != 4098) sum += value;"
    - name: first_term_repeated
      class: repeated-term
      find: "float sum = 0.0F;"
      replace: "float sum = threadIdx.x == 0 && columns > 4096 ? static_cast<float>(x[row * ldx]) : 0.0F;"
    - name: column_tail_dropped
      class: tail
      find: "column < columns;"
      replace: "column < (columns < THREADS ? columns : columns / THREADS * THREADS);"
    - name: column_read_past_end
      class: mask
      find: "column < columns;"
      replace: "column <= columns;"
    - name: maximum_starts_at_zero
      class: mask
      find: "= minus_infinity();"
      replace: "= 0.0F;"
    - name: stride_taken_as_columns
      class: stride
      find: "row * ldx"
      replace: "row * columns"
    - name: narrow_accumulator
      class: accumulator
      find: "sum += value;"
      replace: "sum = through<DTYPE>(sum + value);"
    - name: nan_dropped_in_loop
      class: nan
      find: "Max()(maximum, value)"
      replace: "fmaxf(maximum, value)"
    - name: infinity_saturated
      class: nan
      find: "sums[row] = sum;"
      replace: "sums[row] = sum > 3.4e38F ? 3.4e38F : sum;"
    - name: row_written_past_end
      class: overrun
      find: "TILE_ROWS, rows);"
      replace: "TILE_ROWS, rows + 1);"
  block_reduce.cuh:
    - name: partial_warp_lost
      class: lost-term
      find: "w < kWarps;"
      replace: "w < THREADS / 32;"
    - name: first_partial_repeated
      class: repeated-term
      find: "int w = 1;"
      replace: "int w = 0;"
    - name: half_warp_lost
      class: lost-term
      find: "int offset = 16;"
      replace: "int offset = 8;"
    - name: no_barrier_before_combining
      class: barrier
      find: "__syncthreads();  // The partials are written."
      replace: ""
    - name: nan_forgotten
      class: nan
      find: "x > y || x != x ? x : y"
      replace: "x > y ? x : y"
