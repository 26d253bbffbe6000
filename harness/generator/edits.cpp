#include "harness/generator/edits.h"

#include <algorithm>

namespace kassay::generator {
namespace {

std::set<int> dead_statements(const Program& program) {
  const std::vector<int> blocks = enclosing_blocks(program);
  std::vector<bool> live(program.size());
  for (bool grew = true; std::exchange(grew, false);) {
    const auto keep = [&](int id) {
      if (id >= 0 && !live[id]) {
        live[id] = true;
        grew = true;
      }
    };
    for (int id = program.size() - 1; id >= 0; --id) {
      const Statement& statement = program[id];
      const bool ends_part = statement.kind == Kind::kElse || statement.kind == Kind::kEnd;
      const bool sets_variable = statement.kind == Kind::kAssign && program.operand(id, 0).kind == Kind::kVariable;
      if (is_output(statement) || (ends_part && live[blocks[id]]) || (sets_variable && live[statement.operands[0]])) {
        keep(id);
      }
      if (live[id]) {
        keep(blocks[id]);
        std::ranges::for_each(statement.operands, keep);
      }
    }
  }
  std::set<int> dead;
  for (int id = 0; id < program.size(); ++id) {
    if (!live[id]) {
      dead.insert(id);
    }
  }
  return dead;
}

// With each of these values stored as soon as it is made.
Program with_stores(const Program& program, const std::set<int>& values) {
  Program longer{.settings = program.settings, .label = program.label};
  std::vector<int> new_ids;
  for (int id = 0; id < program.size(); ++id) {
    new_ids.push_back(longer.size());
    for (int& operand : longer.statements.emplace_back(program[id]).operands) {
      operand = operand < 0 ? operand : new_ids[operand];
    }
    if (values.contains(id)) {
      longer.statements.push_back({.kind = Kind::kStore, .type = program[id].type, .operands = {new_ids[id]}});
    }
  }
  return longer;
}

// The tiles that constructs made for a statement which `edited` has cut off from them.
std::set<int> lost_values(const Program& program, const Program& edited, const std::set<int>& dropped) {
  const std::vector<int> blocks = enclosing_blocks(program);
  std::set<int> lost;
  for (int id = 0; id < program.size(); ++id) {
    if (!dropped.contains(id) && edited[id].operands == program[id].operands) {
      continue;
    }
    for (const int operand : program[id].operands) {
      if (blocks[operand] < 0 && edited[operand].type.rank() > 0 && !construct_of(edited[operand]).empty()) {
        lost.insert(operand);
      }
    }
  }
  return lost;
}

}  // namespace

std::optional<Program> tidied(const Dialect& dialect, const Program& program) {
  const auto lacks_operand = [](const Statement& statement) { return std::ranges::count(statement.operands, -1) > 0; };
  if (std::ranges::any_of(program.statements, lacks_operand) || outputs_of(program).empty()) {
    return std::nullopt;
  }
  Program tidy = without_statements(program, dead_statements(program));
  try {
    validate(dialect, tidy);
    return tidy;
  } catch (const Invalid&) {
    return std::nullopt;
  }
}

Program without_statements(const Program& program, const std::set<int>& dropped) {
  Program kept{.settings = program.settings, .label = program.label};
  std::vector<int> new_ids(program.size(), -1);
  for (int id = 0; id < program.size(); ++id) {
    if (dropped.contains(id)) {
      continue;
    }
    new_ids[id] = kept.size();
    for (int& operand : kept.statements.emplace_back(program[id]).operands) {
      operand = new_ids[operand];
    }
  }
  return kept;
}

bool can_append(const Dialect& dialect, const Program& program, const Program& function) {
  const bool clash = dialect.is_exclusive != nullptr && dialect.is_exclusive(program) && dialect.is_exclusive(function);
  return !clash && program.settings == function.settings &&
         parameter_count(program) + parameter_count(function) <= kMostParameters;
}

void append_function(Program& program, const Program& function) {
  const int first = program.size();
  for (const Statement& statement : function.statements) {
    for (int& operand : program.statements.emplace_back(statement).operands) {
      operand += first;
    }
  }
}

bool cut_at(Program& program, int id, const Known& known) {
  const Type type = program[id].type;
  if (!has_value(program[id]) || opens_block(program[id]) || type.rank() > 2) {
    return false;
  }
  if (type.rank() > 0) {
    program.statements[id] = {.kind = Kind::kLoad, .type = type, .memory = std::make_shared<const Tensor>(known.last)};
  } else {
    const Kind kind = type.dtype == DType::kI32 ? Kind::kArgument : Kind::kConstant;
    program.statements[id] = {.kind = kind, .type = type, .number = known.last.values[0]};
  }
  return true;
}

bool has_constructs(const Program& program, const std::set<std::string>& constructs) {
  std::set<std::string> own = constructs_of(program);
  own.merge(constructs_of(program, true));
  own.merge(narrow_constructs_of(program));
  return std::ranges::includes(own, constructs);
}

std::optional<Program> without_constructs(const Dialect& dialect, const Program& program,
                                          const std::set<std::string>& constructs) {
  const std::vector<Known> known = evaluate(program);
  const std::vector<int> blocks = enclosing_blocks(program);
  Program edited = program;
  std::set<int> dropped;
  std::vector<std::set<std::string>> behind(program.size());  // Those of the constructs that each value comes from.
  for (int id = 0; id < program.size(); ++id) {
    const Statement& statement = program[id];
    std::set<std::string>& own = behind[id];
    for (const std::string& name :
         {construct_of(statement), narrow_construct_of(program, id), detailed_construct_of(statement)}) {
      if (constructs.contains(name)) {
        own.insert(name);
      }
    }
    for (const int operand : statement.operands) {
      own.insert(behind[operand].begin(), behind[operand].end());
    }
    if (blocks[id] >= 0) {
      own.insert(behind[blocks[id]].begin(), behind[blocks[id]].end());
    }
    if (own != constructs) {
      if (statement.kind == Kind::kAssign) {
        behind[statement.operands[0]] = own;
      }
    } else if (is_output(statement) || statement.kind == Kind::kAssign) {
      dropped.insert(id);
    } else if (statement.kind != Kind::kConstant && cut_at(edited, id, known[id])) {
      own.clear();
    }
  }
  // What led up to the constructs stays in sight, or another fault in it would go with them.
  std::set<int> lost;
  for (const int id : lost_values(program, edited, dropped)) {
    if (behind[id] != constructs) {
      lost.insert(id - static_cast<int>(std::distance(dropped.begin(), dropped.lower_bound(id))));
    }
  }
  const Program rest = without_statements(edited, dropped);
  auto watched = tidied(dialect, with_stores(rest, lost));
  const bool fits = watched && parameter_count(*watched) <= kMostParameters;
  return fits ? watched : tidied(dialect, rest);
}

}  // namespace kassay::generator
