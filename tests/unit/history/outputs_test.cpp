// Variants with several outputs, and the precision that a pass meets, from one run to the next.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/history/database.h"
#include "harness/history/known_issues.h"
#include "harness/history/review.h"
#include "harness/results/findings.h"
#include "harness/results/results_json.h"
#include "reports/renderers.h"
#include "reports/terminal.h"
#include "tests/unit/history/runs.h"

namespace kassay {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// One variant with the outputs y and z, of which those named in `wrong` are wrong.
RunResults run_with_wrong(int day, const std::string& wrong) {
  RunResults run = gemm_run(day, {wrong.empty() ? Verdict::kPass : Verdict::kWrong});
  VariantResult& variant = run.variants[0];
  variant.smallest_error = 0.0078;
  variant.outputs = {{"y", {.smallest_error = 0.0078}}, {"z", {.smallest_error = 0.00025}}};
  for (const char letter : wrong) {
    const std::string name(1, letter);
    variant.outputs[name] = {.wrong = true, .signature = name + ": wrong values", .detail = name + "[7] is off"};
  }
  if (!wrong.empty()) {
    variant.signature = variant.outputs[wrong.substr(0, 1)].signature;
    variant.detail = variant.outputs[wrong.substr(0, 1)].detail;
  }
  return run;
}

RunResults run_meeting(int day, const std::string& precision, int rank) {
  RunResults run = run_with_wrong(day, "");
  run.variants[0].precision_met = precision;
  run.variants[0].precision_rank = rank;
  return run;
}

RunResults accepting(const std::string& outputs, RunResults run) {
  std::vector<KnownIssue> issues;
  for (const char letter : outputs) {
    const std::string name(1, letter);
    issues.push_back({.suite = "gemm", .signature = name + ": wrong values", .link = "bug-" + name});
  }
  apply_known_issues(run, issues, "2026-03-01");
  return run;
}

std::vector<std::string> every_report(const RunResults& run) {
  const Digest digest = make_digest({&run, 1});
  return {render_terminal(run, false), render_markdown(digest), render_junit({&run, 1}),
          render_html(digest, RunFolders::kBesideThePage, KASSAY_SOURCE_DIR "/reports/templates")};
}

class Outputs : public testing::Test {
 protected:
  [[nodiscard]] RunResults after_history(RunResults run) const {
    review(run, {.history = history});
    EXPECT_THAT(run.gaps, testing::IsEmpty());
    return run;
  }
  [[nodiscard]] RunResults after_baseline(const RunResults& baseline, RunResults run) const {
    write_results(baseline, folder.path());
    review(run, {.baseline = folder.path()});
    return run;
  }

  TemporaryFolder folder;
  fs::path history = folder.path() / "history.sqlite";
};

TEST_F(Outputs, AreInResultsJson) {
  RunResults run = run_with_wrong(1, "z");
  run.settings.must_see = 0.02;
  write_results(run, folder.path());
  const Json outputs = Json::parse(read_file(folder.path() / "results.json"))["variants"][0]["outputs"];
  EXPECT_EQ(outputs["y"], Json({{"smallest_error", 0.0078}, {"wrong", false}}));
  EXPECT_EQ(outputs["z"]["wrong"], true);
  const RunResults loaded = read_results(folder.path());
  EXPECT_EQ(loaded.variants[0].outputs.at("z").detail, "z[7] is off");
  EXPECT_THAT(rerun_command(loaded, loaded.variants[0]), HasSubstr("--must-see 0.02"));
}

TEST_F(Outputs, ThatAreWrongAreAllInEveryReport) {
  EXPECT_THAT(every_report(run_with_wrong(1, "yz")),
              testing::Each(AllOf(HasSubstr("y: wrong values"), HasSubstr("y[7] is off"), HasSubstr("z: wrong values"),
                                  HasSubstr("z[7] is off"))));
}

TEST_F(Outputs, HaveTheirWeakestPassInEveryReport) {
  RunResults run = run_meeting(1, "multiply: bf16", 2);
  run.variants.push_back(run_meeting(1, "plain f32", 0).variants[0]);
  run.variants[1].outputs["y"].smallest_error = 0.031;
  EXPECT_THAT(every_report(run),
              testing::Each(AllOf(HasSubstr("0.031"), HasSubstr("0.00025"), HasSubstr("multiply: bf16"))));
  EXPECT_THAT(render_terminal(run, false), HasSubstr("gemm: y 0.031, z 0.00025; precision met: multiply: bf16\n"));
}

TEST_F(Outputs, MustEachBeAcceptedByAKnownIssue) {
  for (const std::string accepted : {"y", "z"}) {
    const RunResults run = accepting(accepted, run_with_wrong(1, "yz"));
    const std::string other = accepted == "y" ? "z: wrong values" : "y: wrong values";
    EXPECT_EQ(exit_status(run), kExitFinding);
    EXPECT_THAT(run.notices, ElementsAre(HasSubstr(fmt::format("bug-{}: {}", accepted, other))));
    const Digest digest = make_digest({&run, 1});
    EXPECT_EQ(digest.headline, "1 finding, 1 known issue");
    EXPECT_EQ(digest.items[0].signature, other);
  }
  EXPECT_EQ(exit_status(accepting("yz", run_with_wrong(1, "yz"))), kExitFine);
  EXPECT_EQ(exit_status(accepting("y", run_with_wrong(1, "y"))), kExitFine);
}

TEST_F(Outputs, ThatTurnWrongBesideAnotherAreAChange) {
  EXPECT_EQ(after_history(run_with_wrong(1, "y")).variants[0].change, "new");
  for (const auto& run :
       {after_history(run_with_wrong(2, "yz")), after_baseline(run_with_wrong(1, "y"), run_with_wrong(2, "yz"))}) {
    EXPECT_EQ(run.variants[0].change, "changed");
    EXPECT_EQ(run.variants[0].fine_revision, "r1");
    const Digest digest = make_digest({&run, 1});
    EXPECT_EQ(digest.headline, "1 changed finding, 1 standing finding");
    EXPECT_EQ(digest.items[0].signature, "z: wrong values");
  }
  EXPECT_EQ(after_history(run_with_wrong(3, "yz")).variants[0].change, "same");
  const auto mended = after_history(run_with_wrong(4, "y")).variants[0];
  EXPECT_EQ(mended.change, "changed");
  EXPECT_THAT(mended.was_other_signatures, ElementsAre("z: wrong values"));
}

TEST_F(Outputs, AFallToALooserPrecisionIsReportedAndARiseIsNot) {
  EXPECT_EQ(after_history(run_meeting(1, "tight", 0)).variants[0].change, "same");
  for (const auto& run : {after_history(run_meeting(2, "loose", 2)),
                          after_baseline(run_meeting(1, "tight", 0), run_meeting(2, "loose", 2))}) {
    EXPECT_EQ(run.variants[0].change, "changed");
    EXPECT_EQ(exit_status(run), kExitFine);
    EXPECT_THAT(render_terminal(run, false), HasSubstr("met tight, now only loose"));
    EXPECT_THAT(render_markdown(make_digest({&run, 1})), HasSubstr("## Fell to a looser precision"));
  }
  EXPECT_EQ(after_history(run_meeting(3, "tight", 0)).variants[0].change, "same");
}

TEST_F(Outputs, AHistoryOfSchemaOneOpensWholeAndShowsNoFalseChange) {
  EXPECT_EQ(after_history(run_with_wrong(1, "yz")).variants[0].change, "new");
  Database(history).execute(R"sql(
      ALTER TABLE results DROP COLUMN other_signatures;
      ALTER TABLE results DROP COLUMN precision_met;
      ALTER TABLE results DROP COLUMN precision_rank;
      ALTER TABLE results DROP COLUMN derived;
      PRAGMA user_version = 1)sql");
  const auto variant = after_history(run_with_wrong(2, "yz")).variants[0];
  EXPECT_EQ(variant.change, "same");
  EXPECT_EQ(variant.since, "2026-01-01T02:00:00Z");
  EXPECT_EQ(Database(history).ask("SELECT count(*) FROM results"), "2");
}

}  // namespace
}  // namespace kassay
