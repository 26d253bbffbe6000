// What TileLang's programs may hold. tilelang_writer.h says how they are written.

#include "harness/generator/emitters/emitters.h"
#include "harness/generator/emitters/tilelang_writer.h"
#include "harness/support/text.h"

namespace kassay::generator {
namespace {

std::string write_tilelang(const Program& program) { return TileLangWriter(program).write(); }

Json tilelang_keys(const Program& /*program*/) { return Json::object(); }

// TileLang decides for all kernels of a T.prim_func at once whether their pipelines get warps of their own.
bool has_pipeline(const Program& program) {
  return std::ranges::any_of(program.statements, [](const Statement& statement) {
    return statement.style == "pipelined" || contains(statement.style, "_stage");
  });
}

Dialect usual_tilelang() {
  using enum DType;
  return {
      .toolchain = "tilelang",
      .file = "kernel.py",
      .dtypes = {kBool, kI8, kU8, kI16, kU16, kI32, kI32, kI32, kU32, kI64, kU64, kF16, kF16, kBF16, kF32, kF32, kF64},
      .extents = {1, 2, 3, 4, 8, 16, 16, 24, 32, 32, 32, 33, 48, 64, 64, 64, 96, 128, 256},
      .product_extents = {{16, 16, 32, 32, 48, 64, 64, 64, 128},
                          {8, 16, 16, 16, 24, 32, 32, 32, 40, 48, 56, 64, 64, 96, 128},
                          {16, 32, 32, 64}},
      .inverts_booleans = true,
      .guards_only_tails = true,
      .functions = 3,
      .matrix_functions = 16,
      .matrix_numbers = 2,
      .isolates_functions = true,
      .is_exclusive = has_pipeline,
      .least_steps = 2,
      .most_steps = 5,
      .weights = {{"elementwise", 6},
                  {"casts", 2},
                  {"indices", 2},
                  {"memory", 3},
                  {"layouts", 2},
                  {"reductions", 5},
                  {"orders", 1},
                  {"dots", 3},
                  {"atomics", 2},
                  {"control", 2},
                  {"recurrences", 1}},
      .matrix_repeats = {{"indices", 3},
                         {"memory", 3},
                         {"layouts", 3},
                         {"reductions", 4},
                         {"dots", 9},
                         {"atomics", 3},
                         {"recurrences", 1}},
      .settings = {{"threads", {"128", "32", "64", "96", "128", "128", "256", "256"}}},
      .styles = {{Kind::kLoad,
                  {"copy", "copy", "shared", "shared", "fragment", "copy_fragment", "slice", "columns", "first_columns",
                   "swizzled", "vectorized", "safe_value", "fill", "fill", "part"}},
                 {Kind::kStore, {"copy", "copy", "result", "slice", "columns", "tail", "vectorized"}},
                 {Kind::kIota, {"fragment"}},
                 {Kind::kApply, {"fragment", "fragment", "scalar", "rows", "vectorized", "inline", "eager"}},
                 {Kind::kCast, {"fragment", "scalar", "vectorized", "inline", "copy", "copy_fragment", "bits"}},
                 {Kind::kExpand, {"fragment", "vectorized"}},
                 {Kind::kTranspose, {"whole", "fragment"}},
                 {Kind::kReshape, {"view", "view", "view_fragment"}},
                 {Kind::kFlip, {"negative", "vectorized"}},
                 {Kind::kVariable, {"fragment"}},
                 {Kind::kReduce, {"shared", "kept_axis", "warp", "warp"}},
                 {Kind::kScan, {"slice", "columns", "first_columns", "fragment"}},
                 {Kind::kDot,
                  {"FullRow", "FullCol", "registers", "right_registers", "columns", "first_columns", "clear"}},
                 {Kind::kAtomic, {"ordered", "shared"}},
                 {Kind::kLoop, {"pipelined", "pipelined", "one_stage", "three_stages", "unrolled", "while", "break"}}},
      .mostly_styled = {Kind::kTranspose, Kind::kReshape, Kind::kFlip, Kind::kScan, Kind::kDot, Kind::kLoop},
      .odd_styles = {"odd_rows", "odd_width"},
      .forms = {"onto", "dense", "pipelined"},
      .write = write_tilelang,
      .keys = tilelang_keys,
      .hunt_flag = "--kassay-lean",
      .refusals = {"no available layout found", "XOR-butterfly", "No valid warp partition", "Inconsistent layouts",
                   "SMEM layout is not a bijection", "LegalizeNegativeIndex: negative index",
                   "Cannot lower a required shared-memory sync", "warp_(row|col)_tiles must be",
                   "must equal num_warps"},
      .internal_errors =
          "Compilation error:|detected in the compilation of|Cannot convert type|"
          "cannot make uint from negative|exceeds maximum of|Unresolved call",
      .shows_passes = true};
}

// Sizes that the threads cannot share evenly. A release should get each right or refuse it.
Dialect doubtful_tilelang() {
  Dialect dialect = usual_tilelang();
  dialect.dtypes = {DType::kI8, DType::kI32, DType::kF16, DType::kBF16, DType::kF32};
  dialect.extents = {3, 12, 16, 24, 32, 48, 64, 96};
  dialect.matrix_functions = 12;
  dialect.weights = {{"reductions", 1}, {"dots", 1}};
  dialect.matrix_repeats = {{"dots", 3}};
  dialect.settings = {{"threads", {"48", "96", "128", "192", "256", "384"}}};
  dialect.styles = {{Kind::kLoad, {"odd_columns"}}};
  dialect.odd_styles = {"odd_rows", "odd_width", "odd_extent", "odd_warp", "odd_warps", "odd_groups"};
  return dialect;
}

}  // namespace

Dialect tilelang_dialect() {
  Dialect dialect = usual_tilelang();
  dialect.doubtful = std::make_shared<const Dialect>(doubtful_tilelang());
  return dialect;
}

}  // namespace kassay::generator
