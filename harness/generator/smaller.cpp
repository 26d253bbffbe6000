#include "harness/generator/smaller.h"

#include <algorithm>

#include "harness/generator/edits.h"
#include "harness/generator/tiles.h"

namespace kassay::generator {
namespace {

using Proposals = std::vector<Proposal>;
using Knowns = std::vector<Known>;

Proposal editing(const Program& program, const std::function<void(Program&)>& edit) {
  return [&program, edit] {
    Program copy = program;
    edit(copy);
    return copy;
  };
}

// Halves first, then quarters, down to single ones.
Proposals drop_outputs(const Dialect& /*dialect*/, const Program& program, const Knowns& /*known*/) {
  const std::vector<int> outputs = outputs_of(program);
  Proposals proposals;
  for (auto run = std::ssize(outputs); run > 1;) {
    run = (run + 1) / 2;
    for (std::int64_t first = 0; first < std::ssize(outputs); first += run) {
      const std::set dropped(outputs.begin() + first, outputs.begin() + std::min(first + run, std::ssize(outputs)));
      proposals.emplace_back([&program, dropped] { return without_statements(program, dropped); });
    }
  }
  return proposals;
}

Proposals store_earlier(const Dialect& /*dialect*/, const Program& program, const Knowns& /*known*/) {
  const std::vector<int> outputs = outputs_of(program);
  Proposals proposals;
  for (int id = 0; id < program.size(); ++id) {
    if (!construct_of(program[id]).empty() || program[id].kind == Kind::kVariable) {
      proposals.emplace_back([&program, outputs, id] {
        Program copy = program;
        copy.statements.push_back({.kind = Kind::kStore, .type = program[id].type, .operands = {id}});
        return without_statements(copy, {outputs.begin(), outputs.end()});
      });
    }
  }
  return proposals;
}

Proposals cut_values(const Dialect& /*dialect*/, const Program& program, const Knowns& known) {
  Proposals proposals;
  for (int id = program.size() - 1; id >= 0; --id) {
    proposals.push_back(editing(program, [&known, id](Program& copy) { cut_at(copy, id, known[id]); }));
  }
  return proposals;
}

Proposals bypass_values(const Dialect& /*dialect*/, const Program& program, const Knowns& /*known*/) {
  Proposals proposals;
  for (int id = program.size() - 1; id >= 0; --id) {
    if (program[id].kind == Kind::kAssign) {
      proposals.emplace_back([&program, id] { return without_statements(program, {id}); });
    }
    for (const int operand : program[id].operands) {
      if (has_value(program[id]) && program[operand].type == program[id].type) {
        proposals.push_back(editing(program, [id, operand](Program& copy) {
          for (Statement& statement : copy.statements) {
            std::ranges::replace(statement.operands, id, operand);
          }
        }));
      }
    }
  }
  return proposals;
}

// The body then runs once, and a loop's counter keeps its last value.
Proposals open_blocks(const Dialect& /*dialect*/, const Program& program, const Knowns& known) {
  const std::vector<int> blocks = enclosing_blocks(program);
  Proposals proposals;
  for (int id = 0; id < program.size(); ++id) {
    std::set<int> marks;
    for (int inner = id + 1; opens_block(program[id]) && inner < program.size(); ++inner) {
      if (blocks[inner] == id && (program[inner].kind == Kind::kElse || program[inner].kind == Kind::kEnd)) {
        marks.insert(inner);
      }
    }
    if (!marks.empty()) {
      proposals.push_back(editing(program, [&known, id, marks](Program& copy) {
        copy.statements[id] = {.kind = Kind::kConstant, .number = known[id].last.values[0]};
        copy = without_statements(copy, marks);
      }));
    }
  }
  return proposals;
}

Proposals make_plain(const Dialect& dialect, const Program& program, const Knowns& /*known*/) {
  Proposals proposals;
  for (int id = 0; id < program.size(); ++id) {
    const auto propose = [&](void (*edit)(Statement&)) {
      proposals.push_back(editing(program, [id, edit](Program& copy) { edit(copy.statements[id]); }));
    };
    propose([](Statement& statement) { statement.style.clear(); });
    propose([](Statement& statement) { statement.backwards = statement.guarded = false; });
    propose([](Statement& statement) { statement.step = 1; });
    if (program[id].kind == Kind::kArgument) {
      propose([](Statement& statement) { statement.kind = Kind::kConstant; });
    }
  }
  for (const auto& setting : dialect.settings) {
    proposals.push_back(
        editing(program, [&setting](Program& copy) { copy.settings[setting.first] = setting.second[0]; }));
  }
  return proposals;
}

void replace_extent(Program& program, std::int64_t extent, std::int64_t smaller) {
  for (Statement& statement : program.statements) {
    const Shape before = statement.type.shape;
    std::ranges::replace(statement.type.shape, extent, smaller);
    if (!statement.memory || statement.kind == Kind::kFetch || statement.kind == Kind::kAtomic || before.size() > 2) {
      continue;
    }
    Statement corner{.type = {.shape = statement.memory->shape}, .memory = statement.memory};
    for (std::size_t axis = 0; axis < before.size(); ++axis) {
      std::int64_t& kept = corner.type.shape[axis];
      kept = std::max<std::int64_t>(kept - before[axis] + statement.type.shape[axis], 1);
    }
    statement.memory = std::make_shared<const Tensor>(window(corner, std::vector<Integer>(before.size())));
  }
}

Proposals shrink_extents(const Dialect& dialect, const Program& program, const Knowns& /*known*/) {
  std::set<std::int64_t, std::greater<>> extents;
  for (const Statement& statement : program.statements) {
    extents.insert(statement.type.shape.begin(), statement.type.shape.end());
  }
  Proposals proposals;
  for (const std::int64_t extent : extents) {
    for (const std::int64_t smaller : std::set(dialect.extents.begin(), dialect.extents.end())) {
      if (smaller < extent && std::has_single_bit(static_cast<std::uint64_t>(smaller))) {
        proposals.push_back(editing(program, [=](Program& copy) { replace_extent(copy, extent, smaller); }));
      }
    }
  }
  return proposals;
}

constexpr std::array<ReductionPass, 7> kPasses{drop_outputs,  store_earlier, cut_values,    open_blocks,
                                               bypass_values, make_plain,    shrink_extents};

}  // namespace

std::span<const ReductionPass> reduction_passes() { return kPasses; }

std::vector<std::int64_t> complexity_of(const Dialect& dialect, const Program& program) {
  std::int64_t constructs = 0;
  std::int64_t details = 0;
  std::int64_t elements = 0;
  for (const Statement& statement : program.statements) {
    constructs += construct_of(statement).empty() ? 0 : 1;
    details += std::ranges::count(std::array{!statement.style.empty(), statement.backwards, statement.guarded,
                                             statement.step != 1, statement.kind == Kind::kArgument},
                                  true);
    elements += element_count(statement.type.shape);
  }
  for (const auto& [name, values] : dialect.settings) {
    details += program.settings.at(name) == values[0] ? 0 : 1;
  }
  return {constructs, program.size(), details, elements};
}

}  // namespace kassay::generator
