# GCC bug 110381. Wrong at -O2 with g++ 12.2 and 12.3; right at -O0, and with 12.4 and 13.2.
version: 1
name: gcc_110381
kernel:
  toolchain: host
  source: ../../kernels/cases/gcc_110381.cpp
  entry: sum_triples
  flags: ["-{opt}"]
axes:
  opt: [O0, O2]
args:
  - {name: triples, dtype: f64, shape: [8, 3]}
  - {name: total, dtype: f64, shape: [1], role: out}
reference:
  total: sum(triples)
