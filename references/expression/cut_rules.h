#pragma once

#include "references/expression/functions.h"

namespace kassay {

// How a block of a step's result, along one axis, comes from blocks of its operands.
struct CutRule {
  enum class Way { kSameCall, kReshape, kBroadcast };

  // For each of the step's tensors, the axis along which to take its block. Nothing: all of it is needed.
  std::vector<std::optional<int>> axes;
  Way way = Way::kSameCall;
};

// Nothing if the operation mixes elements along that axis, or is not known to keep them apart.
std::optional<CutRule> cut_rule(const Step& step, int axis);

}  // namespace kassay
