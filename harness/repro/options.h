#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace kassay {

struct ReproOptions {
  fs::path out;
  // For shrinking and cross-checks, shared by all the signatures. Each repro is written and run even when it is spent.
  double budget_seconds = 300;
  std::vector<std::string> signatures;  // Empty: all.
  // Suite files, folders of them or bundles, which replace the recorded suites of the same names.
  std::vector<std::string> suites;
  int jobs = 0;  // As in SweepOptions.
  fs::path cache;
  bool keep_source = false;  // Only sizes, flags and inputs shrink.
  bool offline = false;      // No release is downloaded; those in the cache are still tried.
  // Each replaces those compilers and variables of the run that it names.
  struct Compiler {
    std::map<std::string, std::string> paths;  // By toolchain.
    std::map<std::string, std::string> environment;

    [[nodiscard]] bool is_given() const { return !paths.empty() || !environment.empty(); }
  };
  Compiler bad;
  Compiler good;                                        // One that is believed not to have the fault.
  std::function<void(const std::string&)> on_progress;  // One line at a time.
};

}  // namespace kassay
