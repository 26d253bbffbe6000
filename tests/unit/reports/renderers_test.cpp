#include "reports/renderers.h"

#include <gmock/gmock.h>

#include "reports/markup.h"
#include "tests/unit/history/runs.h"

namespace kassay {
namespace {

TEST(Markup, LeavesTextAsText) {
  EXPECT_EQ(xml_text("<a b=\"c\">&\x1b[31m\x01\xff"), "&lt;a b=&quot;c&quot;&gt;&amp;\\x01\\xff");
  EXPECT_EQ(markdown_text("tile_n | _x_\n![a](b) <b>"), "tile_n \\| \\_x\\_ !\\[a\\](b) &lt;b&gt;");
  EXPECT_EQ(markdown_code("`a``\nb"), "``` `a`` b ```");
  EXPECT_EQ(markdown_block("```\n# out"), "````text\n```\n# out\n````\n");
}

TEST(Digest, PutsWhatIsNewFirstAndWhatIsKnownLast) {
  auto run = gemm_run(2, {Verdict::kCrash, Verdict::kTimeout, Verdict::kWrong, Verdict::kWrong, Verdict::kPass});
  run.earlier = {{}};
  run.variants[0].known = "bug-7";
  run.variants[3].change = "new";
  run.variants[4].change = "fixed";
  run.variants[4].was = Verdict::kWrong;
  run.lost = {{"gemm/n=9", "gemm", Verdict::kPass, "missing"}};
  const auto digest = make_digest({&run, 1});
  EXPECT_EQ(digest.headline,
            "1 new finding, 1 standing finding, coverage lost in 1 variant, 1 variant fixed, 1 known issue");
  std::vector<Topic> topics;
  std::ranges::transform(digest.items, std::back_inserter(topics), &DigestItem::topic);
  EXPECT_EQ(topics, (std::vector{Topic::kNew, Topic::kLost, Topic::kFixed, Topic::kFinding, Topic::kKnown}));
  EXPECT_EQ(digest.items[0].variants[0]->id, "gemm/n=3");
  EXPECT_THAT(digest.items[0].facts, testing::Contains("1 of them new"));
}

TEST(Junit, IsGreenOnlyWhenTheExitStatusIs) {
  std::vector runs(8, gemm_run(1, {Verdict::kPass, Verdict::kUnsupported}));
  runs[1].variants[0] = gemm_variant(0, Verdict::kWrong);
  runs[2].variants[0].verdict = Verdict::kInconclusive;
  runs[3].gaps = {"shard 2/2 is missing"};
  runs[4].lost = {{"gemm/n=9", "gemm", Verdict::kPass, "missing"}};
  runs[5].interrupted = true;
  runs[6].variants[0].verdict = Verdict::kUnsupported;
  runs[7].variants[0] = gemm_variant(0, Verdict::kWrong);
  runs[7].variants[0].known = "bug-7";
  for (const auto& run : runs) {
    const std::string xml = render_junit({&run, 1});
    const bool green = xml.find("<failure") == std::string::npos && xml.find("<error") == std::string::npos;
    EXPECT_EQ(green, exit_status(run) == kExitFine) << xml;
  }
}

TEST(Markdown, FitsAJobSummaryAndStillShowsEveryTopic) {
  auto run = gemm_run(1, std::vector(60, Verdict::kCompileError));
  for (auto& variant : run.variants) {
    variant.signature = variant.id + std::string(1000, '`');
    variant.detail = std::string(20'000, '\xff');
  }
  run.variants.push_back(gemm_variant(99, Verdict::kError));
  const std::string text = render_markdown(make_digest({&run, 1}));
  EXPECT_LE(text.size(), kMarkdownBytes);
  EXPECT_THAT(text, testing::AllOf(testing::HasSubstr("more, in `report.html`"),
                                   testing::HasSubstr("## Could not tell"), testing::HasSubstr("| gemm | 60 | 1 |")));
}

TEST(Html, StaysSmallWhenEveryVariantHasALongLog) {
  auto run = gemm_run(1, std::vector(1000, Verdict::kCompileError));
  for (auto& variant : run.variants) {
    variant.log = std::string(16'000, 'x');
  }
  const std::string page =
      render_html(make_digest({&run, 1}), RunFolders::kBesideThePage, KASSAY_SOURCE_DIR "/reports/templates");
  EXPECT_LT(page.size(), 7'000'000);
  EXPECT_NE(page.find(R"("abridged":true)"), std::string::npos);
}

}  // namespace
}  // namespace kassay
