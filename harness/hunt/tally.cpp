#include "harness/hunt/tally.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/hunt/steering.h"
#include "harness/results/signature.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostMessages = 50;

void note_gap(HuntResults& hunt, const std::string& gap) {
  if (hunt.gaps.size() < kMostMessages && std::ranges::count(hunt.gaps, gap) == 0) {
    hunt.gaps.push_back(gap);
  }
}

void note_compiler(HuntResults& hunt, const RunResults& run) {
  for (const CompilerInfo& compiler : run.compilers) {
    if (std::ranges::count(hunt.compilers, compiler.identity, &CompilerInfo::identity) == 0) {
      hunt.compilers.push_back(compiler);
    }
  }
  if (hunt.compilers.size() > 1) {
    note_gap(hunt, "the compiler changed during the hunt");
  }
  if (!run.devices.empty()) {
    hunt.devices = run.devices;
  }
}

// A refusal stands only if no part of the program is a finding.
Verdict verdict_of(const TriedProgram& tried) {
  const Verdict whole = tried.run.variants.front().verdict;
  const auto found =
      std::ranges::find_if(tried.parts, [](const ProgramPart& one) { return is_finding(one.result.verdict); });
  return whole == Verdict::kUnsupported && found != tried.parts.end() ? found->result.verdict : whole;
}

}  // namespace

void count_program(HuntResults& hunt, const TriedProgram& tried) {
  const DrawnProgram& drawn = tried.drawn;
  ++hunt.programs;
  ++hunt.counts[verdict_of(tried)];
  hunt.next_number = drawn.number + 1;
  hunt.functions += generator::function_count(drawn.named.program);
  count_constructs(hunt.coverage, drawn.named.program);
  count_passes(hunt.coverage, drawn.named.program, tried.passes);
  note_compiler(hunt, tried.run);
  std::set<std::string> refusals;
  for (const auto& [places, result, fails_in_passes] : tried.parts) {
    if (is_finding(result.verdict)) {
      hunt.waiting.push_back({drawn.number, drawn.avoided, places, fails_in_passes, result});
      hunt.waiting.back().result.log.clear();
    } else if (result.verdict == Verdict::kUnsupported) {
      refusals.insert(signature_of(result.detail));
    } else if (standing_of(result.verdict, hunt.settings.compile_only) == Standing::kUntold) {
      note_gap(hunt, fmt::format("{}: {}", name_of(result.verdict), first_line(result.detail)));
    }
  }
  for (const std::string& message : refusals) {
    const bool has_room = hunt.refusals.contains(message) || hunt.refusals.size() < kMostMessages;
    ++hunt.refusals[has_room ? message : "others"];
  }
}

}  // namespace kassay
