#include "references/expression/blockwise.h"

#include "references/expression/cut_rules.h"
#include "references/operations/layout.h"

namespace kassay {
namespace {

ValuePtr after_step(const Step& step, const ValuePtr& result, Context& context) {
  return context.after_operation ? context.after_operation(step.name, result) : result;
}

ValuePtr call_step(const Step& step, std::vector<Object> arguments, Context& context) {
  const Call call{std::move(arguments), context};
  return after_step(step, step.function == nullptr ? call.tensor(0) : (*step.function)(call).tensor(), context);
}

}  // namespace

Blockwise::Blockwise(const Recording& recording, const std::vector<ValuePtr>& wanted, std::int64_t block_elements)
    : recording_(recording), block_elements_(block_elements) {
  if (recording.largest() <= 2 * block_elements || !recording.can_be_replayed()) {
    largest_result_ = recording.largest();
    return;
  }
  for (const ValuePtr& stand_in : wanted) {
    count_uses(stand_in);
    plan(stand_in);
  }
}

void Blockwise::count_uses(const ValuePtr& stand_in) {
  if (const Step* step = recording_.step_of(stand_in); ++uses_[stand_in] == 1 && step != nullptr) {
    for (const ValuePtr& operand : tensors_in(step->arguments)) {
      count_uses(operand);
    }
  }
}

void Blockwise::plan(const ValuePtr& stand_in) {
  const Step* step = recording_.step_of(stand_in);
  if (step == nullptr || !planned_.insert(stand_in).second) {
    return;
  }
  std::optional<Cut> best;
  for (int axis = 0; axis < stand_in->rank(); ++axis) {
    if (Cut cut = cut_along(stand_in, axis); cut.blocks > 2 && (!best || cut.peak() < best->peak())) {
      best = std::move(cut);
    }
  }
  for (const ValuePtr& needed : best ? best->wholes : tensors_in(step->arguments)) {
    plan(needed);
  }
  largest_result_ = std::max(largest_result_, best ? best->largest_cut / best->blocks : stand_in->size());
  if (best) {
    largest_joined_ = std::max(largest_joined_, stand_in->size());
    cuts_[stand_in] = std::move(*best);
  }
}

Blockwise::Cut Blockwise::cut_along(const ValuePtr& stand_in, int axis) const {
  Cut cut{.axis = axis};
  // A block of one row would be taken for a broadcast.
  const std::int64_t most_blocks = stand_in->shape[axis] / 2;
  if (most_blocks > 1 && cut_rule(*recording_.step_of(stand_in), axis)) {
    std::set<Part> seen;
    follow({stand_in, axis}, cut, seen);
    // Smaller blocks would spend their time on the operands that they repeat.
    const std::int64_t elements = std::max(block_elements_, cut.largest_repeated);
    cut.blocks = std::clamp<std::int64_t>((cut.largest_cut + elements - 1) / elements, 1, most_blocks);
  }
  return cut;
}

void Blockwise::follow(const Part& part, Cut& cut, std::set<Part>& seen) const {
  const auto need_whole = [&](const ValuePtr& stand_in) {
    cut.wholes.push_back(stand_in);
    cut.largest_whole = std::max(cut.largest_whole, recording_.step_of(stand_in) != nullptr ? stand_in->size() : 0);
  };
  if (!seen.insert(part).second) {
    return;
  }
  cut.largest_cut = std::max(cut.largest_cut, part.first->size());
  const Step* step = recording_.step_of(part.first);
  const auto rule = step != nullptr ? cut_rule(*step, part.second) : std::nullopt;
  if (!rule) {
    need_whole(part.first);
    return;
  }
  const std::vector<ValuePtr> operands = tensors_in(step->arguments);
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (const std::optional<int> axis = rule->axes[i]) {
      follow({operands[i], *axis}, cut, seen);
    } else {
      need_whole(operands[i]);
      cut.largest_repeated = std::max(cut.largest_repeated, operands[i]->size());
    }
  }
}

ValuePtr Blockwise::evaluate(const ValuePtr& stand_in, Context& context) {
  const Step* step = recording_.step_of(stand_in);
  if (step == nullptr) {
    return recording_.given_for(stand_in);
  }
  if (const auto known = shared_.find(stand_in); known != shared_.end()) {
    return known->second;
  }
  const auto whole = [&](const ValuePtr& operand) { return evaluate(operand, context); };
  const auto cut = cuts_.find(stand_in);
  ValuePtr value = cut != cuts_.end() ? join_blocks(stand_in, cut->second, context)
                                      : call_step(*step, with_tensors(step->arguments, whole), context);
  if (uses_[stand_in] > 1) {
    shared_[stand_in] = value;
  }
  return value;
}

ValuePtr Blockwise::join_blocks(const ValuePtr& stand_in, const Cut& cut, Context& context) {
  std::map<ValuePtr, ValuePtr> wholes;
  for (const ValuePtr& needed : cut.wholes) {
    wholes[needed] = evaluate(needed, context);
  }
  const std::int64_t extent = stand_in->shape[cut.axis];
  BlockJoiner joiner(stand_in->shape, cut.axis);
  for (std::int64_t number = 0; number < cut.blocks; ++number) {
    const Block block{extent * number / cut.blocks, extent * (number + 1) / cut.blocks};
    BlockValues values{block, wholes};
    joiner.add(*evaluate_block({stand_in, cut.axis}, values, context), block);
  }
  return std::move(joiner).finish();
}

ValuePtr Blockwise::evaluate_block(const Part& part, BlockValues& values, Context& context) {
  if (const auto known = values.shared.find(part); known != values.shared.end()) {
    return known->second;
  }
  const Step* step = recording_.step_of(part.first);
  const auto rule = step != nullptr ? cut_rule(*step, part.second) : std::nullopt;
  ValuePtr value;
  if (rule) {
    std::size_t position = 0;
    std::vector<Object> arguments = with_tensors(step->arguments, [&](const ValuePtr& operand) {
      const std::optional<int> axis = rule->axes[position++];
      return axis ? evaluate_block({operand, *axis}, values, context) : values.wholes.at(operand);
    });
    const Shape shape = values.block.part_of(part.first->shape, part.second);
    if (rule->way == CutRule::Way::kSameCall) {
      value = call_step(*step, std::move(arguments), context);
    } else {
      const auto reshaped = rule->way == CutRule::Way::kReshape ? reshape : broadcast_to;
      value = after_step(*step, reshaped(arguments[0].tensor(), shape), context);
    }
  } else {
    value = block_of(*values.wholes.at(part.first), part.second, values.block);
  }
  if (uses_[part.first] > 1) {
    values.shared[part] = value;
  }
  return value;
}

}  // namespace kassay
