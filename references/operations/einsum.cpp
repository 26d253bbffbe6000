// Operands are contracted in pairs from the left, each pair as one batched matrix product.
#include <fmt/format.h>

#include <cctype>

#include "references/operations/elementwise.h"
#include "references/operations/matmul.h"

namespace kassay {
namespace {

// One letter an axis. The axes under an ellipsis get the codes 1, 2, ... from the right.
struct Labelled {
  ValuePtr value;
  std::string labels;
};

bool has_label(const std::string& labels, char label) { return labels.find(label) != std::string::npos; }

std::string expand_ellipsis(std::string labels, int covered) {
  if (const auto at = labels.find("..."); at != std::string::npos) {
    labels.erase(at, 3);
    for (int code = 1; code <= covered; ++code) {
      labels.insert(at, 1, static_cast<char>(code));
    }
  }
  if (has_label(labels, '.')) {
    throw ExpressionError("einsum: a subscript may have one '...' and no other dots");
  }
  return labels;
}

class Einsum {
 public:
  Einsum(std::string equation, const Object::List& operands, Context& context) : context_(context) {
    std::erase(equation, ' ');
    const auto arrow = equation.find("->");
    std::string inputs = equation.substr(0, arrow) + ",";
    if (std::ranges::count(inputs, ',') != std::ssize(operands)) {
      throw ExpressionError(fmt::format("einsum: '{}' does not have {} operands", equation, operands.size()));
    }
    for (const auto& operand : operands) {
      add_operand(inputs.substr(0, inputs.find(',')), operand.tensor());
      inputs.erase(0, inputs.find(',') + 1);
    }
    output_ = expand_ellipsis(arrow == std::string::npos ? implicit_output() : equation.substr(arrow + 2), covered_);
    for (const char label : output_) {
      if (!extents_.contains(label) || std::ranges::count(output_, label) > 1) {
        throw ExpressionError(fmt::format("einsum: the output's '{}' is repeated, or in no operand", label));
      }
    }
  }

  ValuePtr evaluate() {
    Labelled result = operands_[0];
    for (std::size_t next = 1; next < operands_.size(); ++next) {
      std::string needed = output_;
      for (std::size_t later = next + 1; later < operands_.size(); ++later) {
        needed += operands_[later].labels;
      }
      result = contract(result, operands_[next], needed);
    }
    return arranged(summed(result, output_), output_);
  }

 private:
  void add_operand(const std::string& subscript, const ValuePtr& value) {
    const int covered =
        subscript.find("...") == std::string::npos ? 0 : value->rank() - static_cast<int>(subscript.size()) + 3;
    const std::string labels = expand_ellipsis(subscript, covered);
    const bool letters =
        std::ranges::all_of(subscript, [](unsigned char c) { return std::isalpha(c) != 0 || c == '.'; });
    if (!letters || std::ssize(labels) != value->rank()) {
      throw ExpressionError(fmt::format("einsum: '{}' does not fit the shape {}", subscript, to_text(value->shape)));
    }
    for (std::size_t axis = 0; axis < labels.size(); ++axis) {
      auto& extent = extents_.try_emplace(labels[axis], 1).first->second;
      if (extent != 1 && value->shape[axis] != 1 && extent != value->shape[axis]) {
        throw ExpressionError(fmt::format("einsum: an axis of '{}' has size {} here and {} elsewhere", subscript,
                                          value->shape[axis], extent));
      }
      extent = extent == 1 ? value->shape[axis] : extent;
    }
    covered_ = std::max(covered_, covered);
    all_labels_ += labels;
    operands_.push_back({value, labels});
  }

  [[nodiscard]] std::string implicit_output() const {
    std::string output = "...";
    for (const auto& [label, extent] : extents_) {
      if (label >= 'A' && std::ranges::count(all_labels_, label) == 1) {
        output += label;
      }
    }
    return output;
  }

  [[nodiscard]] Shape shape_of(const std::string& labels) const {
    Shape shape;
    for (const char label : labels) {
      shape.push_back(extents_.at(label));
    }
    return shape;
  }

  // Transposes, takes diagonals and broadcasts, so that the axes are `labels`.
  [[nodiscard]] ValuePtr arranged(const Labelled& operand, const std::string& labels) const {
    if (operand.labels == labels && operand.value->shape == shape_of(labels)) {
      return operand.value;
    }
    const Shape dense = dense_strides(operand.value->shape);
    Shape strides(labels.size(), 0);
    for (std::size_t axis = 0; axis < dense.size(); ++axis) {
      strides[labels.find(operand.labels[axis])] += operand.value->shape[axis] == 1 ? 0 : dense[axis];
    }
    return restride(*operand.value, shape_of(labels), strides, 0);
  }

  // Sums over the axes that are not `needed`, and leaves each other label once.
  [[nodiscard]] Labelled summed(const Labelled& operand, const std::string& needed) const {
    std::string kept;
    std::string dropped;
    Object::List axes;
    for (const char label : operand.labels) {
      if (!has_label(kept + dropped, label)) {
        (has_label(needed, label) ? kept : dropped) += label;
      }
    }
    for (std::size_t i = 0; i < dropped.size(); ++i) {
      axes.push_back({integer_constant(kept.size() + i)});
    }
    const ValuePtr value = arranged(operand, kept + dropped);
    return {axes.empty() ? value : Library::instance().call("sum", {{value}, {axes}}, {}, context_).tensor(), kept};
  }

  [[nodiscard]] Labelled contract(const Labelled& first, const Labelled& second, const std::string& needed) const {
    const Labelled a = summed(first, needed + second.labels);
    const Labelled b = summed(second, needed + first.labels);
    std::string batch;
    std::string rows;
    std::string inner;
    std::string columns;
    for (const char label : a.labels) {
      if (!has_label(b.labels, label)) {
        rows += label;
      } else if (has_label(needed, label)) {
        batch += label;
      } else {
        inner += label;
      }
    }
    std::ranges::copy_if(b.labels, std::back_inserter(columns),
                         [&](char label) { return !has_label(a.labels, label); });
    const auto count = [&](const std::string& labels) { return element_count(shape_of(labels)); };
    const ProductShape sizes{count(batch), count(rows), count(inner), count(columns)};
    const std::string labels = batch + rows + columns;
    return {batched_product(arranged(a, batch + rows + inner), arranged(b, batch + inner + columns), sizes,
                            shape_of(labels), context_),
            labels};
  }

  Context& context_;
  std::vector<Labelled> operands_;
  std::map<char, std::int64_t> extents_;
  std::string all_labels_;
  std::string output_;
  int covered_ = 0;
};

void add_einsum(Library& library) {
  library.add("einsum(equation, rest=...)", [](const Call& call) {
    Object::List operands = *call[1].get_if<Object::List>();
    for (auto& operand : operands) {
      operand = {bulk_operand(operand, call.context)};
    }
    return Object{Einsum(call[0].string(), operands, call.context).evaluate()};
  });
}

const OperationSet kEinsum(add_einsum);

}  // namespace
}  // namespace kassay
