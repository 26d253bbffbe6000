// Halves over g++'s optimisation flags, or over the passes that clang runs.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <set>

#include "harness/blame/inquiry.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

using Flags = std::vector<std::string>;

std::vector<std::string> all_matches(const std::string& text, const RE2& pattern) {
  std::vector<std::string> matches;
  re2::StringPiece rest(text);
  for (std::string match; RE2::FindAndConsume(&rest, pattern, &match);) {
    matches.push_back(match);
  }
  return matches;
}

// As -fno-NAME.
Flags gcc_optimisations(const Inquiry& inquiry) {
  static const RE2 kEnabled(R"((?m)^ +-f([\w-]+)\s+\[enabled\])");
  const FailingCase& failing = inquiry.experiments->failing();
  Command command{{inquiry.traced.compiler.path, "-Q", "--help=optimizers", "-O2"},
                  failing.options.settings.environment};
  command.environment["LC_ALL"] = "C";
  const Invocation invocation = resolve(*inquiry.experiments->tester().variant_of(failing.variant));
  std::ranges::copy(invocation.kernel.flags, std::back_inserter(command.words));
  Flags flags;
  for (const auto& name : all_matches(run_command(command, failing.options.settings.timeout).output, kEnabled)) {
    // These are no optimisations, and turning them off changes what the program means.
    if (!RE2::PartialMatch(name, "^no-|math|signed-zeros|exceptions|lifetime|threadsafe|rtti|unwind|builtin|short-")) {
      flags.push_back("-fno-" + name);
    }
  }
  return flags;
}

// Each that cures by itself. A half is looked into unless the fault stays without all of it.
Flags curing_flags(Experiments& experiments, const Flags& all) {
  Flags curing;
  for (std::vector<Flags> groups{all}; !groups.empty();) {
    std::vector<Control> halves;
    for (const auto& group : groups) {
      const auto middle = group.begin() + std::ssize(group) / 2;
      halves.push_back(with_flags({group.begin(), middle}));
      halves.push_back(with_flags({middle, group.end()}));
    }
    const auto effects = experiments.try_each(halves);
    groups.clear();
    for (std::size_t i = 0; i < halves.size(); ++i) {
      const Flags& half = halves[i].added_flags;
      if (half.size() > 1 && effects[i] != Effect::kStays) {
        groups.push_back(half);
      } else if (half.size() == 1 && effects[i] == Effect::kCures) {
        curing.push_back(half.front());
      }
    }
  }
  return curing;
}

// Earlier passes cure by hiding the code from the faulty one, so the flag that takes effect last is the likeliest.
std::string last_to_take_effect(Experiments& experiments, const Flags& curing) {
  static const RE2 kState(R"((?m)^ +\S+ +: +(ON|OFF))");
  const auto states_with = [&](Flags flags) {
    flags.emplace_back("-fdump-passes");
    return all_matches(experiments.trace(flags, true).log, kState);
  };
  const auto usual = states_with({});
  std::pair<std::ptrdiff_t, std::string> last{-1, curing.front()};
  for (const auto& flag : curing) {
    const auto first_change = std::ranges::mismatch(usual, states_with({flag})).in1;
    if (first_change != usual.end()) {
      last = std::max(last, {first_change - usual.begin(), flag});
    }
  }
  return last.second;
}

void find_gcc_flag(Inquiry& inquiry) {
  const Flags curing = curing_flags(*inquiry.experiments, gcc_optimisations(inquiry));
  if (curing.empty()) {
    return;
  }
  Blame& blame = inquiry.result.blame;
  blame.evidence.push_back({fmt::format("With {}", fmt::join(curing, " or ")), "the fault goes away"});
  blame.workaround = last_to_take_effect(*inquiry.experiments, curing);
  blame.pass = replace_all(blame.workaround, "-fno-", "-f");
  inquiry.result.cures.push_back(with_flags({blame.workaround}));
}

Flags clang_pass_limit(std::size_t count) { return {"-mllvm", fmt::format("-opt-bisect-limit={}", count)}; }

void find_clang_pass(Inquiry& inquiry) {
  static const RE2 kRunning(R"(BISECT: running pass \(\d+\) (.+?) on )");
  Experiments& experiments = *inquiry.experiments;
  const auto passes = all_matches(experiments.trace(clang_pass_limit(INT_MAX - 1), true).log, kRunning);
  std::size_t right = 0;
  std::size_t wrong = passes.size();
  if (passes.empty() || experiments.try_each({with_flags(clang_pass_limit(right))}).front() != Effect::kCures) {
    return;
  }
  while (wrong - right > 1) {
    const std::size_t middle = (right + wrong) / 2;
    const Effect effect = experiments.try_each({with_flags(clang_pass_limit(middle))}).front();
    (effect == Effect::kCures ? right : wrong) = middle;
  }
  inquiry.result.blame.pass = passes.at(wrong - 1);
  inquiry.result.blame.evidence.push_back(
      {fmt::format("With -mllvm -opt-bisect-limit={}", right), "the fault goes away, and with one more it is back"});
  for (const char* flag : {"-fno-slp-vectorize", "-fno-vectorize", "-fno-unroll-loops"}) {
    if (inquiry.try_switch({.flags = {flag}}) == Effect::kCures) {
      break;
    }
  }
}

}  // namespace

void find_host_pass(Inquiry& inquiry) {
  if (contains(inquiry.traced.compiler.version, "clang")) {
    find_clang_pass(inquiry);
  } else {
    find_gcc_flag(inquiry);
  }
}

}  // namespace kassay
