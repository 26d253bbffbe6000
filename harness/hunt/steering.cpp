#include "harness/hunt/steering.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "harness/generator/edits.h"
#include "harness/generator/generate.h"
#include "harness/hunt/functions.h"
#include "harness/inputs/random.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

constexpr std::uint64_t kOneKeepsAvoided = 10;  // So that a second fault in the same construct can still show.
constexpr std::int64_t kProgramsOfWideCause = 5;
constexpr std::int64_t kSeldomShare = 10;  // One in so many.

// What is drawn less than a quarter as often as the median.
void favour_rare_constructs(const HuntCoverage& coverage, Constructs& favoured) {
  Counts counts;
  for (const auto& [detailed, count] : coverage.constructs) {
    counts[detailed.substr(0, detailed.find(' '))] += count;
  }
  std::vector<std::int64_t> sorted;
  for (const auto& entry : counts) {
    sorted.push_back(entry.second);
  }
  std::ranges::sort(sorted);
  for (const auto& [construct, count] : counts) {
    if (4 * count < sorted[sorted.size() / 2]) {
      favoured.insert(construct);
    }
  }
}

// What a seldom pass changes at least half of the time.
void favour_ways_to_seldom_passes(const HuntCoverage& coverage, Constructs& favoured) {
  for (const auto& [construct, passes] : coverage.passes_by_construct) {
    for (const auto& [pass, changed] : passes) {
      const bool is_seldom = !pass.empty() && kSeldomShare * coverage.passes.at(pass) <= coverage.measured;
      if (is_seldom && 2 * changed >= passes.at("")) {
        favoured.insert(construct);
      }
    }
  }
}

}  // namespace

std::optional<SteeredProgram> steered_program(const generator::Dialect& dialect, std::uint64_t seed,
                                              std::int64_t number, const Steering& steering) {
  std::optional<generator::Program> program = generator::generate(dialect, seed, number);
  std::vector<Constructs> avoided;
  Random random(~seed, number);
  if (!random.one_in(kOneKeepsAvoided)) {
    for (const Constructs& constructs : steering.avoided) {
      if (program && generator::has_constructs(*program, constructs)) {
        program = generator::without_constructs(dialect, *program, constructs);
        avoided.push_back(constructs);
      }
    }
  }
  if (!program) {
    return std::nullopt;
  }
  const auto is_favoured = [&](const std::string& construct) { return steering.favoured.contains(construct); };
  const bool is_kept = steering.favoured.empty() || generator::is_in_matrix(dialect, number) ||
                       std::ranges::any_of(generator::constructs_of(*program), is_favoured) || random.one_in(2);
  return is_kept ? std::optional(SteeredProgram{std::move(*program), std::move(avoided)}) : std::nullopt;
}

generator::Program program_of(const generator::Dialect& dialect, std::uint64_t seed, const HuntFailure& failure) {
  std::optional<generator::Program> program = generator::generate(dialect, seed, failure.number);
  for (const Constructs& constructs : failure.avoided) {
    program = program ? generator::without_constructs(dialect, *program, constructs) : std::nullopt;
  }
  if (!program) {
    throw UsageError(fmt::format("--resume: this kassay has no program {}, so another began the hunt", failure.number));
  }
  return only_functions(*program, failure.functions);
}

void count_constructs(HuntCoverage& coverage, const generator::Program& program) {
  for (const std::string& construct : generator::constructs_of(program, true)) {
    ++coverage.constructs[construct];
  }
}

std::vector<std::size_t> least_watched(const HuntCoverage& coverage, const std::vector<Constructs>& programs,
                                       std::size_t count) {
  Counts watched;
  for (const auto& [construct, passes] : coverage.passes_by_construct) {
    watched[construct] = passes.at("");
  }
  const auto rarest = [&](std::size_t place) {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    for (const std::string& construct : programs[place]) {
      least = std::min(least, watched[construct]);
    }
    return least;
  };
  std::vector<std::size_t> left(programs.size());
  std::iota(left.begin(), left.end(), 0);
  std::vector<std::size_t> chosen;
  while (chosen.size() < count) {
    const auto next = std::ranges::min_element(left, {}, rarest);
    for (const std::string& construct : programs[*next]) {
      ++watched[construct];
    }
    chosen.push_back(*next);
    left.erase(next);
  }
  return chosen;
}

void count_passes(HuntCoverage& coverage, const generator::Program& program,
                  const std::map<std::string, bool>& passes) {
  if (passes.empty()) {
    return;
  }
  ++coverage.measured;
  for (const auto& [pass, changed] : passes) {
    coverage.passes[pass] += changed ? 1 : 0;
  }
  for (const std::string& construct : generator::constructs_of(program)) {
    Counts& counts = coverage.passes_by_construct[construct];
    ++counts[""];
    for (const auto& [pass, changed] : passes) {
      if (changed) {
        ++counts[pass];
      }
    }
  }
}

// One that keeps coming back is not a matter of one dtype.
Constructs constructs_to_avoid(const HuntCause& cause) {
  return cause.programs >= kProgramsOfWideCause ? cause.constructs : cause.detailed_constructs;
}

Steering steering_after(const HuntResults& hunt) {
  Steering steering;
  for (const HuntCause& cause : hunt.causes) {
    if (!cause.constructs.empty()) {
      steering.avoided.push_back(constructs_to_avoid(cause));
    }
  }
  favour_rare_constructs(hunt.coverage, steering.favoured);
  favour_ways_to_seldom_passes(hunt.coverage, steering.favoured);
  return steering;
}

}  // namespace kassay
