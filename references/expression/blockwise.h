#pragma once

#include <set>

#include "references/expression/blocks.h"
#include "references/expression/recording.h"

namespace kassay {

// It does not follow --memory, so that a suite has the same bounds and inputs on every machine.
inline constexpr std::int64_t kElementsInBlock = 1 << 20;

// Evaluates a recording. Where rows do not mix, a large tensor is worked out a block of rows at a time, so the
// intermediates that lead to it are never whole.
class Blockwise {
 public:
  // `wanted` are all the stand-ins that will be asked for.
  Blockwise(const Recording& recording, const std::vector<ValuePtr>& wanted,
            std::int64_t block_elements = kElementsInBlock);

  // If not, plain evaluation does as well.
  [[nodiscard]] bool cuts_anything() const { return !cuts_.empty(); }
  // The elements of the largest tensor that one operation is asked to make.
  [[nodiscard]] std::int64_t largest_result() const { return largest_result_; }
  // The elements of the largest tensor that is put together from blocks.
  [[nodiscard]] std::int64_t largest_joined() const { return largest_joined_; }

  ValuePtr evaluate(const ValuePtr& stand_in, Context& context);

 private:
  // What cutting one tensor along one axis leads to.
  struct Cut {
    int axis = 0;
    std::int64_t blocks = 1;
    std::int64_t largest_cut = 0;
    std::int64_t largest_repeated = 0;  // Of the operands that every block needs all of.
    std::int64_t largest_whole = 0;     // Of the results of steps that cannot be cut with it.
    std::vector<ValuePtr> wholes;

    [[nodiscard]] std::int64_t peak() const { return std::max(largest_cut / blocks, largest_whole); }
  };
  using Part = std::pair<ValuePtr, int>;
  struct BlockValues {
    Block block;
    const std::map<ValuePtr, ValuePtr>& wholes;
    std::map<Part, ValuePtr> shared;
  };

  void count_uses(const ValuePtr& stand_in);
  void plan(const ValuePtr& stand_in);
  [[nodiscard]] Cut cut_along(const ValuePtr& stand_in, int axis) const;
  void follow(const Part& part, Cut& cut, std::set<Part>& seen) const;

  ValuePtr join_blocks(const ValuePtr& stand_in, const Cut& cut, Context& context);
  ValuePtr evaluate_block(const Part& part, BlockValues& values, Context& context);

  const Recording& recording_;
  std::int64_t block_elements_;
  std::map<ValuePtr, int> uses_;
  std::set<ValuePtr> planned_;
  std::map<ValuePtr, Cut> cuts_;
  std::int64_t largest_result_ = 0;
  std::int64_t largest_joined_ = 0;
  std::map<ValuePtr, ValuePtr> shared_;  // Whole values that are used more than once.
};

}  // namespace kassay
