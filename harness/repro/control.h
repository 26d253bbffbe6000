#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/repro/recorded_fault.h"
#include "harness/repro/variant_tester.h"

namespace kassay {

// What passes where the fault fails: the same compiler with other axis values or flags, or another compiler.
struct Control {
  Json changes = Json::object();
  std::vector<std::string> added_flags;
  std::optional<ReadyCompiler> compiler;
  // Only then does its passing say that the kernel supports the problem.
  bool same_problem = true;
  std::string description;

  [[nodiscard]] EditedVariant applied_to(EditedVariant edited) const;
};

// Axis values that may make `failing` pass, nearest first. `passing` and `failing_too` are what a sweep saw.
std::vector<Json> nearby_changes(const Json& failing, const std::vector<Json>& passing,
                                 const std::vector<Json>& failing_too);

// Controls on the fault's own compiler, best first. Those that the sweep saw pass are marked by `seen`.
struct PossibleControl {
  Control control;
  bool seen = false;
};
std::vector<PossibleControl> possible_controls(const RecordedFault& recorded, const EditedVariant& fault,
                                               const VariantTester& tester);

// "threads = 128, dtype = f16"
std::string describe_values(const Json& values);

}  // namespace kassay
