#include "harness/suite/reference.h"

#include <fmt/format.h>

#include "harness/suite/npy.h"
#include "references/expression/blockwise.h"

namespace kassay {
namespace {

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(),
                                                [](auto have, auto want) { return have == want || have == 1; });
}

Scope scope_of_placeholders(const Invocation& invocation) {
  Scope scope = invocation.constants();
  for (const auto& arg : invocation.args) {
    if (arg.is_tensor() && arg.spec->role != Role::kOut) {
      scope[arg.name()] = {share(make_value(arg.shape, arg.dtype, true))};
    }
  }
  return scope;
}

std::map<std::string, ValuePtr> evaluate_entries(const Invocation& invocation, Scope& scope, Context& context) {
  std::map<std::string, ValuePtr> outputs = invocation.suite->answers;
  for (const auto& [name, formula] : invocation.suite->reference) {
    const auto arg = std::ranges::find(invocation.args, name, &Arg::name);
    if (arg == invocation.args.end()) {
      scope[name] = formula.evaluate(scope, context, [](Object object) { return object; });
    } else if (!arg->absent) {
      outputs[name] = evaluate_for_arg(formula, *arg, scope, context);
      if (arg->spec->role == Role::kOut) {
        scope[name] = {outputs[name]};
      }
    }
  }
  return outputs;
}

Scope mentioned_by_masks(const Invocation& invocation, const Scope& scope) {
  Scope mentioned;
  for (const Arg& arg : invocation.args) {
    for (const std::string& name :
         arg.spec->defined ? arg.spec->defined->expression().names() : std::set<std::string>()) {
      if (const auto entry = scope.find(name); entry != scope.end()) {
        mentioned.insert(*entry);
      }
    }
  }
  return mentioned;
}

// A reference as steps. Its tensors are stand-ins.
struct RecordedReference {
  RecordedReference(const Invocation& invocation, const Scope& scope, const Context& context)
      : recording(scope, context),
        outputs(evaluate_entries(invocation, recording.scope(), recording.context())),
        for_masks(mentioned_by_masks(invocation, recording.scope())),
        blockwise(recording, wanted()) {}

  [[nodiscard]] std::vector<ValuePtr> wanted() const {
    std::vector<Object> objects;
    objects.reserve(outputs.size() + for_masks.size());
    for (const auto& [name, stand_in] : outputs) {
      objects.push_back({stand_in});
    }
    for (const auto& [name, stand_in] : for_masks) {
      objects.push_back(stand_in);
    }
    return tensors_in(objects);
  }

  Recording recording;
  std::map<std::string, ValuePtr> outputs;
  Scope for_masks;
  Blockwise blockwise;
};

}  // namespace

ValuePtr evaluate_for_arg(const Formula& formula, const Arg& arg, const Scope& scope, Context& context) {
  return formula.evaluate(scope, context, [&](const Object& object) {
    ValuePtr value = object.tensor();
    if (!broadcasts_to(value->shape, arg.shape)) {
      throw ExpressionError(fmt::format("mismatched shapes: '{}' is {}, but this is {}", arg.name(), to_text(arg.shape),
                                        to_text(value->shape)));
    }
    return value;
  });
}

std::map<std::string, ValuePtr> evaluate_reference(const Invocation& invocation, Scope& scope, Context& context) {
  RecordedReference recorded(invocation, scope, context);
  if (!recorded.blockwise.cuts_anything()) {
    return evaluate_entries(invocation, scope, context);
  }
  const auto evaluate = [&](const ValuePtr& stand_in) { return recorded.blockwise.evaluate(stand_in, context); };
  std::map<std::string, ValuePtr> outputs;
  for (const auto& [name, stand_in] : recorded.outputs) {
    outputs[name] = evaluate(stand_in);
  }
  for (const auto& [name, stand_in] : recorded.for_masks) {
    scope[name] = with_tensors({stand_in}, evaluate)[0];
  }
  return outputs;
}

ReferenceSizes sizes_of_reference(const Invocation& invocation) {
  const RecordedReference recorded(invocation, scope_of_placeholders(invocation), invocation.context());
  return {recorded.blockwise.largest_result(), recorded.blockwise.largest_joined()};
}

void trace_reference(const Invocation& invocation,
                     const std::function<void(const std::string& operation, const Value& result)>& see) {
  Scope scope = scope_of_placeholders(invocation);
  Context context = invocation.context();
  context.shapes_only = true;
  context.after_operation = [&](const std::string& operation, const ValuePtr& result) {
    if (result->placeholder) {
      see(operation, *result);
    }
    return result;
  };
  evaluate_entries(invocation, scope, context);
}

ValuePtr load_arg_file(const Arg& arg) {
  const ArgSpec& spec = *arg.spec;
  Value value;
  try {
    value = parse_npy(read_file(spec.file), arg.dtype);
  } catch (const std::runtime_error& error) {
    spec.place.fail(fmt::format("{}: {}", spec.file.string(), error.what()));
  }
  if (value.shape != arg.shape) {
    spec.place.fail(fmt::format("mismatched shapes: '{}' is {}, but {} holds {}", arg.name(), to_text(arg.shape),
                                spec.file.string(), to_text(value.shape)));
  }
  return share(std::move(value));
}

void check_reference(const Invocation& invocation) {
  Scope scope = scope_of_placeholders(invocation);
  Context context = invocation.context();
  context.shapes_only = true;
  for (const auto& arg : invocation.args) {
    if (const auto& formula = arg.spec->fill ? arg.spec->fill : arg.spec->value; arg.is_tensor() && formula) {
      evaluate_for_arg(*formula, arg, scope, context);
    } else if (arg.is_tensor() && !arg.spec->file.empty()) {
      load_arg_file(arg);
    }
  }
  evaluate_entries(invocation, scope, context);
  for (const auto& arg : invocation.args) {
    if (arg.is_checked() && invocation.suite->reference.empty()) {
      scope.try_emplace(arg.name(), Object{share(make_value(arg.shape, arg.dtype, true))});
    }
  }
  for (const auto& arg : invocation.args) {
    if (arg.is_checked() && arg.spec->defined) {
      evaluate_for_arg(*arg.spec->defined, arg, scope, context);
    }
  }
}

void require_reference(const Suite& suite) {
  for (const auto& arg : suite.args) {
    if (arg.is_checked() && !arg.accept && !suite.reference_function && !suite.answers.contains(arg.name) &&
        std::ranges::count(suite.reference, arg.name, &ReferenceEntry::name) == 0) {
      const char* advice = suite.reference.empty() ? ": add `reference`, or give --compile-only" : "";
      arg.place.fail(fmt::format("the output '{}' has no reference{}", arg.name, advice));
    }
  }
}

void require_references(const std::vector<Variant>& variants) {
  for (const auto& variant : variants) {
    require_reference(*variant.suite);
  }
}

}  // namespace kassay
