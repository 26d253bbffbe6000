#include "harness/generator/dialect.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/generator/emitters/emitters.h"
#include "harness/support/error.h"

namespace kassay::generator {

std::vector<Known> validate(const Dialect& dialect, const Program& program) {
  check_types(program);
  dialect.write(program);
  std::vector<Known> known = evaluate(program);
  for (const Statement& statement : program.statements) {
    if (!dialect.rounds_casts && statement.kind == Kind::kCast && is_float(statement.type.dtype)) {
      require(known[statement.operands[0]].range.size() <= exact_limit(statement.type.dtype), "a cast would round");
    }
    if (dialect.guards_only_tails && statement.kind == Kind::kLoad && !statement.style.empty()) {
      for (std::size_t axis = 0; axis < statement.operands.size(); ++axis) {
        const Statement& offset = program[statement.operands[axis]];
        const Integer most =
            offset.kind == Kind::kConstant ? offset.number : known[statement.operands[axis]].range.most;
        require(offset.kind == Kind::kArgument || most < statement.memory->shape[axis], "a window starts outside");
      }
    }
  }
  return known;
}

const std::vector<Dialect>& all_dialects() {
  static const std::vector<Dialect> kDialects{host_dialect(), cuda_dialect(), triton_dialect(), tilelang_dialect(),
                                              helion_dialect()};
  return kDialects;
}

const Dialect& dialect_for(const std::string& toolchain) {
  std::vector<std::string> names;
  for (const Dialect& dialect : all_dialects()) {
    if (dialect.toolchain == toolchain) {
      return dialect;
    }
    names.push_back(dialect.toolchain);
  }
  throw UsageError(fmt::format("kassay writes no programs for '{}', only for {}", toolchain, fmt::join(names, ", ")));
}

}  // namespace kassay::generator
