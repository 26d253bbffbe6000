// Loops and branches, nested and empty ones too, which carry values in variables.

#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

constexpr int kMostDepth = 2;

std::vector<int> declare_variables(Builder& builder, DType dtype) {
  require(builder.depth() < kMostDepth, "too deep");
  std::vector<int> variables;
  for (auto count = builder.choose<int>({1, 1, 2, 3}); count > 0; --count) {
    const int first = builder.tile(dtype);
    variables.push_back(
        builder.add_styled({.kind = Kind::kVariable, .type = builder.type(first), .operands = {first}}));
  }
  return variables;
}

// A recurrence may overflow only after some trips, so each form is tamer than the one before.
void assign_to(Builder& builder, int variable) {
  const Type type = builder.type(variable);
  const int fresh = builder.tile_of(type, variable);
  const auto assign = [&](int value) {
    builder.add({.kind = Kind::kAssign, .type = type, .operands = {variable, value}});
  };
  if (builder.one_in(3) && builder.attempt([&] { assign(fresh); })) {
    return;
  }
  const auto add_part = [&] {
    assign(builder.applied(Builtin::kAdd, {variable, builder.bounded(fresh, exact_limit(type.dtype) / 32)}));
  };
  if (type.dtype == DType::kBool || !builder.attempt(add_part)) {
    assign(builder.applied(is_float(type.dtype) ? Builtin::kMax : Builtin::kXor, {variable, fresh}));
  }
}

void fill_block(Builder& builder, const std::vector<int>& variables) {
  for (auto steps = builder.between(0, 3); steps > 0; --steps) {
    add_random_step(builder);
  }
  for (const int variable : variables) {
    assign_to(builder, variable);
  }
}

void add_loop(Builder& builder, DType dtype) {
  const std::vector<int> variables = declare_variables(builder, dtype);
  open_loop(builder, builder.dialect().most_rank == 1 ? 9 : 4);
  fill_block(builder, variables);
  builder.add({.kind = Kind::kEnd});
}

void add_nest(Builder& builder, DType dtype) {
  require(builder.depth() == 0, "too deep");
  const std::vector<int> variables = declare_variables(builder, dtype);
  open_loop(builder, 3, builder.dialect().forms.contains("flattened") && builder.one_in(2) ? "flattened" : "");
  open_loop(builder, 3);
  fill_block(builder, variables);
  builder.add({.kind = Kind::kEnd});
  if (builder.one_in(2)) {
    fill_block(builder, variables);
  }
  builder.add({.kind = Kind::kEnd});
}

void add_branch(Builder& builder, DType dtype) {
  const std::vector<int> variables = declare_variables(builder, dtype);
  int tested = builder.scalar(DType::kI32);
  if (builder.program()[tested].kind == Kind::kConstant) {
    tested = builder.add({.kind = Kind::kArgument, .number = builder.between(-3, 9)});
  }
  const Builtin comparison = builder.choose<Builtin>({Builtin::kAtMost, Builtin::kGreater, Builtin::kEqual});
  const Range range = builder.range(tested);
  const int condition = builder.with_number(comparison, tested, builder.random().between(range.least - 1, range.most));
  builder.add({.kind = Kind::kIf, .operands = {condition}});
  fill_block(builder, variables);
  if (builder.one_in(2)) {
    builder.add({.kind = Kind::kElse});
    fill_block(builder, variables);
  }
  builder.add({.kind = Kind::kEnd});
}

}  // namespace

int open_loop(Builder& builder, int most_trips, const std::string& style) {
  const std::int64_t trips = builder.one_in(8) ? 0 : builder.between(1, most_trips);
  const auto step = builder.choose<std::int64_t>({1, 1, 1, 1, 1, 2, 3, -1, -2});
  const std::int64_t first = step < 0 ? -trips * step : builder.choose<std::int64_t>({0, 0, 0, 1, 2, -2});
  // The last step may be a short one, and an empty loop may start past its stop.
  const std::int64_t shortfall = builder.between(0, trips == 0 ? 2 : std::abs(step) - 1);
  const int start = builder.one_in(4) ? builder.count(first) : builder.constant({}, first);
  const int stop = builder.count(first + trips * step + (step < 0 ? shortfall : -shortfall));
  const Statement loop{.kind = Kind::kLoop, .operands = {start, stop}, .step = step, .style = style};
  return style.empty() ? builder.add_styled(loop) : builder.add(loop);
}

Family control_family() { return {"control", {add_loop, add_loop, add_nest, add_branch, add_branch}, false}; }

}  // namespace kassay::generator
