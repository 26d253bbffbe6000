#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/results/verdict.h"

namespace kassay {

struct InvestigatedRevision {
  std::string name;
  std::string date;
  std::string subject;
  std::optional<Verdict> verdict;  // None: it could not be tested.
  bool culprit = false;
};

// What a nightly run found out about one signature, from its bisection and its repro.
struct Investigation {
  std::string suite;
  std::string signature;
  std::vector<std::string> conclusions;        // "regression at 1a2b3c4d5e: Unroll by four"
  std::vector<InvestigatedRevision> timeline;  // Oldest first.
  std::string bisection;                       // Folders, absolute. Empty if there is none.
  std::string repro;
  std::string issue;  // The text of the repro's ISSUE.md.
};

}  // namespace kassay
