version: 1
suite: host/reduce.yaml
variants:
  - {dtype: f32, threads: 3}
  - {dtype: f16, threads: 4}
  - {dtype: bf16, threads: 3}
mutants:
  reduce.cpp:
    - name: first_of_slice_lost
      class: lost-term
      find: "int column = thread * slice;"
      replace: "int column = thread * slice + (thread > 0);"
    - name: last_partial_lost
      class: lost-term
      find: "part < THREADS;"
      replace: "part < THREADS - 1;"
    - name: maximum_misses_last_column
      class: lost-term
      find: "partial.add({value, value});"
      replace: "partial.add({value, column == columns - 1 && column > 0 ? partial.maximum : value});"
    - name: slices_overlap
      class: repeated-term
      find: "(thread + 1) * slice,"
      replace: "(thread + 1) * slice + 1,"
    - name: slice_rounded_down
      class: tail
      find: "(columns + THREADS - 1) / THREADS"
      replace: "columns / THREADS"
    - name: row_tail_dropped
      class: tail
      find: "first < rows;"
      replace: "first + TILE_ROWS <= rows || first == 0;"
    - name: column_mask_dropped
      class: mask
      find: "smaller((thread + 1) * slice, columns)"
      replace: "(thread + 1) * slice"
    - name: maximum_starts_at_zero
      class: mask
      find: "-__builtin_inff()"
      replace: "0.0F"
    - name: maximum_starts_at_minus_1e4
      class: mask
      find: "-__builtin_inff()"
      replace: "-1e4F"
    - name: stride_taken_as_columns
      class: stride
      find: "(first + i) * ldx"
      replace: "(first + i) * columns"
    - name: no_barrier_before_combining
      class: barrier
      find: "team.sync();  // The partials are written."
      replace: ""
    - name: no_barrier_before_reuse
      class: barrier
      find: "team.sync();  // The next step may overwrite them."
      replace: ""
    - name: narrow_accumulator
      class: accumulator
      find: "sum += other.sum;"
      replace: "sum = through<DTYPE>(sum + other.sum);"
    - name: narrow_result
      class: cast
      find: "= whole.sum;"
      replace: "= through<DTYPE>(whole.sum);"
    - name: nan_dropped
      class: nan
      find: "x > y || x != x ? x : y"
      replace: "__builtin_fmaxf(x, y)"
    - name: nan_forgotten
      class: nan
      find: "x > y || x != x ? x : y"
      replace: "x > y ? x : y"
    - name: nan_skipped_in_sum
      class: nan
      find: "partial.add({value, value});"
      replace: "partial.add({value == value ? value : 0.0F, value});"
    - name: maximum_of_magnitudes
      class: sign
      find: "partial.add({value, value});"
      replace: "partial.add({value, __builtin_fabsf(value)});"
    - name: sum_written_past_end
      class: overrun
      find: "Team team;"
      replace: "Team team;\n  sums[rows] = 0.0F;"
    - name: sum_written_before_start
      class: overrun
      find: "Team team;"
      replace: "Team team;\n  sums[-1] = 0.0F;"
    - name: truncating_maximum
      class: cast
      find: "static_cast<DTYPE>(whole.maximum)"
      replace: "truncated<DTYPE>(whole.maximum)"
      equivalent: >-
        The maximum is one of the inputs, so its dtype holds it exactly and no rounding takes place.
