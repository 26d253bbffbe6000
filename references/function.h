#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "references/precision.h"
#include "references/value.h"

namespace kassay {

using NamedValues = std::map<std::string, ValuePtr>;

// How a reference function is to be run.
enum class RunMode {
  kPlain,     // Once, in f64.
  kUpward,    // The same, with the processor rounding up,
  kDownward,  // or down.
  kNative,    // Once, on inputs of their own dtypes.
  kRounded,   // Once in f64, and then with random roundings. Jumps go the way that they do in f64.
  kFree,      // The same, but steps such as floor fall where the rounded values take them.
  kTies,      // With no roundings, but with what decides each jump pushed by up to `limit` deviations.
};

struct RunRequest {
  RunMode mode = RunMode::kPlain;
  Precision precision;
  int first = 0;  // A run's number seeds it.
  int count = 0;
  double limit = 0;
  bool specials = false;  // Subnormals are being tested.
  int end = 0;            // If it is past this request's runs, the next request goes on from there.
  bool trial = false;     // The runs only help to choose the inputs.
  bool summed = false;    // RunSums will do in place of the runs.
  // For those, the weights of each output whose gains are being measured.
  std::map<std::string, const Array<double>*> weights;
};

// What Spread and Gains would add up over some runs of a real output.
struct RunSums {
  Array<double> squares;
  Array<double> squares_of_lines;  // Empty unless the request had its weights.
};

struct OutputTrace {
  bool summed = false;   // It is a sum that may round, or a multiple of one.
  bool stepped = false;  // It went through a step, so the values between two right ones are right too.
  int narrowed = 0;      // The fewest digits that anything was narrowed to on the way, if it was.
};

// What was seen of a function's operations.
struct Trace {
  bool jumps = false;
  bool products = false;
  bool approximations = false;
  std::map<std::string, OutputTrace> outputs;
};

struct Runs {
  NamedValues truth;
  // These two are empty if the function cannot be seen into.
  std::vector<NamedValues> disturbed;
  std::optional<Trace> trace;
  bool can_sum = false;  // Its runs are dear to hand over, so later requests should be `summed`.
  std::optional<std::map<std::string, RunSums>> sums;  // In place of `disturbed`.
  std::string why_untraced;                            // For a Python function.
  std::string why_on_host;                             // For one that is large enough for the GPU.
};

using ReferenceFunction = std::function<Runs(const NamedValues& inputs, const RunRequest& request)>;

}  // namespace kassay
