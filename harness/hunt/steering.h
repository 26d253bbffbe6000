#pragma once

#include "harness/generator/dialect.h"
#include "harness/hunt/program_runner.h"
#include "harness/results/hunt_results.h"

namespace kassay {

// The program of this number as the hunt tries it: mostly without what is avoided. Nothing if it is passed over.
std::optional<generator::Program> steered_program(const generator::Dialect& dialect, std::uint64_t seed,
                                                  std::int64_t number, const Steering& steering);

void count_constructs(HuntCoverage& coverage, const generator::Program& program);
// So many of the programs, for the constructs in them whose passes have been watched least.
std::vector<NamedProgram> least_watched(const HuntCoverage& coverage, std::vector<NamedProgram> programs,
                                        std::size_t count);
void count_passes(HuntCoverage& coverage, const generator::Program& program, const std::map<std::string, bool>& passes);

// Avoids the causes, and favours the constructs that are rare or that lead to passes which seldom change anything.
Steering steering_after(const HuntResults& hunt);

Constructs constructs_to_avoid(const HuntCause& cause);

}  // namespace kassay
