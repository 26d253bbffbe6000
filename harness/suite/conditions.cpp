#include "harness/suite/conditions.h"

#include "harness/suite/trait_axes.h"

namespace kassay {

Conditions::Conditions(SuitePtr suite, const std::vector<Formula>& conditions) : suite_(std::move(suite)) {
  const auto axes = suite_->axis_names();
  for (const auto& condition : conditions) {
    bool names_an_arg = false;
    for (const auto& name : condition.expression().names()) {
      if (std::ranges::count(axes, name) > 0 || is_builtin_name(name)) {
        continue;
      }
      if (std::ranges::count(suite_->args, name, &ArgSpec::name) > 0) {
        names_an_arg = true;
        continue;
      }
      // All of them, so that a misspelt one is told the nearest.
      for (const std::string& axis : trait_axes_of(*suite_)) {
        defaults_[axis] = {kAsListed};
      }
    }
    (names_an_arg ? on_args_ : on_axes_).push_back(condition);
  }
}

bool Conditions::hold(const Json& params) const {
  const auto all_hold = [this](const std::vector<Formula>& conditions, Scope scope, Context context) {
    scope.insert(defaults_.begin(), defaults_.end());
    context.shapes_only = true;
    return std::ranges::all_of(
        conditions, [&](const Formula& condition) { return condition.evaluate(scope, context, &Object::truth); });
  };
  if (!on_axes_.empty() && !all_hold(on_axes_, scope_of(params), {})) {
    return false;
  }
  if (on_args_.empty()) {
    return true;
  }
  const Invocation invocation = resolve({suite_, params});
  return all_hold(on_args_, invocation.constants(), invocation.context());
}

}  // namespace kassay
