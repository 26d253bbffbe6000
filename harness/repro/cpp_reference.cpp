#include "harness/repro/cpp_reference.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>

#include "harness/repro/listing.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

using Indices = std::vector<std::string>;

// A tensor as the code for one of its elements. `depth` counts the sums around it, which names their counters.
struct CppTerm {
  Shape shape;
  std::function<std::string(const Indices&, int depth)> at;
};

struct NotSimple {};

Indices indices_of(const std::string& position, const Shape& shape) {
  Indices indices;
  const auto strides = dense_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto index = strides[axis] == 1 ? position : fmt::format("{} / {}", position, strides[axis]);
    if (shape[axis] <= 1) {
      indices.emplace_back("0");
    } else if (axis == 0) {
      indices.push_back(index);
    } else {
      indices.push_back(fmt::format("{} % {}", index, shape[axis]));
    }
  }
  return indices;
}

std::string indexed_element(const Arg& arg, const Indices& indices) {
  std::vector<std::string> terms;
  for (std::size_t axis = 0; axis < indices.size(); ++axis) {
    if (indices[axis] != "0") {
      terms.push_back(arg.strides[axis] == 1 ? indices[axis]
                                             : fmt::format("{} * {}", indices[axis], arg.strides[axis]));
    }
  }
  return fmt::format("{}[{}]", variable_name(arg.name()),
                     terms.empty() ? "0" : fmt::to_string(fmt::join(terms, " + ")));
}

std::string broadcast_at(const CppTerm& term, const Indices& indices, int depth) {
  Indices own(indices.end() - std::ssize(term.shape), indices.end());
  for (std::size_t axis = 0; axis < own.size(); ++axis) {
    own[axis] = term.shape[axis] == 1 ? "0" : own[axis];
  }
  return term.at(own, depth);
}

CppTerm elementwise_term(const std::string& form, const std::vector<CppTerm>& operands) {
  Shape shape;
  for (const auto& operand : operands) {
    while (shape.size() < operand.shape.size()) {
      shape.insert(shape.begin(), 1);
    }
    std::transform(operand.shape.rbegin(), operand.shape.rend(), shape.rbegin(), shape.rbegin(),
                   [](std::int64_t size, std::int64_t so_far) { return size == 1 ? so_far : size; });
  }
  return {shape, [form, operands](const Indices& indices, int depth) {
            Indices parts(3);
            for (std::size_t i = 0; i < operands.size(); ++i) {
              parts.at(i) = broadcast_at(operands[i], indices, depth);
            }
            return fmt::format(fmt::runtime(form), parts[0], parts[1], parts[2]);
          }};
}

std::string summed(std::int64_t count, int depth, const std::function<std::string(const std::string&)>& term) {
  const auto counter = fmt::format("r{}", depth);
  return fmt::format("sum({}, [&](long {}) {{ return {}; }})", count, counter, term(counter));
}

CppTerm product_term(const CppTerm& left, const CppTerm& right) {
  if (left.shape.size() != 2 || right.shape.size() != 2) {
    throw NotSimple{};
  }
  return {{left.shape[0], right.shape[1]}, [left, right](const Indices& at, int depth) {
            return summed(left.shape[1], depth, [&](const std::string& k) {
              return fmt::format("{} * {}", left.at({at[0], k}, depth + 1), right.at({k, at[1]}, depth + 1));
            });
          }};
}

CppTerm sum_term(const CppTerm& term, std::optional<std::int64_t> chosen) {
  if (!chosen) {
    return {{}, [term](const Indices& /*indices*/, int depth) {
              return summed(element_count(term.shape), depth,
                            [&](const std::string& k) { return term.at(indices_of(k, term.shape), depth + 1); });
            }};
  }
  const auto axis = *chosen < 0 ? *chosen + std::ssize(term.shape) : *chosen;
  Shape shape = term.shape;
  shape.erase(shape.begin() + axis);
  return {shape, [term, axis](const Indices& indices, int depth) {
            return summed(term.shape[axis], depth, [&](const std::string& k) {
              Indices inner = indices;
              inner.insert(inner.begin() + axis, k);
              return term.at(inner, depth + 1);
            });
          }};
}

class CppTranslator {
 public:
  explicit CppTranslator(const Invocation& invocation) : invocation_(invocation), constants_(invocation.constants()) {}

  // As the entries before position `end` leave it.
  [[nodiscard]] CppTerm named(const std::string& name, std::size_t end) const {
    const auto arg = std::ranges::find(invocation_.args, name, &Arg::name);
    const bool is_input = arg != invocation_.args.end() && arg->is_in_image() && arg->spec->role != Role::kOut;
    if (is_input) {
      return {arg->shape, [arg](const Indices& indices, int /*depth*/) {
                return fmt::format("double({})", cpp_number(*arg, indexed_element(*arg, indices)));
              }};
    }
    const auto constant = constants_.find(name);
    if (constant != constants_.end() && constant->second.get_if<ValuePtr>() != nullptr) {
      return number(*constant->second.tensor());
    }
    return entry(name, end);
  }

  [[nodiscard]] CppTerm entry(const std::string& name, std::size_t end) const {
    const auto& entries = invocation_.suite->reference;
    while (end-- > 0) {
      if (entries[end].name == name) {
        return translate(entries[end].formula.expression().root(), end);
      }
    }
    throw NotSimple{};
  }

 private:
  static CppTerm number(const Value& value) {
    if (!std::isfinite(value.number(0))) {
      throw NotSimple{};
    }
    return {{},
            [text = fmt::format("{}", value.number(0))](const Indices& /*indices*/, int /*depth*/) { return text; }};
  }

  [[nodiscard]] CppTerm translate(const Node& node, std::size_t end) const {
    static const std::map<std::string, std::string> kForms{{"add", "({} + {})"},
                                                           {"subtract", "({} - {})"},
                                                           {"multiply", "({} * {})"},
                                                           {"divide", "(1.0 * {} / {})"},
                                                           {"negative", "(- {})"},
                                                           {"abs", "std::fabs({})"},
                                                           {"maximum", "std::fmax({}, {})"},
                                                           {"minimum", "std::fmin({}, {})"},
                                                           {"less", "({} < {})"},
                                                           {"greater", "({} > {})"},
                                                           {"less_equal", "({} <= {})"},
                                                           {"greater_equal", "({} >= {})"},
                                                           {"equal", "({} == {})"},
                                                           {"not_equal", "({} != {})"},
                                                           {"where", "({} ? {} : {})"},
                                                           {"exp", "std::exp({})"},
                                                           {"sqrt", "std::sqrt({})"},
                                                           {"log", "std::log({})"},
                                                           {"tanh", "std::tanh({})"}};
    if (node.kind == Node::Kind::kNumber) {
      return number(*node.number);
    }
    if (node.kind == Node::Kind::kName) {
      return named(node.text, end);
    }
    if (node.kind != Node::Kind::kCall || node.children.empty()) {
      throw NotSimple{};
    }
    if (node.text == "sum" && node.children.size() <= 2) {
      return sum_term(translate(node.children[0], end),
                      node.children.size() == 1 ? std::nullopt : std::optional(axis_in(node.children[1])));
    }
    std::vector<CppTerm> operands;
    operands.reserve(node.children.size());
    for (const auto& child : node.children) {
      operands.push_back(translate(child, end));
    }
    if (node.text == "matmul" && operands.size() == 2) {
      return product_term(operands[0], operands[1]);
    }
    if (node.text == "transpose" && operands.size() == 1) {
      return {{operands[0].shape.rbegin(), operands[0].shape.rend()},
              [term = operands[0]](const Indices& at, int depth) { return term.at({at.rbegin(), at.rend()}, depth); }};
    }
    if (!kForms.contains(node.text)) {
      throw NotSimple{};
    }
    return elementwise_term(kForms.at(node.text), operands);
  }

  static std::int64_t axis_in(const Node& node) {
    if (node.kind == Node::Kind::kNumber) {
      return static_cast<std::int64_t>(node.number->number(0));
    }
    if (node.kind == Node::Kind::kKeyword && node.text == "axis") {
      return axis_in(node.children.at(0));
    }
    if (node.kind == Node::Kind::kCall && node.text == "negative") {
      return -axis_in(node.children.at(0));
    }
    throw NotSimple{};
  }

  const Invocation& invocation_;
  Scope constants_;
};

}  // namespace

std::string cpp_literal(const std::string& decimal, DType dtype) {
  if (decimal == "nan" || decimal.ends_with("inf")) {
    return replace_all(replace_all(decimal, "nan", "NAN"), "inf", "INFINITY");
  }
  if (decimal == to_text(lowest_of(DType::kI64))) {
    return "INT64_MIN";
  }
  const bool is_single = dtype != DType::kF64 && decimal.find_first_of(".e") != std::string::npos;
  return is_single ? decimal + "f" : decimal;
}

std::string cpp_element(const Arg& arg, const std::string& position) {
  return arg.is_dense() ? fmt::format("{}[{}]", variable_name(arg.name()), position)
                        : indexed_element(arg, indices_of(position, arg.shape));
}

std::string cpp_number(const Arg& arg, const std::string& element) {
  if (is_narrow_float(arg.dtype)) {
    return fmt::format("float({})", element);
  }
  return arg.dtype == DType::kU64 ? fmt::format("(long long){}", element) : element;
}

std::optional<std::string> cpp_reference(const Invocation& invocation, const Arg& output) {
  constexpr std::size_t kLongestReadable = 400;
  try {
    const auto term = CppTranslator(invocation).entry(output.name(), invocation.suite->reference.size());
    if (term.shape.size() > output.shape.size()) {
      return std::nullopt;
    }
    const auto code = broadcast_at(term, indices_of("i", output.shape), 0);
    return code.size() <= kLongestReadable ? std::optional(code) : std::nullopt;
  } catch (const NotSimple&) {
    return std::nullopt;
  }
}

}  // namespace kassay
