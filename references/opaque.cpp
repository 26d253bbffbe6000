#include "references/opaque.h"

#include <random>

#include "references/stretched_rounding.h"

namespace kassay {
namespace {

constexpr std::uint64_t kInputGroups = 4;
// A sum of more terms has none in some group with a chance of 4 (3/4)^128, which is below 10^-15.
constexpr double kShortSum = 128;
constexpr int kJitteredPairs = 12;
// Large enough to change how each operation rounds in f64, and so small that its square is lost there.
constexpr int kJitterExponent = -32;
// As in a traced function, arithmetic is given two digits fewer than it has.
constexpr int kSpareDigits = 2;
// The deviation of one rounding's relative error, as a share of the largest.
constexpr double kRoundingDeviation = 0.425;

double uniform(std::mt19937_64& random) { return static_cast<double>(random() >> 11U) * 0x1p-52 - 1; }

// With a deviation of 1.
double nearly_normal(std::mt19937_64& random) { return uniform(random) + uniform(random) + uniform(random); }

NamedValues changed(NamedValues inputs, const std::function<void(Value&)>& change) {
  for (auto& [name, input] : inputs) {
    if (input->is_real()) {
      Value copy = *input;
      change(copy);
      input = share(std::move(copy));
    }
  }
  return inputs;
}

double typical_size(const Array<double>& values) {
  double mean = 0;
  for (const double element : values) {
    mean += std::isfinite(element) ? std::abs(element) / static_cast<double>(values.size()) : 0;
  }
  return mean;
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

// What a function's own results show of the arithmetic behind one element.
struct Inside {
  double terms = 1;
  bool is_short = false;  // Some group of the inputs does not move it, so it depends on few of them.
  double response = 0;    // To relative changes in the inputs: about the root of the sum of the squares of its terms.
  double noise = 0;       // The deviation of its rounding errors in f64, downstream of the real inputs.
  double directed = 0;    // How far it moves when all rounding is up, or down.
};

class Opaque {
 public:
  Opaque(ReferenceFunction function, NamedValues inputs, NamedValues truth, EnsembleOutputs outputs,
         const Precision& precision)
      : function_(std::move(function)),
        inputs_(std::move(inputs)),
        truth_(std::move(truth)),
        outputs_(std::move(outputs)),
        precision_(precision) {
    for (const auto& [name, output] : truth_) {
      if (output->is_real()) {
        insides_[name].assign(output->size(), {.terms = longest_sum(inputs_, *output)});
      }
    }
    if (!insides_.empty()) {
      find_short_sums();
      measure_own_roundings();
    }
  }

  [[nodiscard]] Runs run(const NamedValues& inputs, const RunRequest& request) const {
    if (request.count == 0) {
      return function_(inputs, request);
    }
    Runs runs{.truth = truth_, .trace = Trace{.products = has_long_sums_, .approximations = true}};
    for (const auto& [name, output] : truth_) {
      runs.trace->jumps = runs.trace->jumps || (!output->is_real() && has_reals());
      // Bytes are taken for quantities, and wider integers for indices.
      const bool stepped = !output->is_real() && bytes_of(outputs_.at(name).dtype) == 1;
      runs.trace->outputs[name] = {.stepped = stepped, .narrowed = narrow_digits()};
    }
    for (int number = request.first; number < request.first + request.count; ++number) {
      std::mt19937_64 random(number);
      runs.disturbed.push_back(request.mode == RunMode::kTies ? pushed_run(random) : rounded_run(random));
    }
    return runs;
  }

 private:
  [[nodiscard]] bool has_reals() const {
    return std::ranges::any_of(inputs_, [](const auto& input) { return input.second->is_real(); });
  }
  [[nodiscard]] int working_digits() const { return format_of(precision_.wide ? DType::kF64 : DType::kF32).digits; }
  [[nodiscard]] int narrow_digits() const {
    return precision_.intermediate ? format_of(*precision_.intermediate).digits : 0;
  }

  // A function with no long sums has no matrix product either.
  [[nodiscard]] int input_digits(const Value& input) const {
    int digits = working_digits() - kSpareDigits;
    const int own = format_of(input.dtype).digits;
    if (narrow_digits() > 0 && (own <= narrow_digits() || !precision_.only_after_narrow_inputs)) {
      digits = std::min(digits, narrow_digits());
    }
    if (has_long_sums_ && precision_.multiply) {
      digits = std::min(digits, format_of(*precision_.multiply).digits);
    }
    if (has_long_sums_ && precision_.tf32 && own > kTf32.digits) {
      digits = std::min(digits, kTf32.digits - 1);
    }
    return digits;
  }

  template <typename Note>
  void each_element(const Note& note) {
    for (auto& [name, insides] : insides_) {
      const Array<double>& truth = truth_.at(name)->reals;
      const auto note_element = note(name);
      for (std::size_t i = 0; i < insides.size(); ++i) {
        note_element(insides[i], truth[i], i);
      }
    }
  }

  void find_short_sums() {
    // Integers are never changed, so a sum of them would look short.
    const bool has_integers =
        std::ranges::any_of(inputs_, [](const auto& input) { return input.second->integers.size() > 1; });
    for (std::uint64_t group = 0; group < kInputGroups; ++group) {
      // Inputs of one shape are divided alike.
      const NamedValues moved = plain(changed(inputs_, [&](Value& input) {
        std::mt19937_64 random(kInputGroups);
        for (double& element : input.reals) {
          const bool in_group = random() % kInputGroups == group;
          const double factor = 1 - (2 + uniform(random)) / 64;
          element *= in_group ? factor : 1;
        }
      }));
      each_element([&](const std::string& name) {
        return [&after = moved.at(name)->reals, has_integers](Inside& inside, double truth, std::size_t i) {
          inside.is_short = inside.is_short || after[i] == truth || !std::isfinite(truth);
          inside.terms = inside.is_short && !has_integers ? std::min(inside.terms, kShortSum) : inside.terms;
        };
      });
    }
    for (const auto& [name, insides] : insides_) {
      has_long_sums_ = has_long_sums_ || !std::ranges::all_of(insides, &Inside::is_short);
    }
  }

  // In f(x + d) + f(x - d) - 2 f(x) the response to d cancels, and the function's own rounding errors are left.
  void measure_own_roundings() {
    for (int pair = 0; pair < kJitteredPairs; ++pair) {
      const NamedValues up = plain(jittered(inputs_, power_of_two(kJitterExponent), pair));
      const NamedValues down = plain(jittered(inputs_, -power_of_two(kJitterExponent), pair));
      each_element([&](const std::string& name) {
        const double tiny = 0x1p-40 * typical_size(truth_.at(name)->reals);
        return [&a = up.at(name)->reals, &b = down.at(name)->reals, tiny](Inside& inside, double truth, std::size_t i) {
          const double response = (a[i] - b[i]) / 2 * power_of_two(-kJitterExponent) * std::sqrt(3.0);
          const double noise = ((a[i] - truth) + (b[i] - truth)) / std::sqrt(2.0);
          // Anything larger is a jump or a kink.
          if (std::abs(noise) < std::max(std::abs(a[i] - b[i]) / 1024, tiny)) {
            inside.noise = std::hypot(inside.noise, noise / std::sqrt(kJitteredPairs));
            inside.response = std::hypot(inside.response, response / std::sqrt(kJitteredPairs));
          }
        };
      });
    }
    for (const RunMode mode : {RunMode::kUpward, RunMode::kDownward}) {
      const NamedValues moved = function_(inputs_, {.mode = mode}).truth;
      each_element([&](const std::string& name) {
        return [&after = moved.at(name)->reals](Inside& inside, double truth, std::size_t i) {
          inside.directed = std::fmax(inside.directed, std::abs(after[i] - truth));
        };
      });
    }
  }

  [[nodiscard]] NamedValues plain(const NamedValues& inputs) const { return function_(inputs, {}).truth; }

  // It comes from small whole numbers by operations that never rounded in f64.
  [[nodiscard]] bool is_exact(const Inside& inside, double truth) const {
    if (inside.directed > 0) {
      return false;
    }
    const double magnitude = std::abs(truth) + 4 * inside.response * std::sqrt(inside.terms);
    const bool narrows = precision_.intermediate || precision_.multiply || precision_.accumulate || precision_.fp8_fast;
    return whole_inputs_ && inside.response > 0 && !narrows && truth == std::rint(truth) && magnitude < 0x1p24;
  }

  // Deviations that the rounded inputs leave out. The first is shared by the whole output, and the second is not.
  [[nodiscard]] std::pair<double, double> unseen(const Inside& inside, double truth) const {
    const int digits = working_digits() - kSpareDigits;
    const double size = std::abs(truth) + inside.response;
    double unit = power_of_two(-(precision_.accumulate ? format_of(*precision_.accumulate).digits : working_digits()));
    unit = precision_.fp8_fast ? kFp8Accumulator.unit() : unit;
    // Only terms of one sign pile their errors up, unless tensor cores truncate them.
    const double piled = std::max(std::abs(truth) - 3 * inside.response, precision_.tensor_cores ? size / 2 : 0);
    // Rounding one way piles errors up in the function's own long sums too, which the line above has counted.
    const double directed = inside.directed / (inside.is_short ? 1 : std::sqrt(inside.terms));
    const double smallest = format_of(precision_.wide ? DType::kF64 : DType::kF32).smallest_normal();
    const double shared = unit * (inside.terms / 16 * piled + kRoundingDeviation * std::sqrt(inside.terms) * size) +
                          (inside.noise + directed) * power_of_two(53 - digits) + (truth == 0 ? 0 : smallest);
    if (narrow_digits() == 0) {
      return {shared, 0};
    }
    // The noise of a long sum is that of its accumulator, which may not be narrowed.
    const double noise = inside.noise / (inside.is_short ? 1 : std::sqrt(std::max(inside.terms / 8, 1.0)));
    return {shared, noise * power_of_two(53 - narrow_digits())};
  }

  // Functions such as log1p may be worked out as a difference from 1, and then their error does not shrink with them.
  [[nodiscard]] double approximation_error(const Array<double>& truth) const {
    return std::min(typical_size(truth), 1.0) * power_of_two(kSpareDigits - working_digits());
  }

  [[nodiscard]] NamedValues rounded_run(std::mt19937_64& random) const {
    NamedValues outputs = plain(
        changed(inputs_, [&](Value& input) { round_on_stretched_grid(input.reals, input_digits(input), random); }));
    for (const auto& [name, insides] : insides_) {
      Value output = *outputs.at(name);
      const Array<double>& truth = truth_.at(name)->reals;
      const double shared_draw = nearly_normal(random);
      const double approximation = precision_.approximate ? approximation_error(truth) : 0;
      const std::size_t columns = output.shape.empty() ? 1 : output.shape.back();
      double row_draw = 0;
      for (std::size_t i = 0; i < insides.size(); ++i) {
        row_draw = i % columns == 0 ? nearly_normal(random) : row_draw;
        if (is_exact(insides[i], truth[i])) {
          output.reals[i] = truth[i];
        } else if (std::isfinite(truth[i])) {
          const auto [shared, own] = unseen(insides[i], truth[i]);
          output.reals[i] +=
              std::copysign(shared + approximation, truth[i]) * shared_draw + own * nearly_normal(random);
          // What depends on many inputs may go through a value that its row shares, such as a mean.
          output.reals[i] += insides[i].is_short ? 0 : std::copysign(own / 2, truth[i]) * row_draw;
        }
      }
      outputs[name] = share(std::move(output));
    }
    return outputs;
  }

  // Only for the integers. Equal inputs stay equal, so an exact tie is not loosened.
  [[nodiscard]] NamedValues pushed_run(std::mt19937_64& random) const {
    NamedValues outputs = plain(changed(inputs_, [&](Value& input) {
      const Array<double> before = input.reals;
      round_on_stretched_grid(input.reals, input_digits(input), random);
      for (std::size_t i = 0; i < before.size(); ++i) {
        input.reals[i] += std::isfinite(before[i]) ? 3 * (input.reals[i] - before[i]) : 0;
      }
    }));
    for (const auto& [name, insides] : insides_) {
      outputs[name] = truth_.at(name);
    }
    return outputs;
  }

  ReferenceFunction function_;
  NamedValues inputs_;
  NamedValues truth_;
  EnsembleOutputs outputs_;
  Precision precision_;
  std::map<std::string, std::vector<Inside>> insides_;
  bool has_long_sums_ = false;
  bool whole_inputs_ = std::ranges::all_of(inputs_, [](const auto& input) {
    return std::ranges::all_of(input.second->reals, [](double x) { return x == std::rint(x) && std::abs(x) <= 4; });
  });
};

}  // namespace

NamedValues jittered(NamedValues inputs, double size, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  return changed(std::move(inputs), [&](Value& input) {
    for (double& element : input.reals) {
      // The step is one that f64 holds in both directions, and it has all the digits that leaves room for.
      const double step = (std::abs(element) + std::abs(element * size * uniform(random))) - std::abs(element);
      const bool up = (random() % 2 == 0) == (size > 0);
      if (std::isfinite(step) && step > 0) {
        element += up ? step : -step;
      }
    }
  });
}

ReferenceFunction disturbing_inputs(const ReferenceFunction& function, const NamedValues& inputs, NamedValues truth,
                                    const EnsembleOutputs& outputs, const Precision& precision) {
  return [opaque = std::make_shared<const Opaque>(function, inputs, std::move(truth), outputs, precision)](
             const NamedValues& given, const RunRequest& request) { return opaque->run(given, request); };
}

}  // namespace kassay
