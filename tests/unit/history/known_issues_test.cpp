#include "harness/history/known_issues.h"

#include <gmock/gmock.h>

#include "harness/support/error.h"
#include "tests/unit/history/runs.h"

namespace kassay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

RunResults with_known(const std::string& more_keys, const std::vector<Verdict>& verdicts) {
  auto run = gemm_run(1, verdicts);
  const std::string text = "known:\n- {suite: gemm, signature: wrong, link: bug-7, " + more_keys + "}";
  apply_known_issues(run, parse_known_issues(parse_yaml(text, "known.yaml")), "2026-03-01");
  return run;
}

TEST(KnownIssues, AcceptOnlyWhereTheConditionHolds) {
  const auto run = with_known("condition: n == 1", {Verdict::kPass, Verdict::kWrong});
  EXPECT_EQ(run.variants[1].known, "bug-7");
  EXPECT_EQ(exit_status(run), kExitFine);
  EXPECT_TRUE(run.notices.empty());
  EXPECT_EQ(exit_status(with_known("condition: n == 1", {Verdict::kWrong, Verdict::kWrong})), kExitFinding);
  EXPECT_EQ(exit_status(with_known("series: trunk", {Verdict::kWrong})), kExitFinding);
}

TEST(KnownIssues, ReportAnotherSignature) {
  const auto run = with_known("", {Verdict::kCrash});
  EXPECT_EQ(exit_status(run), kExitFinding);
  EXPECT_THAT(run.notices, ElementsAre(HasSubstr("another signature")));
}

TEST(KnownIssues, ReportAnUnexpectedPass) {
  EXPECT_THAT(with_known("condition: n < 2", {Verdict::kPass, Verdict::kWrong}).notices,
              ElementsAre(HasSubstr("unexpected pass of 1 variant")));
  EXPECT_THAT(with_known("", {Verdict::kPass}).notices, ElementsAre(HasSubstr("unexpected pass")));
  EXPECT_TRUE(with_known("", {Verdict::kPass, Verdict::kWrong}).notices.empty());
}

TEST(KnownIssues, HoldThroughTheirLastDay) {
  EXPECT_EQ(exit_status(with_known("expiry: 2026-03-01", {Verdict::kWrong})), kExitFine);
  const auto run = with_known("expiry: 2026-02-28", {Verdict::kWrong});
  EXPECT_EQ(exit_status(run), kExitFinding);
  EXPECT_THAT(run.notices, ElementsAre(HasSubstr("expired on 2026-02-28")));
}

TEST(KnownIssues, AMistakenConditionAcceptsNothing) {
  const auto run = with_known("condition: threads == 1", {Verdict::kWrong});
  EXPECT_EQ(exit_status(run), kExitFinding);
  EXPECT_THAT(run.gaps, ElementsAre(HasSubstr("known.yaml:2:")));
}

TEST(KnownIssues, MistakesNameTheirLine) {
  for (const char* keys : {"expiry: 2026-02-30", "expires: 2026-02-01", "condition: n =="}) {
    EXPECT_THAT([&] { with_known(keys, {}); }, testing::ThrowsMessage<UsageError>(HasSubstr("known.yaml:2:"))) << keys;
  }
  EXPECT_THROW(parse_known_issues(parse_yaml("version: 2", "known.yaml")), UsageError);
}

}  // namespace
}  // namespace kassay
