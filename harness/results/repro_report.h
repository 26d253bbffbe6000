#pragma once

#include <filesystem>
#include <string>

#include "harness/results/verdict.h"

namespace kassay {

struct ReproReport {
  std::string suite;
  Verdict verdict = Verdict::kError;
  std::string signature;
  std::filesystem::path folder;  // Empty if no program could be written.
  bool confirmed = false;        // run.sh was run here, and showed the fault.
  std::string trouble;           // Otherwise, why not.
};

}  // namespace kassay
