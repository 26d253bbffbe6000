#include "references/expression/blocks.h"

#include "references/operations/layout.h"

namespace kassay {

Shape Block::part_of(Shape shape, int axis) const {
  shape[axis] = end - begin;
  return shape;
}

ValuePtr block_of(const Value& whole, int axis, Block block) {
  const Shape strides = dense_strides(whole.shape);
  return restride(whole, block.part_of(whole.shape, axis), strides, block.begin * strides[axis]);
}

// Gives each element's place in the block, and in the whole.
template <typename Visit>
void BlockJoiner::for_each_element(Block block, const Visit& visit) const {
  const Shape strides = dense_strides(shape_);
  for_each_position(block.part_of(shape_, axis_), strides, block.begin * strides[axis_], visit);
}

void BlockJoiner::add(const Value& part, Block block) {
  if (block.begin == 0) {
    whole_ = make_like(part, shape_);
  }
  whole_.computed = whole_.computed || part.computed;
  whole_.signed_zeros = whole_.signed_zeros && part.signed_zeros;
  if (!part.errors.empty() && whole_.errors.empty()) {
    whole_.errors.assign(whole_.size(), 0);
  }
  const bool has_errors = !whole_.errors.empty();
  const bool is_real = part.is_real();
  for_each_element(block, [&](std::int64_t i, std::int64_t at) {
    if (is_real) {
      whole_.reals[at] = part.reals[i];
    } else {
      whole_.integers[at] = part.integers[i];
    }
    if (has_errors) {
      whole_.errors[at] = part.error(i);
    }
  });
  if (part.sum || !sum_.magnitudes.empty()) {
    add_sum(part, block);
  }
}

// An element of a block that is no sum counts as a sum of one term.
void BlockJoiner::add_sum(const Value& part, Block block) {
  const auto as_one_term = [&](std::int64_t /*i*/, std::int64_t at) {
    sum_.magnitudes[at] = std::abs(whole_.reals[at]);
  };
  if (sum_.magnitudes.empty()) {
    sum_ = {.magnitudes = Array<double>(whole_.size()), .exact = block.begin == 0, .quantum = part.sum->quantum};
    for_each_element({0, block.begin}, as_one_term);
  }
  if (!part.sum) {
    sum_.exact = false;
    for_each_element(block, as_one_term);
    return;
  }
  for_each_element(block, [&](std::int64_t i, std::int64_t at) { sum_.magnitudes[at] = part.sum->magnitudes[i]; });
  sum_.drift = std::max(sum_.drift, part.sum->drift);
  sum_.quantum = std::min(sum_.quantum, part.sum->quantum);
  sum_.exact = sum_.exact && part.sum->exact;
  if (part.sum->exact) {
    exact_drifts_.emplace_back(block, part.sum->drift);
  }
}

ValuePtr BlockJoiner::finish() && {
  if (sum_.magnitudes.empty()) {
    return share(std::move(whole_));
  }
  // Later additions take it that the errors of an inexact sum hold its drift.
  if (!sum_.exact) {
    whole_.errors.resize(whole_.size(), 0);
    for (const auto& exact : exact_drifts_) {
      for_each_element(exact.first, [&](std::int64_t /*i*/, std::int64_t at) {
        whole_.errors[at] += std::isfinite(whole_.reals[at]) ? exact.second * sum_.magnitudes[at] : 0;
      });
    }
  }
  whole_.sum = std::make_shared<const OpenSum>(std::move(sum_));
  return share(std::move(whole_));
}

}  // namespace kassay
