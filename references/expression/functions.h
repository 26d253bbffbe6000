#pragma once

#include <functional>
#include <string>
#include <vector>

#include "references/expression/evaluate.h"

namespace kassay {

// One call's arguments, in the order of the function's parameters, with defaults filled in.
struct Call {
  std::vector<Object> arguments;
  Context& context;

  [[nodiscard]] const Object& operator[](std::size_t i) const { return arguments[i]; }
  [[nodiscard]] ValuePtr tensor(std::size_t i) const { return arguments[i].tensor(); }
  // Counted from the front, whether or not it was given so.
  [[nodiscard]] int axis(std::size_t i, int rank) const;
  // None means all of them.
  [[nodiscard]] std::vector<int> axes(std::size_t i, int rank) const;
};

using Function = std::function<Object(const Call&)>;

// One call that gave a tensor.
struct Step {
  std::string name;
  const Function* function = nullptr;  // Null for one that is an expression: its calls are steps of their own.
  std::vector<Object> arguments;
  ValuePtr result;
};

// Functions are declared as Python would: "sum(x, axis=None, keepdims=False)". A last parameter `rest=...` takes a
// list of the remaining arguments. A name may be given as "abs|absolute|fabs".
class Library {
 public:
  void add(std::string_view signature, Function function);
  // A function that is an expression of its parameters.
  void define(std::string_view signature, std::string_view body);

  Object call(const std::string& name, std::vector<Object> positional,
              const std::vector<std::pair<std::string, Object>>& keywords, Context& context) const;
  [[nodiscard]] std::vector<std::string> names() const;

  // All that the OperationSets add.
  static const Library& instance();

 private:
  struct Entry {
    std::vector<std::string> parameters;
    std::vector<std::optional<Object>> defaults;
    Function function;
    bool is_expression = false;
  };

  void add_entry(std::string_view signature, Entry entry);

  std::map<std::string, Entry> entries_;
};

// A file adds reference operations by defining one of these.
struct OperationSet {
  explicit OperationSet(void (*add)(Library&)) noexcept;
};

// What `shapes_only` keeps of a result: a number or a short list, and else a placeholder.
ValuePtr without_bulk(const ValuePtr& value);

Object evaluate_node(const Node& node, const Scope& scope, Context& context, const Library& library);

// For operations that are built from others.
ValuePtr apply_function(const std::string& function, const std::vector<ValuePtr>& operands, Context& context);

}  // namespace kassay
