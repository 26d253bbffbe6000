// Small loops whose variables feed each other: lags, swaps, sums over the counter, and streams of loads.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

// Each later one starts as a copy of the one before, half of the time.
std::vector<int> carried_values(Builder& builder, DType dtype, bool as_scalars) {
  require(dtype != DType::kBool && builder.depth() == 0, "no recurrence here");
  const Integer limit = exact_limit(dtype) / 4;
  int first = builder.bounded(as_scalars ? builder.scalar(dtype) : builder.tile(dtype), limit);
  const Type type = builder.type(first);
  std::vector<int> variables;
  for (auto count = builder.between(2, 3); count > 0; --count) {
    variables.push_back(builder.add_styled({.kind = Kind::kVariable, .type = type, .operands = {first}}));
    if (builder.one_in(2)) {
      first = variables.back();
    } else {
      first = as_scalars ? builder.bounded(builder.scalar(dtype), limit) : builder.input(type, limit);
    }
  }
  return variables;
}

void set_variable(Builder& builder, int variable, int value) {
  builder.add({.kind = Kind::kAssign, .type = builder.type(variable), .operands = {variable, value}});
}

// A small scalar that differs from trip to trip.
int term_of_trip(Builder& builder, int counter, DType dtype) {
  int term = builder.with_number(Builtin::kAdd, counter, builder.between(-2, 3));
  if (builder.one_in(2)) {
    const auto builtin =
        builder.choose<Builtin>({Builtin::kDiv, Builtin::kRem, Builtin::kFloorDiv, Builtin::kFloorMod});
    const Integer divisor = builder.between(2, 4);
    builder.attempt([&] { term = builder.with_number(builtin, term, divisor); });
  }
  return builder.cast(term, dtype);
}

void add_term(Builder& builder, int to, int from, int counter) {
  const int term = term_of_trip(builder, counter, builder.type(to).dtype);
  set_variable(builder, to, builder.applied(Builtin::kAdd, {from, term}));
}

void add_move(Builder& builder, const std::vector<int>& variables, int counter) {
  const std::int64_t place = builder.between(0, std::ssize(variables) - 1);
  const int one = variables[place];
  const int other = variables[(place + 1) % variables.size()];
  switch (builder.between(0, 3)) {
    case 0:
      set_variable(builder, other, one);
      return add_term(builder, one, one, counter);
    case 1: {
      const int kept = builder.add({.kind = Kind::kVariable, .type = builder.type(one), .operands = {one}});
      set_variable(builder, one, other);
      return set_variable(builder, other, kept);
    }
    case 2:
      return add_term(builder, one, other, counter);
    default: {
      const int parity = builder.with_number(Builtin::kAnd, counter, 1);
      builder.add({.kind = Kind::kIf, .operands = {builder.with_number(Builtin::kEqual, parity, 0)}});
      set_variable(builder, other, one);
      add_term(builder, one, one, counter);
      builder.add({.kind = Kind::kEnd});
    }
  }
}

// Only a tile can be stored, and only if nothing has read it.
void expose(Builder& builder, const std::vector<int>& variables) {
  const Type type = builder.type(variables[0]);
  if (type.rank() > 0) {
    for (const int variable : variables) {
      if (builder.is_used(variable)) {
        builder.add({.kind = Kind::kStore, .type = type, .operands = {variable}});
      }
    }
    return;
  }
  const Type tile{type.dtype, builder.some_shape()};
  for (const int variable : variables) {
    builder.applied(Builtin::kAdd, {builder.input(tile, 4), variable});
  }
}

void add_recurrence(Builder& builder, DType dtype, bool of_scalars) {
  const std::vector<int> variables = carried_values(builder, dtype, of_scalars);
  const int counter = open_loop(builder, 5);
  add_term(builder, variables[0], variables[0], counter);
  for (auto moves = builder.between(1, 2); moves > 0; --moves) {
    add_move(builder, variables, counter);
  }
  builder.add({.kind = Kind::kEnd});
  expose(builder, variables);
}

// The inner loop may end at the outer counter, and so be empty at first.
void add_nested_recurrence(Builder& builder, DType dtype) {
  const std::vector<int> variables = carried_values(builder, dtype, builder.one_in(4));
  const bool flattens = builder.dialect().forms.contains("flattened") && !builder.one_in(3);
  const int outer = open_loop(builder, 3, flattens ? "flattened" : "");
  if (builder.one_in(2)) {
    add_move(builder, variables, outer);
  }
  const int inner = builder.one_in(3)
                        ? builder.add_styled({.kind = Kind::kLoop, .operands = {builder.constant({}, 0), outer}})
                        : open_loop(builder, 3);
  add_term(builder, variables[0], variables[0], inner);
  add_move(builder, variables, inner);
  builder.add({.kind = Kind::kEnd});
  if (builder.one_in(2)) {
    add_move(builder, variables, outer);
  }
  builder.add({.kind = Kind::kEnd});
  expose(builder, variables);
}

// Each trip loads the next rows, which a compiler can fetch ahead. One variable may keep the rows of the last trip.
void add_stream(Builder& builder, DType dtype) {
  const std::vector<int> variables = carried_values(builder, dtype, false);
  const Type type = builder.type(variables[0]);
  require(type.rank() <= 2, "too many axes");
  const int counter =
      open_loop(builder, 5, builder.one_in(2) && builder.dialect().forms.contains("pipelined") ? "pipelined" : "");
  const int rows =
      moving_window(builder, type, 0, builder.with_number(Builtin::kMul, builder.within(counter, 8), type.shape[0]));
  set_variable(builder, variables[0], builder.applied(Builtin::kAdd, {variables[0], rows}));
  if (builder.one_in(2)) {
    set_variable(builder, variables[0], builder.applied(Builtin::kSub, {variables[0], variables[1]}));
    set_variable(builder, variables[1], rows);
  }
  builder.add({.kind = Kind::kEnd});
  expose(builder, variables);
}

}  // namespace

Family recurrence_family() {
  return {
      "recurrences",
      {[](Builder& builder, DType dtype) { add_recurrence(builder, dtype, false); },
       [](Builder& builder, DType dtype) { add_recurrence(builder, dtype, true); }, add_nested_recurrence, add_stream}};
}

}  // namespace kassay::generator
