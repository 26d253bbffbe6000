#include "references/ensemble.h"

#include "references/opaque.h"
#include "references/operations/elementwise.h"
#include "references/spread.h"

namespace kassay {
namespace {

constexpr int kTrialRuns = 4;
constexpr int kTieRuns = 48;
// Elements, rows, columns and the whole.
constexpr int kKindsOfTest = 4;

bool has_infinity(const NamedValues::value_type& output) {
  return std::ranges::any_of(output.second->reals, [](double element) { return std::isinf(element); });
}

// Scaled by one power of two, until nothing that a kernel computes is likely to overflow or underflow in f64.
NamedValues scaled_down(NamedValues inputs) {
  double largest = 0x1p-4;
  for (const auto& [name, input] : inputs) {
    for (const double element : input->reals) {
      largest = std::max(largest, std::isfinite(element) ? std::abs(element) : 0);
    }
  }
  const double scale = power_of_two(std::max(-4 - std::ilogb(largest), -1000));
  for (auto& [name, input] : inputs) {
    Value copy = *input;
    for (double& element : copy.reals) {
      element *= scale;
    }
    input = share(std::move(copy));
  }
  return inputs;
}

// Kernels disagree on a row that is all zeros or is masked whole, where a function mostly gives NaN. This gives such
// rows ordinary values; nothing if there are none.
std::optional<NamedValues> without_empty_rows(NamedValues inputs) {
  bool found = false;
  for (auto& [name, input] : inputs) {
    if (!input->is_real() || input->rank() < 2 || input->shape.back() < 2) {
      continue;
    }
    Value copy = *input;
    const std::int64_t columns = copy.shape.back();
    for (auto row = copy.reals.begin(); row != copy.reals.end(); row += columns) {
      if ((*row == 0 || *row == -kInfinity) && std::count(row, row + columns, *row) == columns) {
        found = true;
        std::fill(row, row + columns, 0.5);
        *row = 1;
      }
    }
    input = share(std::move(copy));
  }
  return found ? std::optional(std::move(inputs)) : std::nullopt;
}

class Ensemble {
 public:
  Ensemble(ReferenceFunction function, const NamedValues& inputs, const EnsembleOptions& options, Context& context)
      : function_(std::move(function)), inputs_(inputs), options_(options), context_(context) {
    std::int64_t elements = 1;
    for (const auto& [name, output] : options.outputs) {
      elements += element_count(output.shape);
    }
    batch_ = static_cast<int>(std::clamp<std::int64_t>(kElementsInBatch / elements, 1, kTieRuns));
  }

  EnsembleResult run() && {
    const int runs = options_.trial ? kTrialRuns : kEnsembleRuns;
    each_run(RunMode::kRounded, 0, runs, [&](Spread& spread, const Value& run) { spread.add_rounded(run); });
    if (result_.trace.jumps && !options_.trial) {
      if (std::ranges::any_of(result_.trace.outputs, [](const auto& output) { return output.second.stepped; })) {
        each_run(RunMode::kFree, kWeighingRuns, runs, [](Spread& spread, const Value& run) { spread.add_free(run); });
      }
      each_run(RunMode::kTies, 0, kTieRuns, [](Spread& spread, const Value& run) { spread.add_tie(run); });
    }
    // An infinity that is still there on small inputs is a mask, and not the function's own overflow.
    if (!context_.specials && std::ranges::any_of(truth_, has_infinity)) {
      for (const auto& [name, value] : function_(scaled_down(inputs_), {}).truth) {
        spreads_.at(name).keep_infinities_of(*value);
      }
    }
    if (const auto ordinary = context_.specials ? without_empty_rows(inputs_) : std::nullopt) {
      for (const auto& [name, value] : function_(*ordinary, {}).truth) {
        spreads_.at(name).keep_nans_of(*value);
      }
    }
    for (const auto& [name, spread] : spreads_) {
      result_.noise = std::max(result_.noise, spread.noise());
    }
    result_.rough = options_.may_be_rough && result_.noise > kMostNoise;
    for (auto& [name, spread] : spreads_) {
      result_.expected.try_emplace(
          name, result_.rough ? spread.rough_expectation(context_) : std::move(spread).expectation(context_));
    }
    return std::move(result_);
  }

 private:
  void each_run(RunMode mode, int first, int end, const std::function<void(Spread&, const Value&)>& add) {
    while (first < end) {
      const RunRequest request = next_request(mode, first, end);
      first += request.count;
      Runs runs = function_(inputs_, request);
      if (!runs.trace) {
        result_.why_untraced = runs.why_untraced;
        function_ = disturbing_inputs(function_, inputs_, std::move(runs.truth), options_.outputs, context_.precision);
        runs = function_(inputs_, request);
      }
      if (spreads_.empty()) {
        start(runs);
      }
      for (const NamedValues& run : runs.disturbed) {
        for (auto& [name, spread] : spreads_) {
          add(spread, *run.at(name));
        }
      }
      if (runs.sums) {
        for (auto& [name, spread] : spreads_) {
          spread.add_sums(request.count, runs.sums->at(name));
        }
      }
      can_sum_ = runs.can_sum;
    }
  }

  [[nodiscard]] RunRequest next_request(RunMode mode, int first, int end) const {
    RunRequest request{.mode = mode,
                       .precision = context_.precision,
                       .first = first,
                       .count = std::min(batch_, end - first),
                       .limit = limit_,
                       .specials = context_.specials,
                       .end = end,
                       .trial = options_.trial,
                       .summed = can_sum_ && mode == RunMode::kRounded};
    if (request.summed) {
      request.count = (first < kWeighingRuns ? std::min(kWeighingRuns, end) : end) - first;
      for (const auto& [name, spread] : spreads_) {
        if (const Array<double>* weights = spread.weights_for_sums()) {
          request.weights[name] = weights;
        }
      }
    }
    return request;
  }

  void start(const Runs& runs) {
    truth_ = runs.truth;
    result_.trace = *runs.trace;
    result_.why_on_host = runs.why_on_host;
    const NamedValues masks = options_.masks ? options_.masks(truth_) : NamedValues();
    const double tests = kKindsOfTest * options_.kinds_of_input * static_cast<double>(options_.outputs.size());
    for (const auto& [name, output] : options_.outputs) {
      const OutputTrace& trace = result_.trace.outputs[name];
      ValuePtr mask;
      if (masks.contains(name)) {
        mask = broadcast_to(cast_to(masks.at(name), DType::kBool, context_), output.shape);
      }
      const Spread::Settings settings{.chance = kFalseAlarmRate / tests,
                                      .gains = !options_.trial && !options_.few_values && !output.unordered,
                                      .free_runs_follow = result_.trace.jumps && trace.stepped,
                                      .heavy_tails = options_.heavy_tails};
      const Spread& spread = spreads_.try_emplace(name, truth_.at(name), mask, output, trace, settings).first->second;
      limit_ = std::max(limit_, spread.limit());
    }
  }

  ReferenceFunction function_;
  const NamedValues& inputs_;
  const EnsembleOptions& options_;
  Context& context_;
  int batch_ = 1;
  bool can_sum_ = false;
  double limit_ = 0;
  NamedValues truth_;
  std::map<std::string, Spread> spreads_;
  EnsembleResult result_;
};

}  // namespace

EnsembleResult run_ensemble(const ReferenceFunction& function, const NamedValues& inputs,
                            const EnsembleOptions& options, Context& context) {
  return Ensemble(function, inputs, options, context).run();
}

}  // namespace kassay
