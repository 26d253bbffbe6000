#include "harness/toolchains/diagnostics.h"

#include <re2/re2.h>

#include <csignal>
#include <deque>

#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kLongestSignature = 200;

// What follows the location, on the first line that matches. Lines that only quote the source are passed over.
std::optional<std::string> diagnostic_matching(const std::string& log, const RE2& pattern) {
  static const RE2 kQuotedSource(R"(^\s*\d*\s+\||^ {2,}\S)", RE2::Latin1);
  static const RE2 kWarning(R"(\b(warning|note)( #\S+)?:)", RE2::Latin1);
  static const RE2 kLocation(R"(^.*?(?:[:(]\d+(?::\d+)?\)?|, line \d+); ?|^.*?[:(]\d+(?::\d+)?\)?: )", RE2::Latin1);
  for (auto& line : split(log, '\n')) {
    if (RE2::PartialMatch(line, pattern) && !RE2::PartialMatch(line, kQuotedSource) &&
        !RE2::PartialMatch(line, kWarning)) {
      RE2::Replace(&line, kLocation, "");
      return std::string(trimmed(line));
    }
  }
  return std::nullopt;
}

struct Rewrite {
  Rewrite(const char* from, const char* to) : pattern(from), replacement(to) {}
  RE2 pattern;
  const char* replacement;
};

const std::deque<Rewrite>& signature_rewrites() {
  static const std::deque<Rewrite> kRewrites = [] {
    std::deque<Rewrite> rewrites;
    rewrites.emplace_back("[\u2018\u2019`]", "'");
    rewrites.emplace_back(R"(^((fatal |catastrophic )?error\s*: ))", "");
    rewrites.emplace_back(R"(static_assert failed|static assertion failed( with| due to requirement '.*?':?|:)?)",
                          "static assertion failed:");
    rewrites.emplace_back(R"re(^(static assertion failed:):? *"(.*)"$)re", R"(\1 \2)");
    rewrites.emplace_back(R"(; did you mean .*| \[-[Wf][\w=+-]+\]| \[with .*)", "");
    rewrites.emplace_back(R"re((["'])\.{0,2}/[^"']*["'])re", "PATH");
    rewrites.emplace_back(
        R"((^|[\s(=,])(\.{0,2}/[^\s:,)]+|[\w.+-]+/[\w./+-]*\.[a-z]\w*|[\w.+-]+\.(c|cc|cpp|cu|cuh|h|hpp|py|ptx|mlir|so|o)\b)(:\d+)*(\(\d+\))?)",
        R"(\1PATH)");
    rewrites.emplace_back(R"(\b_Z\w+)", "SYMBOL");
    rewrites.emplace_back(R"(\b0x[0-9a-fA-F]+\b|\b[0-9a-f]{12,}\b)", "N");
    rewrites.emplace_back(R"(\b([suz]|tmp|_?[a-zA-Z_]+_)\d+\b)", R"(\1N)");
    rewrites.emplace_back(R"(-?\b\d+(\.\d+)*([eE][+-]?\d+)?(x\d+)*[uUlL]*\b)", "N");
    rewrites.emplace_back(R"(N(, ?N)+)", "N");
    rewrites.emplace_back(R"(\s+)", " ");
    return rewrites;
  }();
  return kRewrites;
}

}  // namespace

std::optional<std::string> assertion_in(const std::string& log) {
  static const RE2 kAssertion(
      R"((?i)internal compiler error|internal (compiler )?error|static.assert(ion)? failed|assertion.* failed|assertion (error|failure)|)"
      R"(AssertionError|\bICHECK|Check failed|UNREACHABLE executed|LLVM ERROR|error in backend|frontend command failed|died due to signal)",
      RE2::Latin1);
  return diagnostic_matching(log, kAssertion);
}

Binary diagnose_compile(const Ending& ending, const std::string& log) {
  static const RE2 kEnvironment(
      R"(No space left on device|Disk quota exceeded|Killed signal terminated|out of memory|[Cc]annot allocate memory|cannot execute|)"
      R"(error while loading shared libraries|Unsupported gpu architecture|invalid value for --gpu-architecture|unsupported GNU version|)"
      R"(failed to open libnvrtc-builtins|Too many open files|Read-only file system)",
      RE2::Latin1);
  static const RE2 kBeyondTarget(
      R"(uses too much (shared|local|constant) data|not supported on \.target|requires \.target sm_|cannot be compiled for architecture)",
      RE2::Latin1);
  static const RE2 kRefusal(R"((?i)\berror\b.*:|\bfatal\b.*:|undefined reference)", RE2::Latin1);

  if (ending.timed_out) {
    return failed_binary(Verdict::kTimeout, "the compile did not end in time", log);
  }
  if (const auto line = diagnostic_matching(log, kEnvironment)) {
    return failed_binary(Verdict::kError, *line, log);
  }
  if (ending.signal == SIGKILL || ending.exit_code == 128 + SIGKILL || ending.exit_code == 126 ||
      ending.exit_code == 127) {
    return failed_binary(Verdict::kError,
                         "the compiler could not run, or was killed (" + ending.describe() + "): " + first_line(log),
                         log);
  }
  if (const auto line = assertion_in(log)) {
    return failed_binary(Verdict::kCompileAssert, *line, log);
  }
  // A shell wrapper reports its child's signal as 128 and the number.
  if (const int signal = ending.exit_code > 128 && ending.exit_code < 160 ? ending.exit_code - 128 : ending.signal;
      signal != 0) {
    return failed_binary(Verdict::kCompileAssert, "the compiler died of " + Ending{.signal = signal}.describe(), log);
  }
  if (const auto line = diagnostic_matching(log, kBeyondTarget)) {
    return failed_binary(Verdict::kUnsupported, *line, log);
  }
  if (trimmed(log).empty()) {
    return failed_binary(Verdict::kError, "the compiler ended with " + ending.describe() + " and no diagnostic");
  }
  return failed_binary(Verdict::kCompileError, diagnostic_matching(log, kRefusal).value_or(first_line(log)), log);
}

LaunchFailure diagnose_launch(const Reply& reply) {
  if (!reply.death) {
    const auto said = parse_verdict(reply.status());
    const bool allowed =
        said && (is_compile_failure(*said) || said == Verdict::kCrash || said == Verdict::kUnsupported);
    return {allowed ? *said : Verdict::kError, reply.message()};
  }
  if (reply.death->timed_out) {
    return {Verdict::kTimeout, "the launch did not end in time"};
  }
  if (reply.death->signal == 0) {
    return {Verdict::kCrash, "the kernel called exit\n" + reply.death->describe()};
  }
  const auto assertion = assertion_in(reply.output);
  return {Verdict::kCrash, reply.death->describe() + (assertion ? ": " + *assertion : "")};
}

std::string signature_of(const std::string& message) {
  std::string signature = printable(first_line(message).substr(0, 20 * kLongestSignature));
  for (const auto& rewrite : signature_rewrites()) {
    RE2::GlobalReplace(&signature, rewrite.pattern, rewrite.replacement);
  }
  return abridged(trimmed(signature), kLongestSignature);
}

}  // namespace kassay
