version: 1
suite: cuda/gemm_int4.yaml
variants:
  - {out_dtype: f32, threads: 128, tile_k: 32}
  - {out_dtype: bf16, threads: 256, tile_k: 64}
mutants:
  gemm_int4.cu:
    - name: last_byte_lost
      class: lost-term
      find: "packed_row < k / 2 &&"
      replace: "packed_row < max(k / 2 - 1, 1) &&"
    - name: low_nibble_used_twice
      class: repeated-term
      find: "widen_nibble(byte >> 4)"
      replace: "widen_nibble(byte & 15)"
    - name: k_tail_dropped
      class: tail
      find: "k0 < k;"
      replace: "k0 + TILE_K <= k || k0 == 0;"
    - name: packed_offset_quartered
      class: stride
      find: "= k0 / 2 +"
      replace: "= k0 / 4 +"
    - name: nibbles_swapped
      class: swizzle
      find: "const int byte = packed_row < k / 2 && column < n ? packed[packed_row * n + column] : 0;"
      replace: "const int raw = packed_row < k / 2 && column < n ? packed[packed_row * n + column] : 0;\n      const int byte = raw >> 4 | (raw & 15) << 4;"
    - name: no_sign_extension
      class: sign
      find: "(nibble ^ 8) - 8"
      replace: "nibble"
    - name: minus_eight_read_as_eight
      class: sign
      find: "(nibble ^ 8) - 8"
      replace: "nibble > 8 ? nibble - 16 : nibble"
    - name: byte_sign_extended
      class: sign
      find: "const unsigned char* packed"
      replace: "const signed char* packed"
    - name: high_nibble_by_division
      class: sign
      find: "widen_nibble(byte >> 4)"
      replace: "widen_nibble(static_cast<signed char>(byte) / 16 & 15)"
    - name: packed_row_unmasked
      class: mask
      find: "packed_row < k / 2 && column < n"
      replace: "column < n"
      equivalent: >-
        Any byte unpacks to finite values, and A is zero past k, so each extra product is exactly 0. No value changes:
        the stray reads are work for a memory checker.
