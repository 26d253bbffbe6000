#pragma once

#include "harness/generator/dialect.h"
#include "harness/results/hunt_results.h"

namespace kassay {

struct SteeredProgram {
  generator::Program program;
  std::vector<Constructs> avoided;  // Those that were taken out of it.
};

// The program of this number as the hunt tries it: mostly without what is avoided. Nothing if it is passed over.
std::optional<SteeredProgram> steered_program(const generator::Dialect& dialect, std::uint64_t seed,
                                              std::int64_t number, const Steering& steering);
// The program, or the part of one, that failed. Throws UsageError if another version of kassay generated it otherwise.
generator::Program program_of(const generator::Dialect& dialect, std::uint64_t seed, const HuntFailure& failure);

void count_constructs(HuntCoverage& coverage, const generator::Program& program);
// The places of so many programs, for the constructs in them whose passes have been watched least.
std::vector<std::size_t> least_watched(const HuntCoverage& coverage, const std::vector<Constructs>& programs,
                                       std::size_t count);
void count_passes(HuntCoverage& coverage, const generator::Program& program, const std::map<std::string, bool>& passes);

// Avoids the causes, and favours the constructs that are rare or that lead to passes which seldom change anything.
Steering steering_after(const HuntResults& hunt);

Constructs constructs_to_avoid(const HuntCause& cause);

}  // namespace kassay
