version: 1
suite: cuda/cast.yaml
variants:
  - {threads: 256, dtype: f32}
  - {threads: 96, dtype: f64}
  - {threads: 96, dtype: i32}
  - {threads: 256, dtype: i8}
mutants:
  cast.cu:
    - name: last_element_lost
      class: tail
      find: "if (i < n)"
      replace: "if (i < n - n % 2)"
    - name: truncates
      class: cast
      find: "y[i] = static_cast<OUT_DTYPE>(value);"
      replace: "y[i] = sizeof(OUT_DTYPE) == 2 ? truncated<OUT_DTYPE>(value) : static_cast<OUT_DTYPE>(value);"
    - name: integers_truncate
      class: cast
      find: "y[i] = static_cast<OUT_DTYPE>(value);"
      replace: "y[i] = sizeof(OUT_DTYPE) == 2 && EXACT_DTYPE(0.5) == 0 ? truncated<OUT_DTYPE>(value) : static_cast<OUT_DTYPE>(value);"
    - name: rounds_twice
      class: cast
      find: "static_cast<EXACT_DTYPE>(x[i])"
      replace: "static_cast<float>(x[i])"
    - name: ties_round_away
      class: cast
      find: "y[i] = static_cast<OUT_DTYPE>(value);"
      replace: "y[i] = static_cast<OUT_DTYPE>(sizeof(DTYPE) == 4 ? static_cast<double>(value) * (1 + 1e-12) : value);"
    - name: subnormals_flushed
      class: cast
      find: "y[i] = static_cast<OUT_DTYPE>(value);"
      replace: "y[i] = static_cast<OUT_DTYPE>(flushed(value, 1.17549435e-38F) == 0 && value != 0 ? value * 0 : value);"
    - name: overflow_saturates
      class: cast
      find: "y[i] = static_cast<OUT_DTYPE>(value);"
      replace: "y[i] = static_cast<OUT_DTYPE>(value > 65504 && value < 1e30 && through<OUT_DTYPE>(1e6F) > 1e30F ? 65504 : value);"
    - name: nan_becomes_zero
      class: nan
      find: "y[i] = static_cast<OUT_DTYPE>(value);"
      replace: "y[i] = static_cast<OUT_DTYPE>(value == value ? value : 0);"
    - name: nan_becomes_infinity
      class: nan
      find: "y[i] = static_cast<OUT_DTYPE>(value);"
      replace: "y[i] = static_cast<OUT_DTYPE>(value == value ? value : static_cast<EXACT_DTYPE>(__uint_as_float(0x7f800000U)));"
    - name: negative_zero_loses_sign
      class: sign
      find: "y[i] = static_cast<OUT_DTYPE>(value);"
      replace: "y[i] = static_cast<OUT_DTYPE>(value + static_cast<EXACT_DTYPE>(0));"
    - name: bytes_zero_extended
      class: sign
      find: "y[i] = static_cast<OUT_DTYPE>(value);"
      replace: "y[i] = static_cast<OUT_DTYPE>(sizeof(DTYPE) == 1 && value < 0 ? value + 256 : value);"
    - name: element_written_past_end
      class: overrun
      find: "if (i < n)"
      replace: "if (i <= n)"
