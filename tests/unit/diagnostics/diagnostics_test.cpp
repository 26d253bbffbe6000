#include "harness/toolchains/diagnostics.h"

#include <gmock/gmock.h>

#include <csignal>

#include "harness/toolchains/gpu_limits.h"

namespace kassay {
namespace {

Verdict launch_verdict(const Json& body) { return diagnose_launch({.body = body}).verdict; }

Verdict death_verdict(const Ending& ending, const std::string& output = "") {
  return diagnose_launch({.death = ending, .output = output}).verdict;
}

TEST(DiagnoseCompile, GivesWhatTheTableGivesInPython) {
  const Json cases = Json::parse(read_file(fs::path(KASSAY_SOURCE_DIR) / "tests/data/failures.json"));
  ASSERT_FALSE(cases.empty());
  for (const auto& one : cases) {
    const Binary binary = diagnose_compile({.exit_code = 1}, one.at("text"), one.value("arch", ""));
    EXPECT_EQ(binary.failure, parse_verdict(one.at("verdict").get<std::string>())) << one;
  }
}

TEST(DiagnoseCompile, PassesOverQuotedSource) {
  const Binary binary = diagnose_compile({.exit_code = 1}, "k.cpp:3:1: error: no\n    3 | fail(\"out of memory\");\n");
  EXPECT_EQ(binary.failure, Verdict::kCompileError);
  EXPECT_EQ(binary.message, "error: no");
}

TEST(DiagnoseCompile, TellsAKilledAdapterFromOneThatExited) {
  EXPECT_EQ(diagnose_adapter_compile({.death = Ending{.exit_code = 128 + SIGKILL}}, "").failure, Verdict::kError);
  EXPECT_EQ(diagnose_adapter_compile({.death = Ending{.exit_code = 1}}, "").failure, Verdict::kCompileAssert);
}

TEST(DiagnoseLaunch, BlamesTheKernelOnlyForItsOwnDeath) {
  EXPECT_EQ(death_verdict({.signal = SIGKILL}), Verdict::kError);
  EXPECT_EQ(death_verdict({.signal = SIGKILL, .timed_out = true}), Verdict::kTimeout);
  EXPECT_EQ(death_verdict({.exit_code = 1}, "CUDA error at k.cu:9: out of memory\n"), Verdict::kError);
  EXPECT_EQ(death_verdict({.signal = SIGSEGV}, "out of memory, trying a smaller tile\n"), Verdict::kCrash);
  EXPECT_EQ(death_verdict({.exit_code = 1}), Verdict::kCrash);
}

TEST(DiagnoseLaunch, OverrulesAWorkerByCodeOrByMessage) {
  const auto with_code = [](int code) { return launch_verdict({{"status", "crash"}, {"cuda_error", code}}); };
  EXPECT_EQ(with_code(46), Verdict::kError);
  EXPECT_EQ(with_code(701), Verdict::kUnsupported);
  EXPECT_EQ(with_code(700), Verdict::kCrash);
  EXPECT_EQ(launch_verdict(status_reply("crash", "the launcher returned -1 out of memory")), Verdict::kError);
  EXPECT_EQ(launch_verdict(status_reply("unsupported", "no kernel image is available")), Verdict::kError);
  EXPECT_EQ(launch_verdict(status_reply("pass", "")), Verdict::kError);
}

TEST(GpuLimits, AreKnownByChip) {
  EXPECT_EQ(most_shared_bytes("sm_90a"), 227 * 1024);
  EXPECT_EQ(most_shared_bytes("sm_121"), 99 * 1024);
  EXPECT_EQ(most_shared_bytes("gfx90a"), 64 * 1024);
  EXPECT_EQ(most_shared_bytes("sm_990"), std::nullopt);
}

}  // namespace
}  // namespace kassay
