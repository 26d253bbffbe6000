#include "references/opaque.h"

#include <random>

#include "references/matrix.h"
#include "references/operations/arithmetic_model.h"

namespace kassay {
namespace {

constexpr int kDisturbedCalls = 12;
// Far above the noise of a function that drops to f32 inside, and small enough for a linear response.
constexpr double kDisturbance = 0x1p-12;
// Student's t with 12 degrees of freedom makes an estimate this far too low a one-in-10^12 event.
constexpr double kSafety = 12;
constexpr std::uint64_t kInputGroups = 4;
// A sum of more terms has none in some group with a chance of 4 (3/4)^128, which is below 10^-15.
constexpr double kShortSum = 128;

using OpaqueFunction = std::function<NamedValues(const NamedValues&)>;

// Multiplies each real element, in order, by the next `factor()`.
NamedValues scaled_by(NamedValues inputs, const std::function<double()>& factor) {
  for (auto& [name, input] : inputs) {
    if (input->is_real()) {
      Value copy = *input;
      for (double& element : copy.reals) {
        element *= factor();
      }
      input = share(std::move(copy));
    }
  }
  return inputs;
}

NamedValues disturbed(const NamedValues& inputs, std::mt19937_64& random) {
  // Uniform, with a standard deviation of kDisturbance.
  return scaled_by(inputs, [&] {
    return 1 + kDisturbance * std::sqrt(12.0) * (static_cast<double>(random() >> 11U) * 0x1p-53 - 0.5);
  });
}

// Scaled by one power of two, until nothing that a kernel computes is likely to overflow or underflow in f64.
NamedValues tamed(const NamedValues& inputs) {
  double largest = 0x1p-4;
  for (const auto& [name, input] : inputs) {
    largest = std::max(largest, largest_magnitude(input->reals));
  }
  const double scale = power_of_two(std::max(-4 - std::ilogb(largest), -1000));
  return scaled_by(inputs, [scale] { return scale; });
}

// The most terms that one element can plausibly be a sum of.
double longest_sum(const NamedValues& inputs, const Value& output) {
  std::int64_t terms = 1;
  for (const auto& [name, input] : inputs) {
    terms = std::max(terms, input->size() / std::max<std::int64_t>(output.size(), 1));
    for (const auto extent : input->shape) {
      terms = std::max(terms, extent);
    }
  }
  return static_cast<double>(terms);
}

// Shrinks the elements of one random group. Inputs of one shape are divided alike.
NamedValues with_group_changed(NamedValues inputs, std::uint64_t group) {
  for (auto& [name, input] : inputs) {
    std::mt19937_64 random(kInputGroups);
    Value copy = *input;
    for (double& element : copy.reals) {
      const std::uint64_t word = random();
      element *= word % kInputGroups == group ? 1 - (1 + static_cast<double>(word >> 11U) * 0x1p-53) / 32 : 1;
    }
    input = share(std::move(copy));
  }
  return inputs;
}

// For each element of each real output, the most terms that it can plausibly be a sum of. One that some group of the
// inputs does not move depends on few of them, so an elementwise function of a long vector keeps a tight bound.
std::map<std::string, Array<double>> count_terms(const OpaqueFunction& function, const NamedValues& inputs,
                                                 const NamedValues& outputs) {
  std::map<std::string, Array<double>> terms;
  bool long_sums = false;
  for (const auto& [name, output] : outputs) {
    terms[name].assign(output->reals.size(), longest_sum(inputs, *output));
    long_sums = long_sums || (output->is_real() && longest_sum(inputs, *output) > kShortSum);
  }
  // Integers are never changed, so a sum of them would look short.
  const bool has_integers =
      std::ranges::any_of(inputs, [](const auto& input) { return input.second->integers.size() > 1; });
  for (std::uint64_t group = 0; group < kInputGroups && long_sums && !has_integers; ++group) {
    const NamedValues moved = function(with_group_changed(inputs, group));
    for (auto& [name, counts] : terms) {
      const Value& after = *moved.at(name);
      const Value& before = *outputs.at(name);
      for (std::size_t i = 0; i < counts.size(); ++i) {
        counts[i] = after.reals[i] == before.reals[i] ? std::min(counts[i], kShortSum) : counts[i];
      }
    }
  }
  return terms;
}

// The relative error with which an operand may reach a product.
double operand_unit(const NamedValues& inputs, const RealModel& model) {
  const Precision& precision = model.precision();
  const bool beyond_tf32 = std::ranges::any_of(
      inputs, [](const auto& input) { return input.second->is_real() && !always_fits(*input.second, kTf32); });
  return model.unit() + 2 * model.intermediate_unit() +
         (precision.multiply ? format_of(*precision.multiply).unit() : 0) +
         (precision.tf32 && beyond_tf32 ? 2 * kTf32.unit() : 0);
}

ValuePtr with_estimated_bound(const Value& output, const Array<double>& squared_moves, const Array<double>& terms,
                              const NamedValues& inputs, Context& context) {
  const Value literal{.constant = true};
  const RealModel model(context, {&literal});
  const double step = SumModel(model, SumModel::Unit::kMatrix).step();
  const double operands = operand_unit(inputs, model);
  double typical = 0;
  for (const double element : output.reals) {
    typical += std::isfinite(element) ? std::abs(element) / static_cast<double>(output.size()) : 0;
  }
  Value result = model.make_result(output.shape);
  result.constant = false;
  for_each_index(output.size(), [&](std::int64_t i) {
    const double value = output.reals[i];
    // About the root of the sum of the squares of the terms.
    const double spread = std::sqrt(squared_moves[i] / kDisturbedCalls) / kDisturbance;
    const double summing = (terms[i] + 16) * step;
    const double error = summing * (std::abs(value) + 4 * spread) +
                         operands * (2 * std::abs(value) + kSafety * spread) + 16 * model.unit() * typical +
                         model.working().smallest_normal();
    const bool is_meant = context.specials || (std::isinf(value) && squared_moves[i] == 0);
    set_bounded(result, i,
                std::isfinite(value) ? model.keep({value, error}) : Bounded{value, is_meant ? 0 : kInfinity});
  });
  return share(std::move(result));
}

bool has_infinity(const NamedValues::value_type& output) {
  return std::ranges::any_of(output.second->reals, [](double element) { return std::isinf(element); });
}

// An infinity that stays what it was has not moved.
void add_moves(const NamedValues& outputs, const NamedValues& moved, bool only_infinities,
               std::map<std::string, Array<double>>& squared_moves) {
  for (auto& [name, squares] : squared_moves) {
    const Array<double>& before = outputs.at(name)->reals;
    const Array<double>& after = moved.at(name)->reals;
    for (std::size_t i = 0; i < squares.size(); ++i) {
      const bool counts = after[i] != before[i] && (!only_infinities || std::isinf(before[i]));
      squares[i] += counts ? (after[i] - before[i]) * (after[i] - before[i]) : 0;
    }
  }
}

}  // namespace

NamedValues evaluate_opaque(const std::function<NamedValues(const NamedValues&)>& function, const NamedValues& inputs,
                            Context& context) {
  NamedValues outputs = function(inputs);
  std::map<std::string, Array<double>> squared_moves;
  for (const auto& [name, output] : outputs) {
    if (output->is_real()) {
      squared_moves[name].assign(output->size(), 0);
    }
  }
  const bool can_move = std::ranges::any_of(inputs, [](const auto& input) { return input.second->is_real(); });
  std::mt19937_64 random(kDisturbedCalls);
  for (int call = 0; call < kDisturbedCalls && can_move && !squared_moves.empty(); ++call) {
    add_moves(outputs, function(disturbed(inputs, random)), false, squared_moves);
  }
  // An infinity that is still there on small inputs is a mask, and not the reference's own overflow.
  if (can_move && !context.specials && std::ranges::any_of(outputs, has_infinity)) {
    add_moves(outputs, function(tamed(inputs)), true, squared_moves);
  }
  const auto terms = count_terms(function, inputs, outputs);
  for (const auto& [name, squares] : squared_moves) {
    outputs[name] = with_estimated_bound(*outputs[name], squares, terms.at(name), inputs, context);
  }
  return outputs;
}

}  // namespace kassay
