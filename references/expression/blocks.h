#pragma once

#include "references/value.h"

namespace kassay {

// The indices from `begin` to `end`, along some axis.
struct Block {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] Shape part_of(Shape shape, int axis) const;
};

ValuePtr block_of(const Value& whole, int axis, Block block);

// Puts a tensor together from its blocks, with a bound that holds for each.
class BlockJoiner {
 public:
  BlockJoiner(Shape shape, int axis) : shape_(std::move(shape)), axis_(axis) {}

  void add(const Value& part, Block block);
  ValuePtr finish() &&;

 private:
  template <typename Visit>
  void for_each_element(Block block, const Visit& visit) const;
  void add_sum(const Value& part, Block block);

  Shape shape_;
  int axis_;
  Value whole_;
  OpenSum sum_;
  std::vector<std::pair<Block, double>> exact_drifts_;  // What the errors of an exact block leave out.
};

}  // namespace kassay
