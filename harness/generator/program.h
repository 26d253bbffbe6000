#pragma once

#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "harness/generator/builtins.h"
#include "references/value.h"

namespace kassay::generator {

// A program has no single right answer, or its language cannot say it.
struct Invalid : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void require(bool holds, const char* what);

struct Type {
  DType dtype = DType::kI32;
  Shape shape;  // Empty for a scalar. Anything else is a tile.

  bool operator==(const Type&) const = default;
  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
};

// Every value is a whole number, in float dtypes too.
struct Tensor {
  Shape shape;
  std::vector<Integer> values;
};

// Each comment gives the operands.
enum class Kind {
  kConstant,   // `number`, in every element.
  kArgument,   // `number`, known only at run time.
  kIota,       // Each element's index along `axis`.
  kLoad,       // None, or an offset for each axis: a window of `memory`, which has every `step`th column.
  kFetch,      // Indices into `memory`, and maybe a mask.
  kApply,      // Those of `builtin`: tiles of one shape, or scalars.
  kCast,       // A value.
  kExpand,     // A tile, repeated along `axis`, which is new or has an extent of 1.
  kTranspose,  // A tile, with `axis` and the next swapped.
  kReshape,    // A tile.
  kFlip,       // A tile, reversed along `axis`.
  kReduce,     // A tile, which `builtin` folds along `axis`, and maybe a tile that the results are folded onto.
  kScan,       // A tile, folded in the same way, with every partial result.
  kSort,       // A tile, sorted along its last axis.
  kGather,     // A tile, and indices along its `axis`.
  kDot,        // Two matrices, and what their product is added to.
  kVariable,   // Its first value.
  kAssign,     // A variable, and its next value.
  kLoop,       // Start and stop. Its value is the counter, which moves by `step`. The block lasts until its kEnd.
  kIf,         // A scalar condition.
  kElse,
  kEnd,
  kStore,   // A tile, and maybe a mask, outside which `memory` stays.
  kAtomic,  // Indices into `memory`, and what `builtin` combines with it there. Or, for a dense one: an offset
            // along the last axis, the tile, and maybe a mask.
};

struct Statement {
  Kind kind = Kind::kConstant;
  Type type;
  std::vector<int> operands;  // Positions of earlier statements.
  Builtin builtin = Builtin::kAdd;
  int axis = 0;
  Integer number = 0;  // For a load or a fetch: what stands in for an element that is masked or outside.
  std::int64_t step = 1;
  bool backwards = false;  // A scan from the end, or a sort that descends.
  bool guarded = false;    // A window may reach past its memory.
  std::shared_ptr<const Tensor> memory;
  std::string style;  // One of the dialect's ways to write it, which all mean the same. Empty: the plain one.
};

// One block of threads runs it.
struct Program {
  std::vector<Statement> statements;
  std::map<std::string, std::string> settings;  // Such as the number of threads. They never change the answer.
  std::string label = "out";                    // Names the outputs, and so goes into a finding's signature.

  [[nodiscard]] int size() const { return static_cast<int>(statements.size()); }
  [[nodiscard]] const Statement& operator[](int id) const { return statements[id]; }
  [[nodiscard]] const Statement& operand(int id, int place) const { return statements[statements[id].operands[place]]; }
};

inline bool is_output(const Statement& statement) {
  return statement.kind == Kind::kStore || statement.kind == Kind::kAtomic;
}
inline bool is_fold(const Statement& statement) {
  return statement.kind == Kind::kReduce || statement.kind == Kind::kScan || statement.kind == Kind::kAtomic;
}
inline bool opens_block(const Statement& statement) {
  return statement.kind == Kind::kLoop || statement.kind == Kind::kIf;
}
// Others may take it as an operand.
bool has_value(const Statement& statement);
// It needs an arg of the kernel.
inline bool is_parameter(const Statement& statement) {
  return statement.memory || statement.kind == Kind::kArgument || is_output(statement);
}

inline bool is_dense_atomic(const Program& program, int id) {
  return program[id].kind == Kind::kAtomic && program.operand(id, 0).type.rank() == 0;
}

std::vector<int> outputs_of(const Program& program);
// For each statement, the loop or branch that it lies in, or -1. A kElse or kEnd lies in the block that it belongs to.
std::vector<int> enclosing_blocks(const Program& program);
// Where each function starts, and then the end. Functions share no value.
std::vector<int> function_bounds(const Program& program);
inline int function_count(const Program& program) { return static_cast<int>(function_bounds(program).size()) - 1; }
std::int64_t parameter_count(const Program& program);
std::string parameter_name(const Program& program, int id);

// What a statement does, such as "reduce" or "loop_pipelined". Empty for what every program has.
std::string construct_of(const Statement& statement);
// The same with a fold's builtin, or a cast's kinds of number: "reduce max", "cast int to float".
std::string narrow_construct_of(const Program& program, int id);
// The same with its builtin and dtype: "reduce max f16".
std::string detailed_construct_of(const Statement& statement);
std::set<std::string> constructs_of(const Program& program, bool detailed = false);
std::set<std::string> narrow_constructs_of(const Program& program);

// Throws Invalid unless every operand is in scope and of the right type.
void check_types(const Program& program);

}  // namespace kassay::generator
