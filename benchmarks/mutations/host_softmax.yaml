version: 1
suite: host/softmax.yaml
variants:
  - {dtype: f32, threads: 2}
  - {dtype: f16, threads: 3}
  - {dtype: bf16, threads: 1}
mutants:
  softmax.cpp:
    - name: last_term_lost
      class: lost-term
      find: "sum += __builtin_expf"
      replace: "if (i != columns - 1 || i < 4) sum += __builtin_expf"
    - name: rescale_lost
      class: lost-term
      find: "sum *= __builtin_expf(previous - maximum);"
      replace: ""
    - name: tiles_overlap
      class: repeated-term
      find: "smaller(start + TILE, columns)"
      replace: "smaller(start + TILE + 1, columns)"
    - name: rescaled_twice
      class: repeated-term
      find: "(previous - maximum);"
      replace: "(2 * (previous - maximum));"
    - name: tail_dropped
      class: tail
      find: "start < columns;"
      replace: "start + TILE <= columns || start == 0;"
    - name: last_column_unwritten
      class: tail
      find: "int i = 0; i < columns;"
      replace: "int i = 0; i < columns - (columns % TILE == 1 || columns > 4096);"
    - name: padding_counts_as_zero
      class: mask
      find: "for (int i = 0; i < columns; ++i) {"
      replace: "sum += (TILE - 1 - (columns - 1) % TILE) * __builtin_expf(-maximum);\n  for (int i = 0; i < columns; ++i) {"
    - name: maximum_starts_at_zero
      class: mask
      find: "-__FLT_MAX__"
      replace: "0.0F"
    - name: maximum_not_subtracted
      class: stability
      find: "maximum = __builtin_fmaxf(maximum, static_cast<float>(x[i]));"
      replace: "maximum = 0.0F;"
    - name: maximum_of_first_tile_only
      class: stability
      find: "maximum = __builtin_fmaxf(maximum,"
      replace: "if (start == 0) maximum = __builtin_fmaxf(maximum,"
    - name: epsilon_in_denominator
      class: stability
      find: "/ sum)"
      replace: "/ (sum + 1e-4F))"
    - name: rows_read_one_short
      class: stride
      find: "x + row * columns"
      replace: "x + row * (columns - 1)"
    - name: narrow_accumulator
      class: accumulator
      find: "sum += __builtin_expf(static_cast<float>(x[i]) - maximum);"
      replace: "sum = through<DTYPE>(sum + __builtin_expf(static_cast<float>(x[i]) - maximum));"
    - name: narrow_denominator
      class: cast
      find: "/ sum)"
      replace: "/ through<DTYPE>(sum))"
    - name: truncating_store
      class: cast
      find: "y[i] = static_cast<DTYPE>"
      replace: "y[i] = truncated<DTYPE>"
    - name: column_written_past_end
      class: overrun
      find: "Team().run("
      replace: "y[rows * columns] = static_cast<DTYPE>(0.0F);\n  Team().run("
