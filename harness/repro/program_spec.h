#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/repro/numbers.h"
#include "harness/repro/symptom.h"

namespace kassay {

// The choices between a program that reads well and one that is close to what the sweep did.
struct ProgramStyle {
  bool computed = false;  // Work out the expected values, where the reference can be translated.
  bool faithful = false;  // Spare no detail: guard bands round every tensor, and the sweep's own narrow types.
  bool copied = false;    // Leave the user's headers and modules as files of their own.
  int launches = 1;
  // Check the gains of these lines in place of the elements, where an output has limits for them.
  std::optional<Bias::Line> gains;
};

// A tensor, or several that overlap.
struct Allocation {
  std::vector<const Arg*> members;
  std::int64_t start = 0;  // In the image.
  std::int64_t bytes = 0;
  int poison = 0xff;
  // If set, it has no guard bands: only the pages that hold it are mapped, and one starts so many bytes in.
  std::optional<std::int64_t> page_edge;
  bool sparse = false;  // Only those that hold its elements.

  [[nodiscard]] bool is_plain() const { return members.size() == 1 && members.front()->at == start; }
  [[nodiscard]] bool holds(const std::string& name) const;
};

// A gain is within its limit if the weighted sum of its line is within a range.
struct WeightedSums {
  Bias::Line line = Bias::Line::kWhole;
  std::int64_t columns = 1;
  NumberList weights;  // By element.
  std::string name;    // "weighted sum of y's row"
};

// What one tensor must hold after the launch.
struct TensorCheck {
  const Arg* arg = nullptr;
  std::int64_t count = 0;  // Of values compared.
  bool computed = false;   // Then `low` and `high` are unused.
  double tolerance = 0;
  NumberList low;
  std::optional<NumberList> high;       // None: `low` is exact.
  std::optional<NumberList> positions;  // For an unordered output whose defined part is not its start.
  bool unordered = false;
  std::int64_t sorted_run = 0;  // How many of them are sorted together.
  bool special = false;         // NaN is expected somewhere, or any value will do there.
  bool signed_zeros = false;
  std::optional<WeightedSums> sums;  // If set, these are the values compared.
};

// All that a program does with one variant, in no particular language. It points into `invocation`.
struct ProgramSpec {
  const Invocation* invocation = nullptr;
  Symptom symptom;
  ProgramStyle style;
  std::int64_t guard_bytes = 0;
  std::vector<Allocation> allocations;
  std::map<std::string, NumberList> inputs;
  std::vector<TensorCheck> checks;
  bool exact = true;
};

// `drawn` is null for a program that launches nothing. `can_compute` says whether an output's reference translates.
ProgramSpec make_program_spec(const Invocation& invocation, const DrawnCase* drawn, const Symptom& symptom,
                              const ProgramStyle& style, const std::function<bool(const Arg&)>& can_compute,
                              ReproFiles& files);

}  // namespace kassay
