#include "harness/generator/emitters/writing.h"

namespace kassay::generator {

void Lines::add(const std::string& line) {
  text_.append(static_cast<std::size_t>(indent_) * depth_, ' ').append(line) += '\n';
  block_is_empty_ = false;
}

void Lines::open(const std::string& line) {
  add(line);
  ++depth_;
  block_is_empty_ = true;
}

void Lines::close(const std::string& line) {
  if (line.empty() && block_is_empty_) {
    add("pass");
  }
  --depth_;
  if (!line.empty()) {
    add(line);
  }
}

std::string joined(const Words& words, std::string_view between) { return fmt::to_string(fmt::join(words, between)); }

std::string python_tuple(const Shape& shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

std::string python_number(Integer number, DType dtype) {
  if (dtype == DType::kBool) {
    return number != 0 ? "True" : "False";
  }
  const std::string text = to_text(number) + (is_float(dtype) ? ".0" : "");
  return number < 0 ? "(" + text + ")" : text;
}

int number_setting(const Program& program, const std::string& name) { return std::stoi(program.settings.at(name)); }

Spellings with_common_spellings(Spellings own) {
  own.merge(Spellings{{Builtin::kAdd, "{0} + {1}"},
                      {Builtin::kSub, "{0} - {1}"},
                      {Builtin::kMul, "{0} * {1}"},
                      {Builtin::kNeg, "-{0}"},
                      {Builtin::kAnd, "{0} & {1}"},
                      {Builtin::kOr, "{0} | {1}"},
                      {Builtin::kXor, "{0} ^ {1}"},
                      {Builtin::kNot, "~{0}"},
                      {Builtin::kShl, "{0} << {1}"},
                      {Builtin::kShr, "{0} >> {1}"},
                      {Builtin::kLess, "{0} < {1}"},
                      {Builtin::kAtMost, "{0} <= {1}"},
                      {Builtin::kGreater, "{0} > {1}"},
                      {Builtin::kEqual, "{0} == {1}"},
                      {Builtin::kUnequal, "{0} != {1}"}});
  return own;
}

std::string spelled(const Spellings& spellings, Builtin builtin, const Words& operands) {
  const auto found = spellings.find(builtin);
  require(found != spellings.end(), "the language lacks this builtin");
  Words all = operands;
  all.resize(3);
  return fmt::format(fmt::runtime(found->second), all[0], all[1], all[2]);
}

Words parameter_names(const Program& program, int first, int end) {
  Words names;
  for (int id = first; id < end; ++id) {
    if (is_parameter(program[id])) {
      names.push_back(parameter_name(program, id));
    }
  }
  return names;
}

Words index_names(int rank) {
  require(rank <= 2, "too many axes");
  Words names{"i", "j"};
  names.resize(rank);
  return names;
}

Words source_indices(const Program& program, int id, Words indices, std::string_view division) {
  const Statement& statement = program[id];
  const int axis = statement.axis;
  if (statement.kind == Kind::kExpand && program.operand(id, 0).type.rank() == statement.type.rank()) {
    indices[axis] = "0";
  } else if (statement.kind == Kind::kExpand) {
    indices.erase(indices.begin() + axis);
  } else if (statement.kind == Kind::kTranspose) {
    std::swap(indices[axis], indices[axis + 1]);
  } else if (statement.kind == Kind::kFlip) {
    indices[axis] = fmt::format("{} - {}", statement.type.shape[axis] - 1, indices[axis]);
  } else {
    const std::string flat = flat_index(indices, statement.type.shape);
    const Shape& shape = program.operand(id, 0).type.shape;
    if (shape.size() == 1) {
      return {flat};
    }
    return {fmt::format("({}) {} {}", flat, division, shape[1]), fmt::format("({}) % {}", flat, shape[1])};
  }
  return indices;
}

Words window_indices(const Statement& load, Words indices, const Words& offsets) {
  if (load.step != 1) {
    indices.back() += fmt::format(" * {}", load.step);
  }
  for (std::size_t axis = 0; axis < offsets.size(); ++axis) {
    if (offsets[axis] != "0") {
      indices[axis] = fmt::format("({} + {})", offsets[axis], indices[axis]);
    }
  }
  return indices;
}

Words bounds_checks(const Words& indices, const Shape& shape) {
  Words checks;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    checks.push_back(fmt::format("({} < {})", indices[axis], shape[axis]));
  }
  return checks;
}

std::string flat_index(const Words& indices, const Shape& shape) {
  return shape.size() == 1 ? indices[0] : fmt::format("{} * {} + {}", indices[0], shape[1], indices[1]);
}

}  // namespace kassay::generator
