#include "harness/toolchains/diagnostics.h"

#include <re2/re2.h>

#include <csignal>

#include "harness/support/text.h"
#include "harness/toolchains/failure_rules.h"

namespace kassay {
namespace {

// A shell wrapper reports its child's signal as 128 and the number.
int ending_signal(const Ending& ending) {
  const bool from_shell = ending.exit_code > 128 && ending.exit_code < 160;
  return from_shell ? ending.exit_code - 128 : ending.signal;
}

// By the system for want of memory, by a scheduler, or at a limit that the user set. A fault raises none of these.
bool was_killed(const Ending& ending) {
  const int signal = ending_signal(ending);
  return signal == SIGKILL || signal == SIGTERM || signal == SIGHUP || signal == SIGXCPU || signal == SIGXFSZ;
}

bool could_not_start(const Ending& ending) { return ending.exit_code == 126 || ending.exit_code == 127; }

// What a worker says of its own failure, unless the table of failures knows better.
LaunchFailure reported_failure(const Reply& reply, bool is_launch) {
  const Verdict said = parse_verdict(reply.status()).value_or(Verdict::kError);
  if (const auto verdict = verdict_for_cuda_error(reply.body.value("cuda_error", 0))) {
    return {*verdict, reply.message()};
  }
  if (!is_compile_failure(said) && said != Verdict::kUnsupported && !(is_launch && said == Verdict::kCrash)) {
    return {Verdict::kError, reply.message()};
  }
  const auto trouble = known_trouble(first_line(reply.message()));
  return {trouble ? trouble->verdict : said, reply.message()};
}

}  // namespace

Binary diagnose_compile(const Ending& ending, const std::string& log, const std::string& arch) {
  static const RE2 kRefusal(R"((?i)\berror\b.*:|\bfatal\b.*:|undefined reference)", RE2::Latin1);
  if (ending.timed_out) {
    return failed_binary(Verdict::kTimeout, "the compile did not end in time", log);
  }
  const auto known = known_compile_failure(log, arch);
  if (known && known->verdict == Verdict::kError) {
    return failed_binary(Verdict::kError, known->line, log);
  }
  if (was_killed(ending) || could_not_start(ending)) {
    return failed_binary(Verdict::kError,
                         "the compiler could not run, or was killed (" + ending.describe() + "): " + first_line(log),
                         log);
  }
  if (known && known->verdict == Verdict::kCompileAssert) {
    return failed_binary(Verdict::kCompileAssert, known->line, log);
  }
  if (const int signal = ending_signal(ending); signal != 0) {
    return failed_binary(Verdict::kCompileAssert, "the compiler died of " + Ending{.signal = signal}.describe(), log);
  }
  if (known) {
    return failed_binary(known->verdict, known->line, log);
  }
  if (trimmed(log).empty()) {
    return failed_binary(Verdict::kError, "the compiler ended with " + ending.describe() + " and no diagnostic");
  }
  return failed_binary(Verdict::kCompileError, diagnostic_matching(log, kRefusal).value_or(first_line(log)), log);
}

Binary diagnose_adapter_compile(const Reply& reply, const std::string& arch) {
  if (!reply.death) {
    const LaunchFailure failure = reported_failure(reply, false);
    return failed_binary(failure.verdict, failure.cause, reply.output);
  }
  Binary binary = diagnose_compile(*reply.death, reply.output, arch);
  const bool left_in_silence = ending_signal(*reply.death) == 0 && trimmed(reply.output).empty();
  if (binary.failure == Verdict::kCompileError || (binary.failure == Verdict::kError && left_in_silence)) {
    return failed_binary(Verdict::kCompileAssert, "the compiler ended its process", reply.output);
  }
  return binary;
}

LaunchFailure diagnose_launch(const Reply& reply) {
  if (!reply.death) {
    return reported_failure(reply, true);
  }
  const Ending& death = *reply.death;
  if (death.timed_out) {
    return {Verdict::kTimeout, "the launch did not end in time"};
  }
  if (was_killed(death)) {
    const char* guess = death.signal == SIGKILL ? ", most likely for want of memory" : "";
    return {Verdict::kError, "the worker was killed (" + death.describe() + ")" + guess};
  }
  // Code that checks its calls prints the error and then exits or aborts.
  const bool gave_up = death.signal == 0 || death.signal == SIGABRT;
  if (const auto trouble = known_trouble(reply.output); trouble && gave_up) {
    return {trouble->verdict, trouble->line};
  }
  if (death.signal == 0) {
    return {Verdict::kCrash, "the kernel called exit\n" + death.describe()};
  }
  const auto assertion = assertion_in(reply.output);
  return {Verdict::kCrash, death.describe() + (assertion ? ": " + *assertion : "")};
}

}  // namespace kassay
