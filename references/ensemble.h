#pragma once

#include "references/expectation.h"
#include "references/function.h"

namespace kassay {

// The chance that a variant is called wrong though it only rounds as the model allows, at every place that it allows.
inline constexpr double kFalseAlarmRate = 1e-4;
// The first few runs choose the weights of the gains, and the others measure them.
inline constexpr int kWeighingRuns = 6;
inline constexpr int kEnsembleRuns = kWeighingRuns + 32;
// Where rounding moves a function's result by more than this share, errors no longer simply add up.
inline constexpr double kMostNoise = 0.1;
// A function is asked for as many runs at once as have this many elements.
inline constexpr std::int64_t kElementsInBatch = 1 << 23;

struct EnsembleOutput {
  Shape shape;
  DType dtype = DType::kF32;
  bool unordered = false;
  std::int64_t sorted_run = 0;
};

using EnsembleOutputs = std::map<std::string, EnsembleOutput>;

struct EnsembleOptions {
  EnsembleOutputs outputs;
  // From the true outputs to the `defined` masks of those that have one.
  std::function<NamedValues(const NamedValues&)> masks;
  double kinds_of_input = 1;  // They share the false-alarm rate.
  // Inputs of a few distinct values make whole groups of elements cross a rounding boundary together.
  bool few_values = false;
  bool heavy_tails = false;  // A few inputs are far larger than the rest.
  // If rounding moves an output by more than kMostNoise, ask only that all be finite and not huge. They must be reals.
  bool may_be_rough = false;
  bool trial = false;  // Only enough runs to learn whether the inputs will do.
};

struct EnsembleResult {
  std::map<std::string, Expectation> expected;
  Trace trace;
  std::string why_untraced;
  std::string why_on_host;
  // For the output where it is largest: the size of the rounding errors, as a share of the output's own.
  double noise = 0;
  bool rough = false;
};

// Runs a function with the roundings that `context.precision` allows, and derives what its outputs may be from how far
// the runs stray. docs/bounds.md has the reasoning.
EnsembleResult run_ensemble(const ReferenceFunction& function, const NamedValues& inputs,
                            const EnsembleOptions& options, Context& context);

}  // namespace kassay
