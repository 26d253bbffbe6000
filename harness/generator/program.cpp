#include "harness/generator/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace kassay::generator {
namespace {

// In the order of Kind.
constexpr std::array<std::string_view, 24> kConstructNames{
    "",     "",     "iota",   "load", "fetch", "", "cast", "expand", "transpose", "reshape", "flip",  "reduce",
    "scan", "sort", "gather", "dot",  "",      "", "loop", "branch", "",          "",        "store", "atomic"};

bool is_plain_copy(const Statement& statement) {
  const bool loads = statement.kind == Kind::kLoad && statement.operands.empty() && statement.step == 1 &&
                     !statement.guarded && statement.memory->shape == statement.type.shape;
  const bool stores = statement.kind == Kind::kStore && statement.operands.size() == 1;
  return (loads || stores) && statement.style.empty();
}

}  // namespace

void require(bool holds, const char* what) {
  if (!holds) {
    throw Invalid(what);
  }
}

bool has_value(const Statement& statement) {
  return statement.kind <= Kind::kVariable || statement.kind == Kind::kLoop;
}

std::vector<int> outputs_of(const Program& program) {
  std::vector<int> outputs;
  for (int id = 0; id < program.size(); ++id) {
    if (is_output(program[id])) {
      outputs.push_back(id);
    }
  }
  return outputs;
}

std::vector<int> enclosing_blocks(const Program& program) {
  std::vector<int> blocks;
  int open = -1;
  for (int id = 0; id < program.size(); ++id) {
    blocks.push_back(open);
    if (opens_block(program[id])) {
      open = id;
    } else if (program[id].kind == Kind::kEnd) {
      open = blocks[open];
    }
  }
  return blocks;
}

std::vector<int> function_bounds(const Program& program) {
  const std::vector<int> blocks = enclosing_blocks(program);
  std::vector<int> bounds{program.size()};
  int earliest_used = program.size();
  for (int id = program.size() - 1; id >= 0; --id) {
    for (const int operand : program[id].operands) {
      earliest_used = std::min(earliest_used, operand);
    }
    if (earliest_used >= id && blocks[id] < 0) {
      bounds.push_back(id);
    }
  }
  std::ranges::reverse(bounds);
  return bounds;
}

std::int64_t parameter_count(const Program& program) { return std::ranges::count_if(program.statements, is_parameter); }

std::string parameter_name(const Program& program, int id) {
  if (!is_output(program[id])) {
    return fmt::format("{}{}", program[id].kind == Kind::kArgument ? 's' : 'x', id);
  }
  const auto earlier = std::count_if(program.statements.begin(), program.statements.begin() + id, is_output);
  return earlier == 0 ? program.label : fmt::format("{}_{}", program.label, earlier + 1);
}

std::string construct_of(const Statement& statement) {
  if (is_plain_copy(statement)) {
    return "";
  }
  std::string name(statement.kind == Kind::kApply ? info_of(statement.builtin).name
                                                  : kConstructNames.at(static_cast<std::size_t>(statement.kind)));
  if (!name.empty() && !statement.style.empty()) {
    name += "_" + statement.style;
  }
  return name;
}

std::string narrow_construct_of(const Program& program, int id) {
  const Statement& statement = program[id];
  std::string name = construct_of(statement);
  if (is_fold(statement)) {
    name += fmt::format(" {}", info_of(statement.builtin).name);
  } else if (statement.kind == Kind::kCast) {
    const auto kind_of = [](const Statement& one) { return is_float(one.type.dtype) ? "float" : "int"; };
    name += fmt::format(" {} to {}", kind_of(program.operand(id, 0)), kind_of(statement));
  }
  return name;
}

std::string detailed_construct_of(const Statement& statement) {
  std::string name = construct_of(statement);
  if (name.empty() || opens_block(statement)) {
    return name;
  }
  if (is_fold(statement)) {
    name += fmt::format(" {}", info_of(statement.builtin).name);
  }
  return fmt::format("{} {}", name, name_of(statement.type.dtype));
}

std::set<std::string> constructs_of(const Program& program, bool detailed) {
  std::set<std::string> names;
  for (const Statement& statement : program.statements) {
    names.insert(detailed ? detailed_construct_of(statement) : construct_of(statement));
  }
  names.erase("");
  return names;
}

std::set<std::string> narrow_constructs_of(const Program& program) {
  std::set<std::string> names;
  for (int id = 0; id < program.size(); ++id) {
    names.insert(narrow_construct_of(program, id));
  }
  names.erase("");
  return names;
}

}  // namespace kassay::generator
