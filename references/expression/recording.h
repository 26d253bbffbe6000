#pragma once

#include <map>

#include "references/expression/functions.h"

namespace kassay {

// The tensors among a step's arguments, in order, and inside lists too.
std::vector<ValuePtr> tensors_in(const std::vector<Object>& objects);
// The same objects, with `replace(tensor)` for each of those.
std::vector<Object> with_tensors(std::vector<Object> objects, const std::function<ValuePtr(const ValuePtr&)>& replace);

// Evaluating under its `scope()` and `context()` computes nothing large. It gives stand-ins, and keeps the step that
// made each.
class Recording {
 public:
  Recording(const Scope& scope, const Context& context);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() = default;

  Scope& scope() { return scope_; }
  Context& context() { return context_; }

  // Null for an input or a literal.
  [[nodiscard]] const Step* step_of(const ValuePtr& stand_in) const;
  // The value of an input or a literal.
  [[nodiscard]] ValuePtr given_for(const ValuePtr& stand_in) const;
  // The elements of the largest input or result.
  [[nodiscard]] std::int64_t largest() const { return largest_; }
  // False if the data would choose between steps, as in `sum(x) > 0 and y`.
  [[nodiscard]] bool can_be_replayed() const { return can_be_replayed_; }

 private:
  ValuePtr record(Step step);

  Scope scope_;
  Context context_;
  std::map<ValuePtr, Step> steps_;
  std::map<ValuePtr, ValuePtr> inputs_;
  std::int64_t largest_ = 0;
  bool can_be_replayed_ = true;
};

}  // namespace kassay
