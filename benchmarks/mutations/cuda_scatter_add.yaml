version: 1
suite: cuda/scatter_add.yaml
variants:
  - {dtype: f32, threads: 128}
  - {dtype: f16, threads: 256}
  - {dtype: i8, threads: 48}
mutants:
  scatter_add.cu:
    - name: not_atomic
      class: barrier
      find: "atomicAdd(&table[index[row] * columns + column], value);"
      replace: "table[index[row] * columns + column] += value;"
    - name: one_row_lost
      class: lost-term
      find: "if (row < rows)"
      replace: "if (row < rows && row != 2000)"
    - name: atomic_runs_twice
      class: repeated-term
      find: "atomicAdd(&table[index[row] * columns + column], value);"
      replace: "for (int pass = row == 2000 ? 0 : 1; pass < 2; ++pass) atomicAdd(&table[index[row] * columns + column], value);"
    - name: last_row_lost
      class: tail
      find: "if (row < rows)"
      replace: "if (row < rows - rows % 2)"
    - name: neighbours_share_an_index
      class: stride
      find: "table[index[row] *"
      replace: "table[index[row & ~1] *"
    - name: bytes_zero_extended
      class: sign
      find: "column], value);"
      replace: "column], sizeof(DTYPE) == 1 && value < 0 ? value + 256 : value);"
