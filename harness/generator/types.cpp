#include <algorithm>

#include "harness/generator/program.h"

namespace kassay::generator {
namespace {

const Type kIndex{DType::kI32, {}};

Shape without_axis(Shape shape, int axis) {
  require(axis < std::ssize(shape), "no such axis");
  shape.erase(shape.begin() + axis);
  return shape;
}

Type with_extent(Type type, int axis, std::int64_t extent) {
  require(axis < type.rank(), "no such axis");
  type.shape[axis] = extent;
  return type;
}

bool fits_apply(const Statement& statement, const std::vector<Type>& operands) {
  const BuiltinInfo& info = info_of(statement.builtin);
  const DType dtype = operands.back().dtype;
  Shape shape;
  for (std::size_t place = 0; place < operands.size(); ++place) {
    const bool is_condition = statement.builtin == Builtin::kSelect && place == 0;
    if (operands[place].dtype != (is_condition ? DType::kBool : dtype)) {
      return false;
    }
    if (operands[place].rank() > 0) {
      if (operands[place].shape != statement.type.shape) {
        return false;
      }
      shape = operands[place].shape;
    }
  }
  return std::ssize(operands) == info.arity && is_in(info.domain, dtype) &&
         statement.type == Type{compares(statement.builtin) ? DType::kBool : dtype, shape};
}

bool fits_dot(const Type& result, const Type& a, const Type& b, const Type& start) {
  return a.rank() == 2 && b.rank() == 2 && a.dtype == b.dtype && a.shape[1] == b.shape[0] && start == result &&
         result == Type{is_float(a.dtype) ? DType::kF32 : DType::kI32, {a.shape[0], b.shape[1]}};
}

bool fits(const Statement& statement, const std::vector<Type>& operands) {
  const Type& type = statement.type;
  const Type indices{DType::kI32, type.shape};
  const Type mask{DType::kBool, type.shape};
  const int axis = statement.axis;
  switch (statement.kind) {
    case Kind::kIota:
      return type == indices && axis < type.rank();
    case Kind::kLoad:
      return type.rank() >= 1 && type.rank() <= 2 && std::ssize(statement.memory->shape) == type.rank() &&
             (operands.empty() || operands == std::vector(type.rank(), kIndex));
    case Kind::kFetch:
      return type.rank() > 0 && operands[0] == indices && (operands.size() == 1 || operands[1] == mask);
    case Kind::kApply:
      return fits_apply(statement, operands);
    case Kind::kCast:
      return operands[0].shape == type.shape && operands[0].dtype != type.dtype;
    case Kind::kExpand:
      return type.rank() > 1 && (operands[0] == Type{type.dtype, without_axis(type.shape, axis)} ||
                                 operands[0] == with_extent(type, axis, 1));
    case Kind::kTranspose: {
      Type swapped = type;
      require(axis + 1 < type.rank(), "no such axis");
      std::swap(swapped.shape[axis], swapped.shape[axis + 1]);
      return operands[0] == swapped;
    }
    case Kind::kReshape:
      return operands[0].dtype == type.dtype && operands[0].rank() > 0 &&
             element_count(operands[0].shape) == element_count(type.shape);
    case Kind::kReduce:
      return is_in(info_of(statement.builtin).domain, operands[0].dtype) &&
             (operands.size() == 1 || operands[1] == type) &&
             type == Type{finds_index(statement.builtin) ? DType::kI32 : operands[0].dtype,
                          without_axis(operands[0].shape, axis)};
    case Kind::kScan:
    case Kind::kSort:
      return type.dtype != DType::kBool && operands[0] == type && axis < type.rank();
    case Kind::kFlip:
      return operands[0] == type && axis < type.rank();
    case Kind::kVariable:
      return operands[0] == type;
    case Kind::kGather:
      return operands[1] == indices && with_extent(operands[0], axis, 1) == with_extent(type, axis, 1);
    case Kind::kDot:
      return fits_dot(type, operands[0], operands[1], operands[2]);
    case Kind::kAssign:
      return operands[0] == type && operands[1] == type;
    case Kind::kLoop:
      return type == kIndex && operands[0] == kIndex && operands[1] == kIndex;
    case Kind::kIf:
      return operands[0] == Type{DType::kBool, {}};
    case Kind::kStore:
      return type.rank() > 0 && operands[0] == type && (operands.size() == 1 || operands[1] == mask);
    case Kind::kAtomic:
      return type.rank() > 0 && is_in(info_of(statement.builtin).domain, type.dtype) &&
             (operands[0] == indices || operands[0] == kIndex) && operands[1] == type &&
             (operands.size() == 2 || operands[2] == mask);
    default:
      return true;
  }
}

}  // namespace

void check_types(const Program& program) {
  const std::vector<int> blocks = enclosing_blocks(program);
  std::vector<bool> in_scope(program.size());
  for (int id = 0; id < program.size(); ++id) {
    const Statement& statement = program[id];
    std::vector<Type> operands;
    for (const int operand : statement.operands) {
      require(operand >= 0 && in_scope[operand], "an operand is out of scope");
      operands.push_back(program[operand].type);
    }
    require(fits(statement, operands), "the types do not fit");
    require(statement.kind != Kind::kStore || blocks[id] < 0, "a store must run exactly once");
    require(statement.kind != Kind::kAssign || program.operand(id, 0).kind == Kind::kVariable, "not a variable");
    in_scope[id] = has_value(statement);
    if (statement.kind == Kind::kElse || statement.kind == Kind::kEnd) {
      std::fill(in_scope.begin() + blocks[id], in_scope.begin() + id, false);
    }
  }
}

}  // namespace kassay::generator
