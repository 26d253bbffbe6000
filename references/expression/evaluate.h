#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "references/expression/syntax.h"
#include "references/precision.h"
#include "references/product_help.h"

namespace kassay {

struct Slice {
  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::optional<std::int64_t> step;
};

struct Ellipsis {};

// What an expression gives. Numbers are tensors of no dimensions, and a dtype is its short name.
struct Object {
  using List = std::vector<Object>;
  std::variant<std::monostate, ValuePtr, std::string, List, Slice, Ellipsis> content;

  template <typename T>
  [[nodiscard]] const T* get_if() const {
    return std::get_if<T>(&content);
  }
  [[nodiscard]] bool is_none() const { return content.index() == 0; }

  // These throw ExpressionError if the object is something else.
  [[nodiscard]] ValuePtr tensor() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] bool truth() const;
  [[nodiscard]] const std::string& string() const;
  [[nodiscard]] DType dtype() const;
  // A list of integers, or one alone.
  [[nodiscard]] Shape integers() const;
};

using Scope = std::map<std::string, Object, std::less<>>;

struct Step;

// What an evaluation assumes, and what it found out about its inputs.
struct Context {
  Precision precision;
  // NaN and infinity are being tested. Otherwise, making one from finite operands leaves the result unknown.
  bool specials = false;
  // A softmax of scores up to this size is wanted even if its bound is too wide to say more than that it is finite.
  double wanted_score = 0;
  bool shapes_only = false;              // Tensors are placeholders; only numbers and short lists are computed.
  std::map<std::string, Shape> strides;  // For stride(arg, axis).
  // If set, it sees each tensor that an operation gives, and returns the one to go on with.
  std::function<ValuePtr(const std::string& operation, const ValuePtr& result)> after_operation;
  // The same for a Recording, which also needs the arguments.
  std::function<ValuePtr(Step)> record;
  ProductHelp products;

  double overflow_bits = 0;  // By how much some value was too large for its type.
  double inexact_bits = 0;   // By how much some sum of exact terms was too large to be exact.
  std::string undefined;     // Why these inputs may not be given to a kernel, such as a division by zero.

  void note_overflow(double bits) { overflow_bits = std::max(overflow_bits, bits); }
};

// Throws ExpressionError.
Object evaluate(const Expression& expression, const Scope& scope, Context& context);
// For settings: as above, with `shapes_only`.
Object evaluate(const Expression& expression, const Scope& scope);

// Whether the language itself gives the name a meaning, as it does `pi` and `bf16`.
bool is_builtin_name(const std::string& name);

}  // namespace kassay
