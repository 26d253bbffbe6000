# Liger's RMS norm with its gradients, through its own wrapper.
version: 1
name: liger_rms_norm
kernel:
  toolchain: torch
  call: liger_rms_norm.py:kernel
axes:
  dtype: [bf16, f16, f32]
  width: [41, 64, 123, 256, 341, 512, 1000, 1024]
args:
  - {name: x, dtype: dtype, shape: [16, width]}
  - {name: w, dtype: dtype, shape: [width]}
  - {name: dy, dtype: dtype, shape: [16, width], role: clobbered}
  - {name: y, dtype: dtype, shape: [16, width], role: out, returned: 0}
  - {name: dx, dtype: dtype, shape: [16, width], role: out, returned: 1}
  - {name: dw, dtype: dtype, shape: [width], role: out, returned: 2}
reference:
  python: layers.py:rms_norm
