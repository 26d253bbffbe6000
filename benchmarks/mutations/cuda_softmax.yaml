version: 1
suite: cuda/softmax.yaml
variants:
  - {dtype: f32, threads: 48, tile_rows: 4}
  - {dtype: f16, threads: 128, tile_rows: 1}
  - {dtype: bf16, threads: 256, tile_rows: 4}
mutants:
  softmax.cu:
    - name: last_term_lost
      class: lost-term
      find: "sum += expf"
      replace: "if (i != columns - 1 || i < 4) sum += expf"
    - name: sum_not_shared
      class: lost-term
      find: "sum = block_reduce(sum, Add());"
      replace: ""
    - name: idle_threads_count_as_zero
      class: mask
      find: "float sum = 0.0F;"
      replace: "float sum = threadIdx.x < columns ? 0.0F : expf(-maximum);"
    - name: maximum_starts_at_zero
      class: mask
      find: "= minus_infinity();"
      replace: "= 0.0F;"
    - name: maximum_not_subtracted
      class: stability
      find: "maximum = block_reduce(maximum, Max());"
      replace: "maximum = 0.0F;"
    - name: narrow_denominator
      class: accumulator
      find: "sum = block_reduce(sum, Add());"
      replace: "sum = through<DTYPE>(block_reduce(sum, Add()));"
    - name: truncating_store
      class: cast
      find: "y[i] = static_cast<DTYPE>"
      replace: "y[i] = truncated<DTYPE>"
    - name: row_written_past_end
      class: overrun
      find: "TILE_ROWS, rows);"
      replace: "TILE_ROWS, rows + 1);"
