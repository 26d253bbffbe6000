#include "references/expression/functions.h"

#include <fmt/format.h>

#include "references/suggest.h"

namespace kassay {
namespace {

constexpr std::int64_t kLongestComputedList = 4096;

std::vector<void (*)(Library&)>& operation_sets() {
  static std::vector<void (*)(Library&)> sets;
  return sets;
}

int normalise_axis(std::int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    throw ExpressionError(fmt::format("axis {} is out of range for a tensor of {} dimensions", axis, rank));
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// torch's names for NumPy's keywords.
std::string numpy_keyword(const std::string& keyword) {
  if (keyword == "dim") {
    return "axis";
  }
  return keyword == "keepdim" ? "keepdims" : keyword;
}

}  // namespace

ValuePtr without_bulk(const ValuePtr& value) {
  return value->rank() < 2 && value->size() <= kLongestComputedList ? value : placeholder_for(*value);
}

int Call::axis(std::size_t i, int rank) const { return normalise_axis(arguments[i].integer(), rank); }

std::vector<int> Call::axes(std::size_t i, int rank) const {
  std::vector<int> chosen;
  if (arguments[i].is_none()) {
    chosen.reserve(rank);
    for (int axis = 0; axis < rank; ++axis) {
      chosen.push_back(axis);
    }
    return chosen;
  }
  for (const auto given : arguments[i].integers()) {
    const int axis = normalise_axis(given, rank);
    if (std::ranges::count(chosen, axis) > 0) {
      throw ExpressionError(fmt::format("axis {} is named twice", given));
    }
    chosen.push_back(axis);
  }
  return chosen;
}

void Library::add(std::string_view signature, Function function) {
  add_entry(signature, {.function = std::move(function)});
}

void Library::add_entry(std::string_view signature, Entry entry) {
  const auto open = signature.find('(');
  const Expression declaration("f" + std::string(signature.substr(open)));
  for (const auto& parameter : declaration.root().children) {
    entry.parameters.push_back(parameter.text);
    Context context;
    entry.defaults.push_back(parameter.children.empty()
                                 ? std::nullopt
                                 : std::optional(evaluate_node(parameter.children[0], {}, context, *this)));
  }
  for (std::size_t start = 0; start < open;) {
    const auto end = std::min(signature.find('|', start), open);
    entries_[std::string(signature.substr(start, end - start))] = entry;
    start = end + 1;
  }
}

void Library::define(std::string_view signature, std::string_view body) {
  const Expression declaration("f" + std::string(signature.substr(signature.find('('))));
  const auto function = [declaration, expression = Expression(body)](const Call& call) {
    Scope scope;
    for (std::size_t i = 0; i < call.arguments.size(); ++i) {
      scope[declaration.root().children[i].text] = call[i];
    }
    return evaluate(expression, scope, call.context);
  };
  add_entry(signature, {.function = function, .is_expression = true});
}

Object Library::call(const std::string& name, std::vector<Object> positional,
                     const std::vector<std::pair<std::string, Object>>& keywords, Context& context) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    throw ExpressionError(unknown_name("function", name, names()));
  }
  const auto& [parameters, defaults, function, is_expression] = found->second;
  auto slots = defaults;
  if (parameters.back() == "rest") {
    const auto rest = positional.begin() + std::min(std::ssize(positional), std::ssize(parameters) - 1);
    slots.back() = Object{Object::List(rest, positional.end())};
    positional.erase(rest, positional.end());
  }
  if (positional.size() > parameters.size()) {
    throw ExpressionError(fmt::format("{}() takes at most {} arguments", name, parameters.size()));
  }
  std::ranges::move(positional, slots.begin());
  for (const auto& [keyword, value] : keywords) {
    const auto position = std::ranges::find(parameters, numpy_keyword(keyword)) - parameters.begin();
    if (position == std::ssize(parameters)) {
      throw ExpressionError(fmt::format("{}(): {}", name, unknown_name("argument", keyword, parameters)));
    }
    if (position < std::ssize(positional)) {
      throw ExpressionError(fmt::format("{}() got '{}' twice", name, keyword));
    }
    slots[position] = value;
  }
  Call call{{}, context};
  for (std::size_t i = 0; i < slots.size(); ++i) {
    if (!slots[i]) {
      throw ExpressionError(fmt::format("{}() needs the argument '{}'", name, parameters[i]));
    }
    call.arguments.push_back(std::move(*slots[i]));
  }
  Object result = function(call);
  const auto* tensor = result.get_if<ValuePtr>();
  if (tensor == nullptr || !context.shapes_only) {
    return result;
  }
  if (context.record) {
    return {context.record({name, is_expression ? nullptr : &function, std::move(call.arguments), *tensor})};
  }
  return {without_bulk(*tensor)};
}

std::vector<std::string> Library::names() const {
  std::vector<std::string> names;
  names.reserve(entries_.size());
  for (const auto& entry : entries_) {
    names.push_back(entry.first);
  }
  return names;
}

const Library& Library::instance() {
  static const Library kLibrary = [] {
    Library library;
    for (const auto add : operation_sets()) {
      add(library);
    }
    return library;
  }();
  return kLibrary;
}

OperationSet::OperationSet(void (*add)(Library&)) noexcept { operation_sets().push_back(add); }

ValuePtr apply_function(const std::string& function, const std::vector<ValuePtr>& operands, Context& context) {
  std::vector<Object> arguments;
  arguments.reserve(operands.size());
  for (const auto& operand : operands) {
    arguments.push_back({operand});
  }
  return Library::instance().call(function, std::move(arguments), {}, context).tensor();
}

}  // namespace kassay
