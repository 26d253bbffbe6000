// Reductions and scans.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

Statement along_some_axis(Builder& builder, Kind kind, Builtin builtin, DType dtype) {
  require(dtype != DType::kBool && is_in(info_of(builtin).domain, dtype), "not for this dtype");
  int source = builder.tile(dtype, builder.dialect().tiles_rows ? 2 : 1);
  const Type type = builder.type(source);
  const bool takes_last = builder.dialect().tiles_rows || builder.one_in(3);
  const auto axis = static_cast<int>(takes_last ? type.rank() - 1 : builder.between(0, type.rank() - 1));
  if ((builtin == Builtin::kAdd || builtin == Builtin::kAbsSum) && !is_unsigned(dtype)) {
    source = builder.bounded(source, exact_limit(dtype) / type.shape[axis]);
  }
  return {.kind = kind, .type = type, .operands = {source}, .builtin = builtin, .axis = axis};
}

void add_reduction(Builder& builder, Builtin builtin, DType dtype) {
  Statement reduce = along_some_axis(builder, Kind::kReduce, builtin, dtype);
  const int source = reduce.operands[0];
  reduce.type.shape.erase(reduce.type.shape.begin() + reduce.axis);
  reduce.type.dtype = finds_index(builtin) ? DType::kI32 : dtype;
  if (builder.dialect().forms.contains("onto") && reduce.type.rank() > 0 && builder.one_in(5)) {
    if (builtin == Builtin::kAdd) {
      reduce.operands[0] = builder.bounded(source, 3);
    }
    reduce.operands.push_back(builder.input(reduce.type, builder.range(reduce.operands[0]).size()));
    reduce.style = "onto";
    builder.add(reduce);
    return;
  }
  int result = builder.add_styled(reduce);
  if (reduce.type.rank() > 0 && !builder.one_in(3)) {
    return;
  }
  // As in a softmax, the result meets the tile again. That is also how a scalar reaches an output.
  const Type whole{reduce.type.dtype, builder.type(source).shape};
  if (reduce.type.rank() > 0) {
    result = builder.add_styled({.kind = Kind::kExpand, .type = whole, .operands = {result}, .axis = reduce.axis});
  }
  const int other = builder.cast(source, whole.dtype);
  if (!is_float(whole.dtype)) {
    builder.applied(Builtin::kXor, {other, result});
    return;
  }
  const Integer half = exact_limit(whole.dtype) / 2;
  builder.applied(Builtin::kSub, {builder.bounded(other, half), builder.bounded(result, half)});
}

void add_scan(Builder& builder, Builtin builtin, DType dtype) {
  Statement scan = along_some_axis(builder, Kind::kScan, builtin, dtype);
  scan.backwards = builder.one_in(3);
  builder.add_styled(scan);
}

}  // namespace

Family reduction_family() {
  Family family{"reductions"};
  for (const Builtin builtin : {Builtin::kAdd, Builtin::kMax, Builtin::kMin, Builtin::kXor, Builtin::kOr, Builtin::kAnd,
                                Builtin::kArgMax, Builtin::kArgMin, Builtin::kAbsMax, Builtin::kAbsSum}) {
    family.constructs.emplace_back([=](Builder& builder, DType dtype) { add_reduction(builder, builtin, dtype); });
  }
  for (const Builtin builtin : {Builtin::kAdd, Builtin::kAdd, Builtin::kMax}) {
    family.constructs.emplace_back([=](Builder& builder, DType dtype) { add_scan(builder, builtin, dtype); });
  }
  return family;
}

}  // namespace kassay::generator
