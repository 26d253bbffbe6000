// Builtins on each element, and casts.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

constexpr int kCastChains = 8;  // Beside one plain cast for each dtype.

int partner_of(Builder& builder, int first) {
  return builder.one_in(3) ? builder.scalar(builder.type(first).dtype) : builder.tile_of(builder.type(first), first);
}

// These two are safe by their form, so they stay so in code that never runs.
int divisor_for(Builder& builder, int first) {
  const DType dtype = builder.type(first).dtype;
  if (builder.one_in(2)) {
    const Integer number = builder.some_number(dtype);
    return builder.constant({dtype, {}}, number == 0 ? 3 : number);
  }
  const int other = builder.tile_of(builder.type(first), first);
  return builder.with_number(Builtin::kOr, builder.one_in(3) ? other : builder.bounded(other, 12), 1);
}

int shift_for(Builder& builder, int first, int below) {
  if (builder.one_in(2)) {
    return builder.constant({builder.type(first).dtype, {}}, builder.between(1, below - 1));
  }
  return builder.with_number(Builtin::kAnd, builder.tile_of(builder.type(first), first), below - 1);
}

std::vector<int> operands_for(Builder& builder, Builtin builtin, DType dtype) {
  const int first = builder.tile(dtype);
  if (builtin == Builtin::kCeilDiv) {
    return {builder.bounded(first, exact_limit(dtype) / 2), builder.constant({dtype, {}}, builder.between(2, 9))};
  }
  if (builtin == Builtin::kCube) {
    return {builder.bounded(first, 6)};
  }
  if (builtin == Builtin::kFloatRem || builtin == Builtin::kCopySign) {
    const int odd = builder.with_number(Builtin::kOr, builder.input({DType::kI32, builder.type(first).shape}, 11), 1);
    return {first, builder.cast(odd, dtype)};
  }
  if (divides(builtin)) {
    return {first, divisor_for(builder, first)};
  }
  if (builtin == Builtin::kShl && !is_unsigned(dtype)) {
    const int half = bits_of(dtype) / 2;
    return {builder.within(first, Integer{1} << half), shift_for(builder, first, half)};
  }
  if (shifts(builtin)) {
    return {first, shift_for(builder, first, bits_of(dtype))};
  }
  if (builtin == Builtin::kSelect) {
    const int other = partner_of(builder, first);
    const int condition = builder.tile_of({DType::kBool, builder.type(first).shape});
    return builder.one_in(2) ? std::vector{condition, first, other} : std::vector{condition, other, first};
  }
  if (builtin == Builtin::kClamp) {
    const Integer least = builder.range(first).least / 2;
    const Integer most = builder.range(first).most / 2;
    return {first, builder.constant({dtype, {}}, least), builder.constant({dtype, {}}, most)};
  }
  std::vector operands{first};
  while (std::ssize(operands) < info_of(builtin).arity) {
    operands.push_back(partner_of(builder, first));
  }
  if (operands.size() == 2 && builder.one_in(4)) {
    std::swap(operands[0], operands[1]);
  }
  return operands;
}

void add_builtin(Builder& builder, Builtin builtin, DType dtype) {
  require(is_in(info_of(builtin).domain, dtype), "not for this dtype");
  require(builtin != Builtin::kNot || dtype != DType::kBool || builder.dialect().inverts_booleans, "it is no negation");
  std::vector<int> operands = operands_for(builder, builtin, dtype);
  if (builder.attempt([&] { builder.applied(builtin, operands); })) {
    return;
  }
  Integer limit = exact_limit(dtype) / 2;
  if (builtin == Builtin::kMul || builtin == Builtin::kFma) {
    limit = static_cast<Integer>(std::sqrt(to_real(limit)));
  }
  require(builtin <= Builtin::kFma, "smaller operands would not help");
  for (int& operand : operands) {
    operand = builder.bounded(operand, limit);
  }
  builder.applied(builtin, operands);
}

// It wraps or rounds, where that has one right answer.
int lossy_cast(Builder& builder, int source, DType to) {
  require(builder.type(source).dtype != to, "no cast");
  const Statement as_it_is{.kind = Kind::kCast, .type = {to, builder.type(source).shape}, .operands = {source}};
  return builder.attempt([&] { builder.add_styled(as_it_is); }) ? builder.program().size() - 1
                                                                : builder.cast(source, to);
}

void add_cast(Builder& builder, DType from, DType to) { lossy_cast(builder, builder.tile(from), to); }

// Compilers merge casts that follow each other, and may lose what the middle one does.
void add_cast_chain(Builder& builder, DType from) {
  int value = builder.tile(from);
  for (auto casts = builder.between(2, 4); casts > 0; --casts) {
    const DType to = builder.choose(builder.dialect().dtypes);
    if (to != DType::kBool && to != builder.type(value).dtype) {
      value = lossy_cast(builder, value, to);
    }
    if (builder.one_in(4)) {
      const auto builtin = builder.choose<Builtin>({Builtin::kAdd, Builtin::kSub, Builtin::kMax, Builtin::kShr});
      builder.attempt([&] { value = builder.with_number(builtin, value, 3); });
    }
  }
}

}  // namespace

Family elementwise_family() {
  Family family{"elementwise"};
  for (const BuiltinInfo& info : all_builtins()) {
    if (info.arity > 0) {
      family.constructs.emplace_back(
          [builtin = info.builtin](Builder& builder, DType dtype) { add_builtin(builder, builtin, dtype); });
    }
  }
  return family;
}

Family cast_family() {
  Family family{"casts"};
  for (const DTypeInfo& info : all_dtypes()) {
    family.constructs.emplace_back([to = info.dtype](Builder& builder, DType from) { add_cast(builder, from, to); });
  }
  family.constructs.insert(family.constructs.end(), kCastChains, add_cast_chain);
  return family;
}

}  // namespace kassay::generator
