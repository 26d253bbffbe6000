#include "references/expression/evaluate.h"

#include <numbers>

#include "references/expression/functions.h"
#include "references/suggest.h"

namespace kassay {
namespace {

std::optional<Object> builtin_value(const std::string& name) {
  static const Scope kBuiltins{{"true", {bool_constant(true)}},
                               {"True", {bool_constant(true)}},
                               {"false", {bool_constant(false)}},
                               {"False", {bool_constant(false)}},
                               {"None", {}},
                               {"null", {}},
                               {"newaxis", {}},
                               {"pi", {real_constant(std::numbers::pi)}},
                               {"inf", {real_constant(kInfinity)}},
                               {"nan", {real_constant(kNaN)}}};
  if (const auto found = kBuiltins.find(name); found != kBuiltins.end()) {
    return found->second;
  }
  if (const auto dtype = parse_dtype(name)) {
    return Object{std::string(name_of(*dtype))};
  }
  return std::nullopt;
}

class Evaluator {
 public:
  Evaluator(const Scope& scope, Context& context, const Library& library)
      : scope_(scope), context_(context), library_(library) {}

  Object value_of(const Node& node) {
    switch (node.kind) {
      case Node::Kind::kNumber:
        return {node.number};
      case Node::Kind::kString:
        return {node.text};
      case Node::Kind::kEllipsis:
        return {Ellipsis{}};
      case Node::Kind::kName:
        return look_up(node.text);
      case Node::Kind::kList:
        return list(node);
      case Node::Kind::kSlice:
        return {Slice{bound(node.children[0]), bound(node.children[1]), bound(node.children[2])}};
      case Node::Kind::kCall:
        return call(node);
      case Node::Kind::kAnd:
      case Node::Kind::kOr:
        return short_circuit(node);
      case Node::Kind::kConditional:
        return value_of(node.children[value_of(node.children[0]).truth() ? 1 : 2]);
      default:
        return {};
    }
  }

 private:
  [[nodiscard]] Object look_up(const std::string& name) const {
    if (const auto found = scope_.find(name); found != scope_.end()) {
      return found->second;
    }
    if (auto builtin = builtin_value(name)) {
      return std::move(*builtin);
    }
    if (parse_tensor_dtype(name)) {
      return {name};
    }
    std::vector<std::string> known;
    for (const auto& entry : scope_) {
      known.push_back(entry.first);
    }
    throw ExpressionError(unknown_name("name", name, known));
  }

  Object list(const Node& node) {
    Object::List items;
    for (const auto& child : node.children) {
      items.push_back(value_of(child));
    }
    return {std::move(items)};
  }

  std::optional<std::int64_t> bound(const Node& node) {
    const Object value = value_of(node);
    return value.is_none() ? std::nullopt : std::optional(value.integer());
  }

  Object call(const Node& node) {
    std::vector<Object> positional;
    std::vector<std::pair<std::string, Object>> keywords;
    for (const auto& child : node.children) {
      if (child.kind == Node::Kind::kKeyword) {
        keywords.emplace_back(child.text, value_of(child.children[0]));
      } else if (node.text == "stride" && positional.empty() && child.kind == Node::Kind::kName) {
        positional.push_back({child.text});  // Strides belong to an arg, not to its value.
      } else {
        positional.push_back(value_of(child));
      }
    }
    Object result = library_.call(node.text, std::move(positional), keywords, context_);
    if (const auto* tensor = result.get_if<ValuePtr>(); tensor != nullptr && context_.after_operation) {
      return {context_.after_operation(node.text, *tensor)};
    }
    return result;
  }

  Object short_circuit(const Node& node) {
    Object left = value_of(node.children[0]);
    const auto* tensor = left.get_if<ValuePtr>();
    if (tensor != nullptr && ((*tensor)->rank() > 0 || (*tensor)->placeholder || !(*tensor)->errors.empty())) {
      return library_.call(node.text, {left, value_of(node.children[1])}, {}, context_);
    }
    return left.truth() == (node.kind == Node::Kind::kOr) ? left : value_of(node.children[1]);
  }

  const Scope& scope_;
  Context& context_;
  const Library& library_;
};

}  // namespace

Object evaluate_node(const Node& node, const Scope& scope, Context& context, const Library& library) {
  return Evaluator(scope, context, library).value_of(node);
}

Object evaluate(const Expression& expression, const Scope& scope, Context& context) {
  return evaluate_node(expression.root(), scope, context, Library::instance());
}

Object evaluate(const Expression& expression, const Scope& scope) {
  Context context{.shapes_only = true};
  return evaluate(expression, scope, context);
}

bool is_builtin_name(const std::string& name) { return builtin_value(name).has_value(); }

}  // namespace kassay
