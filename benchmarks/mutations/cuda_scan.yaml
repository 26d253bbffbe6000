version: 1
suite: cuda/scan.yaml
variants:
  - {dtype: f32, threads: 96, items: 4}
  - {dtype: bf16, threads: 256, items: 1}
  - {dtype: i32, threads: 96, items: 1}
mutants:
  scan.cu:
    - name: carry_keeps_last_step_only
      class: lost-term
      find: "carry += total;"
      replace: "carry = total;"
    - name: widest_shuffle_lost
      class: lost-term
      find: "offset < 32;"
      replace: "offset < 16;"
    - name: own_warp_counted
      class: repeated-term
      find: "before += total;"
      replace: "before += total + warp_totals[w];"
    - name: tail_dropped
      class: tail
      find: "start < columns;"
      replace: "start + THREADS * ITEMS <= columns || start == 0;"
    - name: shuffle_guard_off_by_one
      class: mask
      find: "lane >= offset"
      replace: "lane > offset"
    - name: first_lane_unmasked
      class: mask
      find: "lane == 0 ? 0 : neighbour"
      replace: "neighbour"
    - name: every_block_scans_first_row
      class: stride
      find: "x += blockIdx.x * columns;"
      replace: ""
    - name: no_barrier_before_combining
      class: barrier
      find: "__syncthreads();  // The totals are written."
      replace: ""
    - name: carry_in_input_dtype
      class: accumulator
      find: "carry += total;"
      replace: "carry = static_cast<SUM_DTYPE>(static_cast<DTYPE>(carry + total));"
    - name: integer_carry_in_f32
      class: accumulator
      find: "carry += total;"
      replace: "carry = static_cast<SUM_DTYPE>(static_cast<float>(carry + total));"
    - name: integers_zero_extended
      class: sign
      find: "static_cast<SUM_DTYPE>(x[first + i])"
      replace: "(sizeof(SUM_DTYPE) == 8 ? static_cast<SUM_DTYPE>(static_cast<unsigned>(x[first + i])) : static_cast<SUM_DTYPE>(x[first + i]))"
    - name: store_unmasked
      class: overrun
      find: "if (first + i < columns) {"
      replace: "if (first + i <= columns) {"
