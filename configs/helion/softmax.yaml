# Row softmax from an undecorated function, with the whole row at once and in a loop.
version: 1
name: helion_softmax
kernel:
  toolchain: helion
  source: ../../kernels/helion/softmax.py
  entry: softmax
  params: {block_sizes: [tile_rows], reduction_loops: [loop], num_warps: 4}
  options: {static_shapes: true}
axes:
  dtype: [f32, bf16]
  size: [{rows: 37, columns: 301}]
  tile_rows: [1, 8]
  loop: [null, 64]
where:  # Helion indexes in 32 bits by default, and has no reduction loop over one column
  - "columns >= 2"
  - "layout_of_x not in ['past_2_31', 'past_2_32']"
  - "layout_of_y not in ['past_2_31', 'past_2_32']"
args:
  - {name: x, dtype: dtype, shape: [rows, columns]}
  - {name: y, dtype: dtype, shape: [rows, columns], role: out}
reference:
  y: softmax(x, axis=-1)
