#include "harness/explore/coverage.h"

#include "harness/results/not_tried.h"
#include "harness/suite/trait_axes.h"

namespace kassay {
namespace {

constexpr std::int64_t kVectorBytes = 16;

void note_layout(const Invocation& invocation, const Arg& arg, std::map<std::string, bool>& traits) {
  Shape strides;
  for (std::size_t dimension = 0; dimension < arg.shape.size(); ++dimension) {
    if (arg.shape[dimension] > 1) {
      strides.push_back(arg.strides[dimension]);
    }
  }
  const std::int64_t count = element_count(arg.shape);
  const double last = last_offset({{arg.shape, arg.strides}});
  traits[kTriedPadded] |= count > 0 && last >= static_cast<double>(count);
  traits[kTriedFar] |= count > 0 && last >= 0x1p31;
  traits[kTriedEmpty] |= count == 0;
  if (arg.shape.size() > 1) {
    std::erase(strides, 0);
    traits[kTriedTransposed] |= !std::ranges::is_sorted(strides, std::greater());
  }
  if (invocation.suite->kernel.is_wrapper()) {
    traits[kTriedMisaligned] |= arg.offset * bytes_of(arg.dtype) % kVectorBytes != 0;
  }
}

}  // namespace

Coverage coverage_of(const Invocation& invocation, const std::vector<Slot>& sizes, bool drew_specials) {
  Coverage coverage;
  for (const Slot& size : sizes) {
    if (const auto value = size.integer_in(invocation.params)) {
      coverage.sizes[size.text()] = {*value, *value, *value};
    }
  }
  for (const Arg& arg : invocation.args) {
    if (arg.is_in_image() && arg.spec->role != Role::kScratch) {
      note_layout(invocation, arg, coverage.traits);
    }
    if (arg.is_tensor() && is_float(arg.dtype) && (may_gain_specials(arg) || arg.specials.any())) {
      coverage.traits[kTriedNan] |= drew_specials && arg.specials.nan;
      coverage.traits[kTriedInfinity] |= drew_specials && arg.specials.inf;
    }
  }
  return coverage;
}

}  // namespace kassay
