#include "harness/nightly/leads.h"

#include <gmock/gmock.h>

#include "tests/unit/history/runs.h"

namespace kassay {
namespace {

TEST(Leads, AreOneForEachSignatureThatIsNotKnown) {
  auto run = gemm_run(2, {Verdict::kPass, Verdict::kWrong, Verdict::kFlaky, Verdict::kCrash});
  run.variants[2].signature = "wrong";
  run.variants[3].known = "bug-7";
  const auto leads = find_leads(run);
  ASSERT_EQ(leads.size(), 1);
  EXPECT_THAT(leads[0].variants, testing::ElementsAre("gemm/n=1", "gemm/n=2"));
}

TEST(Leads, IncludeASecondOutputBesideAKnownOne) {
  auto run = gemm_run(2, {Verdict::kWrong});
  run.variants[0].known_signatures["wrong"] = "bug-7";
  run.variants[0].outputs["z"] = {.wrong = true, .signature = "z: wrong values"};
  const auto leads = find_leads(run);
  ASSERT_EQ(leads.size(), 1);
  EXPECT_EQ(leads[0].signature, "z: wrong values");
  EXPECT_EQ(leads[0].own_signature, "wrong");
}

TEST(Leads, TakeAFewVariantsThatWereOnceFine) {
  auto run = gemm_run(2, std::vector(100, Verdict::kWrong));
  for (auto& variant : std::span(run.variants).subspan(50)) {
    variant.fine_revision = "r1";
  }
  const auto lead = find_leads(run).at(0);
  EXPECT_EQ(lead.fine_revision, "r1");
  EXPECT_EQ(lead.variants.size(), 8);
  EXPECT_EQ(lead.variants[0], "gemm/n=50");
  run.revision = "r3";
  EXPECT_EQ(find_leads(run).at(0).key, lead.key);
}

TEST(Leads, BlameNoCommitAmongSuspects) {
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
