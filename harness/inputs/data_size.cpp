#include "harness/inputs/data_size.h"

#include "harness/suite/reference.h"
#include "references/ensemble.h"
#include "references/expression/blockwise.h"

namespace kassay {
namespace {

// A value, its errors, and a copy or two on the way.
constexpr std::uint64_t kWorkingCopies = 4;
// An expression reads its inputs where they are. The other copy is a draw that may yet be the best.
constexpr std::uint64_t kCopiesOfExpressionsInput = 2;
// An operand and a result with their errors, and what the operation keeps between them.
constexpr std::uint64_t kCopiesOfIntermediate = 8;
// A block also holds the values that several operations use.
constexpr std::uint64_t kCopiesOfBlock = 14;
// A value, its errors, and the magnitudes of a sum.
constexpr std::uint64_t kCopiesOfJoined = 3;

std::uint64_t bytes_in_value(DType dtype) { return is_float(dtype) ? sizeof(double) : sizeof(Integer); }

// Such as the scores of an attention, which are far larger than any arg.
std::uint64_t bytes_of_intermediates(const Invocation& invocation) {
  try {
    const ReferenceSizes sizes = sizes_of_reference(invocation);
    const std::uint64_t in_blocks = sizes.from_blocks > 0 ? kCopiesOfBlock * kElementsInBlock : 0;
    return sizeof(double) *
           (std::max(kCopiesOfIntermediate * sizes.in_one_operation, in_blocks) + kCopiesOfJoined * sizes.from_blocks);
  } catch (const std::runtime_error&) {
    return 0;  // Preparing the data fails in the same way, and that becomes the variant's verdict.
  }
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
    const bool is_copied = arg.is_checked() || invocation.suite->reference_function;
    bytes += (is_copied ? kWorkingCopies : kCopiesOfExpressionsInput) * count * element;
  }
  return std::max(bytes, bytes_of_intermediates(invocation));
}

}  // namespace kassay
