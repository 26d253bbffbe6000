#include "references/expression/recording.h"

namespace kassay {

std::vector<ValuePtr> tensors_in(const std::vector<Object>& objects) {
  std::vector<ValuePtr> tensors;
  with_tensors(objects, [&](const ValuePtr& tensor) { return tensors.emplace_back(tensor); });
  return tensors;
}

std::vector<Object> with_tensors(std::vector<Object> objects, const std::function<ValuePtr(const ValuePtr&)>& replace) {
  for (Object& object : objects) {
    if (const auto* tensor = object.get_if<ValuePtr>()) {
      object = {replace(*tensor)};
    } else if (const auto* list = object.get_if<Object::List>()) {
      object = {with_tensors(*list, replace)};
    }
  }
  return objects;
}

Recording::Recording(const Scope& scope, const Context& context)
    : scope_(scope), context_{.precision = context.precision, .shapes_only = true, .strides = context.strides} {
  for (auto& [name, object] : scope_) {
    // A scalar may give a size, so it stays as it is.
    if (const auto* tensor = object.get_if<ValuePtr>(); tensor != nullptr && (*tensor)->rank() > 0) {
      const ValuePtr stand_in = placeholder_for(**tensor);
      inputs_[stand_in] = *tensor;
      largest_ = std::max(largest_, stand_in->size());
      object = {stand_in};
    }
  }
  context_.record = [this](Step step) { return record(std::move(step)); };
}

ValuePtr Recording::record(Step step) {
  const std::vector<ValuePtr> operands = tensors_in(step.arguments);
  const auto is_unknown = [](const ValuePtr& operand) { return operand->placeholder; };
  // Such as a length, which needs no element.
  if (!step.result->placeholder && std::ranges::any_of(operands, is_unknown)) {
    return step.result;
  }
  // An operation may give back its operand, and each step needs a stand-in of its own.
  ValuePtr stand_in = share(*without_bulk(step.result));
  if ((step.name == "logical_and" || step.name == "logical_or") && operands[0]->placeholder &&
      operands[0]->rank() == 0) {
    can_be_replayed_ = false;
  }
  largest_ = std::max(largest_, stand_in->size());
  if (step.function == nullptr) {
    step.arguments = {{step.result}};
  }
  step.result = stand_in;
  steps_[stand_in] = std::move(step);
  return stand_in;
}

const Step* Recording::step_of(const ValuePtr& stand_in) const {
  const auto found = steps_.find(stand_in);
  return found == steps_.end() ? nullptr : &found->second;
}

ValuePtr Recording::given_for(const ValuePtr& stand_in) const {
  return stand_in->placeholder ? inputs_.at(stand_in) : stand_in;
}

}  // namespace kassay
