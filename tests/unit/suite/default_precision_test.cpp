#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/inputs/drawn_case.h"
#include "references/encoding.h"

namespace kassay {
namespace {

struct Kernel {
  std::string keys;
  std::string source;
  std::string dtype = "f32";
  std::string more = "reference: {y: a * b}";
};

Invocation resolved(const Kernel& kernel, const std::string& arch = "") {
  const TemporaryFolder folder;
  write_file(folder.path() / "k.py", kernel.source);
  write_file(folder.path() / "helion.py", "");
  const std::string text = fmt::format(
      "kernel: {{source: k.py, entry: k, {0}}}\n{2}\nargs:\n"
      "  - {{name: a, dtype: {1}, shape: [1]}}\n"
      "  - {{name: b, dtype: {1}, shape: [1]}}\n"
      "  - {{name: y, dtype: f32, shape: [1], role: out}}\n",
      kernel.keys, kernel.dtype, kernel.more);
  Invocation invocation = resolve(select_variants({parse_suite(text, folder.path() / "s.yaml")}, {}).front());
  invocation.set_architecture(arch);
  return invocation;
}

bool accepts_zero(const Kernel& kernel, float a, float b) {
  const Invocation invocation = resolved(kernel);
  const auto tensor = [](const float& value) {
    return share(decode_tensor(reinterpret_cast<const std::byte*>(&value), {1}, DType::kF32));
  };
  const float zero = 0;
  return expect_outputs(invocation, {{"a", tensor(a)}, {"b", tensor(b)}}, InputKind::kNormal, invocation.precision, {})
      .outputs.at("y")
      .accepts(reinterpret_cast<const std::byte*>(&zero));
}

const std::string kCuda = "toolchain: cuda, grid: [1], block: [1]";
const std::string kTriton = "toolchain: triton, grid: [1]";

TEST(DefaultPrecisionTest, Fp8ProductsAreCoarseOnAdaAndHopperAlone) {
  const Kernel fp8{kTriton, "", "e4m3"};
  EXPECT_TRUE(resolved(fp8, "sm_89").precision.fp8_fast);
  EXPECT_TRUE(resolved(fp8, "sm_90a").precision.fp8_fast);
  EXPECT_FALSE(resolved(fp8, "sm_100a").precision.fp8_fast);
  EXPECT_FALSE(resolved({kTriton, "", "f16"}, "sm_90a").precision.fp8_fast);
  EXPECT_FALSE(
      resolved({kTriton, "", "e4m3", "reference: {y: a}\nprecision: {accumulate: f32}"}, "sm_90a").precision.fp8_fast);
}

TEST(DefaultPrecisionTest, FastMathFollowsFlagsOptionsAndDecorators) {
  const std::string decorator = "@tilelang.jit(pass_configs={tilelang.PassConfigKey.TL_ENABLE_FAST_MATH: True})";
  EXPECT_FALSE(resolved({kCuda}).precision.flush);
  EXPECT_TRUE(resolved({kCuda + ", flags: [--use_fast_math]"}).precision.flush);
  EXPECT_FALSE(resolved({"toolchain: tilelang", "# " + decorator}).precision.flush);
  EXPECT_TRUE(resolved({"toolchain: tilelang", decorator}).precision.flush);
  EXPECT_TRUE(resolved({"toolchain: tilelang, options: {tl.enable_fast_math: true}"}).precision.flush);
  EXPECT_FALSE(resolved({"toolchain: tilelang, options: {tl.enable_fast_math: false}", decorator}).precision.flush);
}

TEST(DefaultPrecisionTest, TritonsSquareRootMayFlushOnlyASubnormal) {
  const std::string root = "reference: {y: sqrt(a)}";
  EXPECT_TRUE(accepts_zero({kTriton, "", "f32", root}, 1e-40F, 0));
  EXPECT_FALSE(accepts_zero({kTriton, "", "f32", root}, 2e-38F, 0));
  EXPECT_FALSE(accepts_zero({kTriton, "", "f32", root + "\nprecision: {math: precise}"}, 1e-40F, 0));
  EXPECT_FALSE(accepts_zero({kCuda, "", "f32", root}, 1e-40F, 0));
}

TEST(DefaultPrecisionTest, FdividefMayGiveZeroOnlyForAHugeDivisor) {
  const std::string quotient = "reference: {y: a / b}";
  EXPECT_TRUE(accepts_zero({kCuda, "__fdividef(a, b)", "f32", quotient}, 1e38F, 1e38F));
  EXPECT_FALSE(accepts_zero({kCuda, "__fdividef(a, b)", "f32", quotient}, 1e37F, 1e37F));
  EXPECT_FALSE(accepts_zero({kCuda, "a / b", "f32", quotient}, 1e38F, 1e38F));
}

TEST(DefaultPrecisionTest, AnAdaptersNameDecidesNothing) {
  const Precision precision = resolved({"toolchain: ./helion.py"}).precision;
  EXPECT_FALSE(precision.tf32 || precision.approximate);
}

}  // namespace
}  // namespace kassay
