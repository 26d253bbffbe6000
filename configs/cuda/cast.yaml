# Conversions between dtypes, compared bit for bit.
version: 1
name: cuda_cast
kernel:
  toolchain: cuda
  source: ../../kernels/cuda/cast.cu
  entry: cast
  params: {DTYPE: dtype, EXACT_DTYPE: exact_dtype, OUT_DTYPE: out_dtype, THREADS: threads, ITEMS: items}
  grid: ["cdiv(n, threads * items)"]
  block: [threads]
axes:
  types:
    - {dtype: f32, exact_dtype: f32, out_dtype: f16}
    - {dtype: f32, exact_dtype: f32, out_dtype: bf16}
    - {dtype: f64, exact_dtype: f64, out_dtype: f32}
    - {dtype: f64, exact_dtype: f64, out_dtype: f16}
    - {dtype: f16, exact_dtype: f32, out_dtype: bf16}
    - {dtype: bf16, exact_dtype: f32, out_dtype: f16}
    - {dtype: e4m3, exact_dtype: f32, out_dtype: f16}
    - {dtype: e5m2, exact_dtype: f32, out_dtype: f32}
    - {dtype: i32, exact_dtype: i32, out_dtype: bf16}
    - {dtype: i64, exact_dtype: i64, out_dtype: f32}
    - {dtype: i8, exact_dtype: i32, out_dtype: i32}
  tile: [{threads: 96, items: 1}, {threads: 256, items: 4}]
  n: [7, 3072, 10007]
args:
  - {name: x, dtype: dtype, shape: [n], specials: [nan, inf, subnormal]}
  - {name: y, dtype: out_dtype, shape: [n], role: out}
  - {name: n, dtype: i32}
reference:
  y: cast(x, out_dtype)
