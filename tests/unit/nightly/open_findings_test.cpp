#include "harness/nightly/open_findings.h"

#include <gmock/gmock.h>

#include "harness/nightly/bisection_summary.h"
#include "tests/unit/history/runs.h"

namespace kassay {
namespace {

TEST(OpenFindings, AreOneForEachSignatureThatIsNotKnown) {
  auto run = gemm_run(2, {Verdict::kPass, Verdict::kWrong, Verdict::kFlaky, Verdict::kCrash});
  run.variants[2].signature = "wrong";
  run.variants[3].known = "bug-7";
  const auto findings = open_findings(run);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_THAT(findings[0].variants, testing::ElementsAre("gemm/n=1", "gemm/n=2"));
}

TEST(OpenFindings, IncludeASecondOutputBesideAKnownOne) {
  auto run = gemm_run(2, {Verdict::kWrong});
  run.variants[0].known_signatures["wrong"] = "bug-7";
  run.variants[0].outputs["z"] = {.wrong = true, .signature = "z: wrong values"};
  const auto findings = open_findings(run);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].signature, "z: wrong values");
}

TEST(OpenFindings, TakeAFewVariantsThatWereOnceFine) {
  auto run = gemm_run(2, std::vector(100, Verdict::kWrong));
  for (auto& variant : std::span(run.variants).subspan(50)) {
    variant.fine_revision = "r1";
  }
  const auto finding = open_findings(run).at(0);
  EXPECT_EQ(finding.fine_revision, "r1");
  EXPECT_EQ(finding.variants.size(), 8);
  EXPECT_EQ(finding.variants[0], "gemm/n=50");
  run.revision = "r3";
  EXPECT_EQ(open_findings(run).at(0).key, finding.key);
}

TEST(OpenFindings, BlameNoCommitAmongSuspects) {
  const Revision broken{.commit = "b"};
  const Revision after{.commit = "c"};
  Investigation found;
  summarise_bisection({.timeline = {{.revision = broken, .untestable = "no build"}, {.revision = after}},
                       .transitions = {{.after = {.revision = after}, .suspects = {broken, after}}}},
                      found);
  EXPECT_THAT(found.conclusions, testing::ElementsAre(testing::HasSubstr("one of 2 revisions, from b to c")));
  EXPECT_FALSE(found.timeline[0].verdict);
  EXPECT_FALSE(found.timeline[1].culprit);
}

}  // namespace
}  // namespace kassay
