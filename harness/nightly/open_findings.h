#pragma once

#include <string>
#include <vector>

#include "harness/results/results.h"

namespace kassay {

// A signature of one suite that no known issue accepts.
struct OpenFinding {
  std::string suite;
  std::string signature;
  std::string since;
  std::string fine_revision;          // Empty: there is no range to bisect.
  std::vector<std::string> variants;  // A few, all of which were last fine at that revision.
  std::vector<std::string> passes;    // Some of the suite's variants that still pass.
  std::string key;                    // The same on every night until the fault goes away.
};

// One for each fault, however many suites and signatures show it.
std::vector<OpenFinding> open_findings(const RunResults& run);

}  // namespace kassay
