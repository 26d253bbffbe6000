#include <gmock/gmock.h>

#include "harness/nightly/open_findings.h"
#include "harness/results/condition.h"
#include "harness/results/signature.h"

namespace kassay {
namespace {

VariantResult failed_compile(const std::string& suite, const std::string& message) {
  return {.suite = suite, .verdict = Verdict::kCompileAssert, .signature = signature_of(message), .detail = message};
}

TEST(CauseKey, IsOneForAMessageWhateverItsTypesAndSuite) {
  const std::string key = cause_key(failed_compile("a", "no layout for float in the loop"));
  for (const std::string type : {"f16", "bf16", "f8E4M3FN", "i8", "u8", "16x32xf32", "unsigned int", "half_t", "float4",
                                 "__nv_bfloat16", "cutlass::bfloat16_t", "fp8_e4_t", "float8_e5m2", "_Float16"}) {
    EXPECT_EQ(cause_key(failed_compile("b", "no layout for " + type + " in the loop")), key) << type;
  }
  EXPECT_NE(cause_key(failed_compile("a", "no layout for internal in the loop")), key);
}

TEST(CauseKey, KeepsGeneralWordsAndWrongValuesToTheirSuite) {
  for (const char* message :
       {"the compiler died of SIGSEGV", "RuntimeError: PassManager::run failed", "AssertionError"}) {
    EXPECT_NE(cause_key(failed_compile("a", message)), cause_key(failed_compile("b", message))) << message;
  }
  EXPECT_NE(cause_key({.suite = "a", .verdict = Verdict::kWrong, .signature = "y: wrong values"}),
            cause_key({.suite = "b", .verdict = Verdict::kWrong, .signature = "y: wrong values"}));
}

TEST(Signature, KeepsItsTextAndIsShownWithItsDivisions) {
  const auto finding = failed_compile("a", "cannot prove tx // 32 < n in /src/a.cc or //src/b.cc");
  EXPECT_EQ(finding.signature, "cannot prove tx PATH N < n in PATH or PATH");
  EXPECT_EQ(readable_signature(finding), "cannot prove tx // N < n in PATH or PATH");
}

TEST(OpenFindings, AreOneForEachCauseAndStart) {
  RunResults run{.variants = {failed_compile("a", "no layout for f16"), failed_compile("b", "no layout for f32")},
                 .revision = "r3"};
  EXPECT_EQ(open_findings(run).size(), 1);
  run.variants[1].fine_revision = "r2";
  EXPECT_EQ(open_findings(run).size(), 2);
}

TEST(Condition, NamesEveryAxisThatCouldBeTheCause) {
  const Json fails{{"tile_m", 128}, {"tile_n", 16}, {"warps", 4}};
  const Json passes{{"tile_m", 64}, {"tile_n", 64}, {"warps", 4}};
  const Json decides{{"tile_m", 128}, {"tile_n", 64}, {"warps", 4}};
  EXPECT_EQ(infer_condition({&fails}, {&passes}), "tile_m = 128 and tile_n = 16");
  EXPECT_EQ(infer_condition({&fails}, {&passes, &decides}), "tile_n = 16");
}

}  // namespace
}  // namespace kassay
