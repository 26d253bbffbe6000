#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "harness/writeup/writeup.h"
#include "reports/issue_markdown.h"

namespace kassay {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

ReproReport confirmed_report(const std::string& toolchain) {
  return {.suite = "gemm",
          .verdict = Verdict::kCompileAssert,
          .signature = "Not a canonical layout",
          .confirmed = true,
          .blame = {.layer = "host"},
          .toolchain = toolchain,
          .control = "threads = 128",
          .control_passed = true,
          .environment = {{"Compiler", "0.1.12"}},
          .program_name = "repro.py",
          .program = "print(1)\n",
          .bad_run = ReproRun{"0.1.12", 1, "AssertionError"}};
}

TEST(IssueMarkdown, FollowsTheFormAndNotTheToolchainsName) {
  auto report = confirmed_report("tilelang");
  EXPECT_THAT(render_issue(report), ContainsRegex("^# Assertion.*Description.*Environment.*Program.*Output"));
  report.form = {"[BUG] ", {{"Code", {"program", "output"}}, {"Empty", {"cross_checks"}}, {"Which", {"version"}}}};
  EXPECT_THAT(render_issue(report),
              AllOf(ContainsRegex("^# \\[BUG\\] .*### Code.*print.*AssertionError.*### Which\n\nTileLang 0.1.12\n$"),
                    Not(HasSubstr("Empty"))));
}

TEST(IssueMarkdown, KnowsEveryPartOfEachBuiltInForm) {
  for (const auto& toolchain : built_in_descriptors()) {
    auto report = confirmed_report(toolchain.name);
    report.form = issue_form_of(toolchain);
    EXPECT_THAT(render_issue(report), AllOf(HasSubstr("print(1)"), HasSubstr("AssertionError"), HasSubstr("0.1.12")));
  }
}

TEST(IssueMarkdown, NeverCallsAnExposedFaultARegression) {
  auto report = confirmed_report("tilelang");
  report.transitions = {{.kind = TransitionKind::kExposed,
                         .before = {.verdict = Verdict::kWrong},
                         .after = {.revision = {.commit = "b1e1e25"}, .verdict = Verdict::kCompileAssert}}};
  EXPECT_THAT(render_issue(report), AllOf(HasSubstr("older silent wrong code, now caught by an assert"),
                                          HasSubstr("b1e1e25"), Not(HasSubstr("egression"))));
}

TEST(IssueMarkdown, NamesNoCulpritAmongSuspects) {
  auto report = confirmed_report("host");
  report.transitions = {{.kind = TransitionKind::kRegression, .suspects = {{.commit = "aaa"}, {.commit = "bbb"}}}};
  EXPECT_THAT(render_issue(report), HasSubstr("one of `aaa`, `bbb`"));
}

TEST(IssueMarkdown, WarnsAtTheTop) {
  auto report = confirmed_report("cuda");
  EXPECT_THAT(render_issue(report), Not(HasSubstr("> **")));
  report.cross_checks = {{"ASan", "found a fault in the kernel", "overflow", true}};
  EXPECT_THAT(render_issue(report), ContainsRegex("^[^\n]*\n\n> \\*\\*The kernel itself has a fault"));
  report.confirmed = false;
  EXPECT_THAT(render_issue(report), ContainsRegex("^[^\n]*\n\n> \\*\\*Not run"));
}

TEST(IssueMarkdown, GoesToTheProjectThatIsBlamed) {
  auto report = confirmed_report("tilelang");
  for (const auto& [layer, compiler, project] :
       std::vector<std::array<std::string, 3>>{{"ptxas", "ptxas 13.0.88", "NVIDIA"},
                                               {"inductor", "PyTorch 2.11", "PyTorch"},
                                               {"host", "c++ (Debian 12.2.0-14) 12.2.0", "GCC"},
                                               {"host", "Debian clang version 14.0.6", "LLVM"}}) {
    report.blame = {.layer = layer, .compiler = compiler, .arch = "sm_90a"};
    EXPECT_THAT(render_issue(report), HasSubstr("- Compiler: TileLang 0.1.12\n- Compiler at fault: " + compiler +
                                                "\n- Architecture: sm_90a"));
    EXPECT_THAT(render_issue(report), HasSubstr("A report for " + project + ": <https://"));
  }
}

TEST(IssueMarkdown, SaysWhatBlameFound) {
  auto report = confirmed_report("triton");
  report.control_passed = false;
  report.found_with = "helion";
  report.same_cause = {{"attention", "No layout"}};
  report.blame = {.layer = "triton",
                  .reason = "Its <b>own</b> `assert` failed.",
                  .pass = "Coalesce",
                  .workaround = "A=1",
                  .fixed_in = "3.7.0",
                  .evidence = {{"with `a|b` *", "the fault stays"}},
                  .attachments = {{"reproducer.mlir", "a\nb\n"}}};
  const std::string issue = render_issue(report);
  EXPECT_TRUE(issue.starts_with("# Assertion in `Coalesce`: `Not a canonical layout`\n\n**Already fixed in 3.7.0."));
  EXPECT_THAT(issue, AllOf(HasSubstr("goes away with `A=1`"), HasSubstr("met through Helion"),
                           HasSubstr("Its &lt;b&gt;own&lt;/b&gt; `assert` failed."),
                           HasSubstr("| with `a\\|b` \\* | the fault stays |"), HasSubstr("`attention`: `No layout`"),
                           HasSubstr("`reproducer.mlir` (2 lines)")));
  EXPECT_FALSE(has_warning(issue));
}

TEST(IssueMarkdown, IsNotToBeSentUnlessACompilerIsBlamed) {
  auto report = confirmed_report("torch");
  report.verdict = Verdict::kWrong;
  report.blame = {};
  EXPECT_THAT(render_issue(report), Not(ContainsRegex("[Cc]ompile")));
  for (const auto& [layer, says] :
       {std::pair("kernel", "must not be filed"), std::pair("unknown", "does not decide")}) {
    report.blame = {.layer = layer, .reason = "It is wrong with nothing compiled."};
    EXPECT_THAT(render_issue(report), AllOf(HasSubstr(says), Not(HasSubstr("A report for"))));
    EXPECT_TRUE(has_warning(render_issue(report)));
  }
}

TEST(IssueMarkdown, CutsLongOutputRoundTheLinesThatMatter) {
  auto report = confirmed_report("triton");
  EXPECT_EQ(whole_output_if_cut(report), "");
  std::string filler;
  for (int i = 0; i < 300; ++i) {
    filler += "  %1 = arith.addi %0, %0 : i32\n";
  }
  report.bad_run->output =
      filler + "Assertion `x' failed.\n" + filler + "note: Pipeline failed in [Coalesce]\n" + filler;
  EXPECT_THAT(render_issue(report),
              ContainsRegex("cut here.*\\[292 lines left out\\]\nAssertion `x' failed.*left out\\]\n"
                            "note: Pipeline failed in \\[Coalesce\\].*`output.txt`"));
  EXPECT_THAT(whole_output_if_cut(report), HasSubstr(report.bad_run->output));
}

TEST(IssueMarkdown, KeepsCompilerTextAsText) {
  auto report = confirmed_report("host");
  report.signature = "a `b` | <img src=x>\n# c";
  report.versions = {{"<b>1</b>", "wrong", "x | y"}};
  report.bad_run->output = "```\n# not a heading";
  EXPECT_THAT(render_issue(report), AllOf(HasSubstr("`` a `b` | <img src=x> # c ``"),
                                          HasSubstr("| &lt;b&gt;1&lt;/b&gt; | wrong: `x \\| y` |"),
                                          HasSubstr("````text\n```\n# not a heading\n````")));
}

}  // namespace
}  // namespace kassay
