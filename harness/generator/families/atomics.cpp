// Atomics whose order cannot matter: each output meets one builtin, and no old value is read.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

void add_atomic(Builder& builder, Builtin builtin, DType dtype) {
  require(dtype != DType::kBool && is_in(info_of(builtin).domain, dtype), "not for this dtype");
  int value = builder.tile(dtype);
  const Type type = builder.type(value);
  const std::int64_t elements = element_count(type.shape);
  const auto length = builder.choose<std::int64_t>({1, 5, 16, elements});
  const int indices = indices_below(builder, type.shape, length);
  if (builtin == Builtin::kAdd) {
    value = builder.bounded(value, std::max<Integer>(exact_limit(dtype) / (Integer{4} * elements), 3));
  }
  builder.add({.kind = Kind::kAtomic,
               .type = type,
               .operands = {indices, value},
               .builtin = builtin,
               .memory = builder.some_tensor(dtype, {length}, 11)});
}

}  // namespace

Family atomic_family() {
  Family family{"atomics"};
  for (const Builtin builtin :
       {Builtin::kAdd, Builtin::kAdd, Builtin::kMax, Builtin::kMin, Builtin::kAnd, Builtin::kOr, Builtin::kXor}) {
    family.constructs.emplace_back([=](Builder& builder, DType dtype) { add_atomic(builder, builtin, dtype); });
  }
  return family;
}

}  // namespace kassay::generator
