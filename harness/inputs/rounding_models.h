#pragma once

#include "harness/suite/invocation.h"
#include "references/function.h"

namespace kassay {

// One step of the ladder on which a kernel is placed if its reference is a function and it declares no precision.
struct RoundingModel {
  std::string name;
  int rank = 0;  // Higher is looser. Histories hold these, so a name keeps its rank.
  Precision precision;
};

bool has_rounding_models(const Invocation& invocation);

// Tightest first, each allowing all that the one before does. With a `trace`, only those that allow its function more.
std::vector<RoundingModel> rounding_models(const Invocation& invocation, const Trace* trace = nullptr);

// What decides the verdict: the loosest of the models, or else the suite's own precision.
Precision judged_precision(const Invocation& invocation);

// Declarations such as "multiply: tf32" that allow more than that, tightest first.
std::vector<std::pair<std::string, Precision>> wider_precisions(const Invocation& invocation);

}  // namespace kassay
