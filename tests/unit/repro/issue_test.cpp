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
              AllOf(ContainsRegex("^# \\[BUG\\] .*### Code.*print.*AssertionError.*### Which\n\n0.1.12\n$"),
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
  report.cross_checks = {{.check = "Second compiler", .outcome = "fails too", .fails_without_compiler = true}};
  EXPECT_THAT(render_issue(report), HasSubstr("> **The fault is probably the kernel's own"));
  report.cross_checks = {{"ASan", "found a fault in the kernel", "overflow", true}};
  EXPECT_THAT(render_issue(report), ContainsRegex("^[^\n]*\n\n> \\*\\*The kernel itself has a fault"));
  report.confirmed = false;
  EXPECT_THAT(render_issue(report), ContainsRegex("^[^\n]*\n\n> \\*\\*Not run"));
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
