version: 1
suite: cuda/layer_norm.yaml
variants:
  - {dtype: f32, threads: 96, tile_rows: 4}
  - {dtype: f16, threads: 32, tile_rows: 1}
  - {dtype: bf16, threads: 256, tile_rows: 4}
mutants:
  layer_norm.cu:
    - name: mean_loses_a_term
      class: lost-term
      find: "sum += static_cast<float>(x[i]);"
      replace: "if (i != 300) sum += static_cast<float>(x[i]);"
    - name: variance_loses_a_term
      class: lost-term
      find: "squares += deviation"
      replace: "if (i != 300) squares += deviation"
    - name: mean_not_subtracted_in_variance
      class: lost-term
      find: "deviation = static_cast<float>(x[i]) - mean;"
      replace: "deviation = static_cast<float>(x[i]);"
    - name: mean_over_padded_width
      class: tail
      find: "block_reduce(sum, Add()) / columns"
      replace: "block_reduce(sum, Add()) / ((columns + 3) / 4 * 4)"
    - name: sample_variance
      class: tail
      find: "block_reduce(squares, Add()) / columns"
      replace: "block_reduce(squares, Add()) / (columns - 1)"
    - name: epsilon_lost
      class: stability
      find: "variance + kEpsilon"
      replace: "variance"
    - name: epsilon_outside_root
      class: stability
      find: "sqrtf(variance + kEpsilon)"
      replace: "(sqrtf(variance) + kEpsilon)"
    - name: weight_by_thread
      class: stride
      find: "weight[i]"
      replace: "weight[threadIdx.x]"
    - name: narrow_mean
      class: accumulator
      find: "= block_reduce(sum, Add()) / columns;"
      replace: "= through<DTYPE>(block_reduce(sum, Add()) / columns);"
    - name: narrow_before_affine
      class: cast
      find: "(normalised *"
      replace: "(through<DTYPE>(normalised) *"
    - name: truncating_store
      class: cast
      find: "y[i] = static_cast<DTYPE>"
      replace: "y[i] = truncated<DTYPE>"
