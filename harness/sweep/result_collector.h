#pragma once

#include <set>

#include "harness/explore/axis_roles.h"
#include "harness/sweep/devices.h"
#include "harness/sweep/job.h"
#include "harness/sweep/options.h"

namespace kassay {

// Gathers a sweep's results from its threads, with the compilers, devices and sources that gave them.
class ResultCollector {
 public:
  ResultCollector(const std::vector<Variant>& variants, const SweepOptions& options);

  void add(const Job& job, const VariantResult& result, const Dependencies& sources);
  // Leaves out the variants that never finished.
  RunResults take(Devices& devices, bool interrupted) &&;

 private:
  void add_to_coverage(const Job& job, const VariantResult& result, Coverage& coverage);

  const SweepOptions& options_;
  Clock::time_point start_ = Clock::now();
  std::mutex mutex_;
  RunResults run_;
  std::map<std::string, CompilerInfo> compilers_;  // By identity and label.
  std::set<std::string> device_names_;
  std::map<std::string, std::vector<Slot>> sizes_;  // By suite.
};

}  // namespace kassay
