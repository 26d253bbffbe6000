"""A small host suite whose faults come from the compiler, and results made up for tests of scale."""

import itertools
import json

KERNEL = """
extern "C" void scale(const float* x, float* y, int n) {
#ifdef SHORT_LOOP
  if (UNROLL == 4) n -= n % 4;
#endif
  for (int i = 0; i < n; ++i) y[i] = 2 * x[i];
}
"""
SUITE = """
version: 1
name: scale
kernel: {toolchain: host, source: scale.cpp, entry: scale, params: {UNROLL: unroll}}
axes:
  unroll: [1, 2, 4]
  n: [64, 67]
args:
  - {name: x, dtype: f32, shape: [n]}
  - {name: y, dtype: f32, shape: [n], role: out}
  - {name: n, dtype: i32}
reference:
  y: 2 * x
"""
GOOD_COMPILER = '#!/bin/sh\nexec c++ "$@"\n'
BAD_COMPILER = '#!/bin/sh\nexec c++ -DSHORT_LOOP "$@"\n'
MISCOMPILED = "scale/n=67,unroll=4"


def write_suite(kassay):
    """Writes scale.yaml, and the compilers `good` and `bad`."""
    kassay.write("scale.cpp", KERNEL)
    kassay.write("good", GOOD_COMPILER, executable=True)
    kassay.write("bad", BAD_COMPILER, executable=True)
    return kassay.write("scale.yaml", SUITE)


def by_id(variants, field):
    return {variant["id"]: variant.get(field) for variant in variants}


def write_results(folder, variants, **more):
    folder.mkdir(parents=True, exist_ok=True)
    results = {"schema": 1, "started": "2026-01-01T02:00:00Z", "variants": variants, **more}
    (folder / "results.json").write_text(json.dumps(results))


def many_variants():
    """100,000, of which the 1,000 with threads = 256 and tile = 16 are wrong."""
    axes = {"threads": range(32, 352, 32), "tile": range(8, 88, 8), "dtype": ["f16", "bf16"], "n": range(1, 501)}
    picture = {"output": "c", "rows": 64, "columns": 64, "grid_rows": 16, "grid_columns": 16}
    fault = {"verdict": "wrong", "signature": "wrong values in c", "detail": "c[32, 0] is 1, not 2", "log": "x" * 4000}
    fault["error_map"] = {**picture, "percent_wrong": [0] * 128 + [100] * 128}
    for values in itertools.product(*axes.values()):
        params = dict(zip(axes, values, strict=True))
        name = "gemm/" + ",".join(f"{axis}={value}" for axis, value in sorted(params.items()))
        variant = {"id": name, "suite": "gemm", "params": params, "verdict": "pass", "error_ratio": 0.1}
        yield {**variant, **(fault if values[:2] == (256, 16) else {})}
