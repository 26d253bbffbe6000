#include "harness/inputs/data_size.h"

#include "harness/suite/reference.h"
#include "references/ensemble.h"

namespace kassay {
namespace {

// A value, its errors, and a copy or two on the way.
constexpr std::uint64_t kWorkingCopies = 4;
// An operand and a result with their errors, and what the operation keeps between them.
constexpr std::uint64_t kCopiesOfIntermediate = 8;

std::uint64_t bytes_in_value(DType dtype) { return is_float(dtype) ? sizeof(double) : sizeof(Integer); }

// Such as the scores of an attention, which are far larger than any arg.
std::uint64_t bytes_of_largest_intermediate(const Invocation& invocation) {
  std::uint64_t largest = 0;
  try {
    trace_reference(invocation, [&](const std::string& /*operation*/, const Value& result) {
      largest = std::max(largest, result.size() * bytes_in_value(result.dtype));
    });
  } catch (const std::runtime_error&) {
    return 0;  // Preparing the data fails in the same way, and that becomes the variant's verdict.
  }
  return largest;
}

}  // namespace

std::uint64_t kept_bytes_of_kind(const Invocation& invocation) {
  std::uint64_t bytes = invocation.image_bytes;
  for (const Arg& arg : invocation.args) {
    const std::uint64_t count = arg.is_tensor() ? element_count(arg.shape) : 0;
    if (arg.is_checked()) {
      // Gains keep a centre and a weight for each element.
      const std::uint64_t gains = invocation.suite->reference_function ? 2 * sizeof(double) : 0;
      bytes += count * (bytes_in_value(arg.dtype) + gains + std::uint64_t{2} * bytes_of(arg.dtype));
    } else if (!arg.is_in_image()) {
      bytes += count * bytes_in_value(arg.dtype);
    }
  }
  return bytes;
}

std::uint64_t working_bytes_of_kind(const Invocation& invocation) {
  std::uint64_t bytes = 0;
  for (const Arg& arg : invocation.args) {
    const std::uint64_t count = arg.is_tensor() ? element_count(arg.shape) : 0;
    const std::uint64_t element = bytes_in_value(arg.dtype);
    if (arg.is_checked() && invocation.suite->reference_function) {
      // A batch of runs, in the worker's memory and in ours.
      bytes += 2 * element * std::max(count, std::min<std::uint64_t>(kEnsembleRuns * count, kElementsInBatch));
    }
    bytes += kWorkingCopies * count * element;
  }
  return std::max(bytes, kCopiesOfIntermediate * bytes_of_largest_intermediate(invocation));
}

}  // namespace kassay
