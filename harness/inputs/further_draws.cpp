#include "harness/inputs/further_draws.h"

#include <ranges>

#include "harness/inputs/lone_elements.h"
#include "harness/inputs/notable_integers.h"
#include "harness/inputs/rounding_ties.h"
#include "harness/inputs/special_values.h"
#include "harness/suite/reference.h"

namespace kassay {
namespace {

// A kind's further draws have about so many elements in all. Larger tensors get two, and the largest none.
constexpr std::int64_t kElementsInFurtherDraws = 1 << 21;
constexpr std::int64_t kMostElementsDrawnAgain = 1 << 22;
constexpr std::int64_t kMostElementsProbed = 1 << 17;
constexpr std::int64_t kMostFurtherDraws = 64;
// Each costs an ensemble.
constexpr std::int64_t kMostFurtherDrawsOfFunction = 12;
constexpr std::size_t kMostDrawsOfIntegers = 16;
// In more elements than this, two args' limits meet by chance.
constexpr std::int64_t kElementsWhereLimitsMeet = 1 << 14;

constexpr const char* kTileBorders = "tile borders";

// What a reference does, as far as it shows what is worth drawing.
struct ReferenceSummary {
  bool may_select = false;  // One element may decide a reduction alone, as in a maximum or `any`.
  bool sums = false;
  std::vector<Format> roundings;
};

ReferenceSummary summarise_expressions(const Invocation& invocation, const Shape& largest) {
  std::set<std::string> called;
  ReferenceSummary summary;
  trace_reference(invocation, [&](const std::string& operation, const Value& result) {
    called.insert(operation);
    if (result.is_real() && !result.computed) {
      summary.roundings.push_back(format_of(result.dtype));
    }
  });
  const auto calls_any = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return called.contains(name); });
  };
  const bool has_product = calls_any({"matmul", "dot", "bmm", "einsum"});
  const bool has_maximum = calls_any({"max", "min", "amax", "amin", "nanmax", "nanmin"});
  // Beside an exponential, a maximum only keeps a softmax in range.
  if (calls_any({"softmax", "logsumexp"}) || (has_maximum && calls_any({"exp", "exp2"}))) {
    summary.may_select = !has_product && has_few_long_lines(largest);
  } else {
    summary.may_select = has_maximum;
  }
  if (calls_any({"argmax", "argmin", "cummax", "cummin", "sort", "argsort", "any", "all"})) {
    summary.may_select = true;
  }
  summary.sums = has_product || calls_any({"sum", "cumsum", "mean", "var", "softmax", "logsumexp"});
  if (calls_any({"round", "rint"})) {
    summary.roundings.push_back(kWholeNumbers);
  }
  return summary;
}

// A trace names no operations, so an output that is smaller than an input and is no sum stands for a selection.
ReferenceSummary summarise_function(const Invocation& invocation, const Trace& trace, std::int64_t input_elements) {
  ReferenceSummary summary{.sums = trace.products};
  for (const Arg* output : checked_args(invocation)) {
    const auto found = trace.outputs.find(output->name());
    const OutputTrace traced = found == trace.outputs.end() ? OutputTrace() : found->second;
    summary.sums = summary.sums || traced.summed;
    if (!trace.products && !traced.summed && element_count(output->shape) < input_elements) {
      summary.may_select = true;
    }
    if (traced.stepped) {
      summary.roundings.push_back(kWholeNumbers);
    }
  }
  return summary;
}

class FurtherDrawer {
 public:
  FurtherDrawer(const Invocation& invocation, const DrawnCase& first, std::uint64_t seed, const FunctionCaller& call)
      : invocation_(invocation), first_(first), seed_(seed), call_(call), prober_(invocation, first.draw, seed, call) {
    for (const Arg& arg : invocation.args) {
      elements_ += arg.is_tensor() ? element_count(arg.shape) : 0;
      if (is_freely_drawn(arg)) {
        drawn_.push_back(&arg);
      }
    }
    elements_ = std::max(elements_, invocation.image_bytes / 8);
    std::ranges::stable_sort(drawn_, std::greater(), [](const Arg* arg) { return element_count(arg->shape); });
  }

  FurtherDraws draw() && {
    if (drawn_.empty()) {
      return {};
    }
    if (first_.kind == InputKind::kExact) {
      const ReferenceSummary summary = summarise();
      add_rounding_ties(summary);
      add_lone_elements(summary);
    } else if (first_.kind == InputKind::kWide) {
      add_notable_integers();
    } else if (first_.kind == InputKind::kSpecials) {
      add_special_rows();
    }
    return std::move(further_);
  }

 private:
  [[nodiscard]] const Arg& largest() const { return *drawn_.front(); }

  [[nodiscard]] std::size_t most_draws() const {
    if (elements_ > kMostElementsDrawnAgain) {
      return 0;
    }
    const std::int64_t most = invocation_.suite->reference_function ? kMostFurtherDrawsOfFunction : kMostFurtherDraws;
    return std::clamp<std::int64_t>(kElementsInFurtherDraws / elements_, 2, most);
  }

  [[nodiscard]] ReferenceSummary summarise() const {
    ReferenceSummary summary = invocation_.suite->reference_function
                                   ? summarise_function(invocation_, first_.trace, element_count(largest().shape))
                                   : summarise_expressions(invocation_, largest().shape);
    for (const Arg* output : checked_args(invocation_)) {
      if (is_float(output->dtype)) {
        summary.roundings.push_back(format_of(output->dtype));
      }
    }
    return summary;
  }

  void add_rounding_ties(const ReferenceSummary& summary) {
    std::vector<TensorEdit> edits;
    std::set<std::pair<int, int>> seen;
    for (const Format& format : summary.roundings) {
      const auto holds_ties = [&](const Arg* arg) { return can_hold_ties(*arg, format); };
      if (!summary.sums && std::ranges::any_of(drawn_, holds_ties) &&
          seen.emplace(format.digits, format.min_exponent).second) {
        edits.push_back(ties_of(format, seed_));
      }
    }
    add_edited(edits, "rounding ties");
  }

  void add_lone_elements(const ReferenceSummary& summary) {
    if (!summary.may_select || element_count(largest().shape) == 1) {
      return;
    }
    if (elements_ > kMostElementsProbed) {
      add_edited(lone_last_elements(invocation_, largest().shape), kTileBorders);
      further_.left_out.insert(kTileBorders);
      return;
    }
    std::vector<Shape> shapes;
    for (const Arg* arg : drawn_) {
      if (std::ranges::count(shapes, arg->shape) == 0) {
        shapes.push_back(arg->shape);
      }
    }
    if (const auto edits = prober_.lone_elements_at_edges(shapes)) {
      add_edited(*edits, kTileBorders);
    } else {
      further_.left_out.insert(kTileBorders);
    }
  }

  void add_notable_integers() {
    std::vector<const Arg*> args;
    for (const Arg* arg : drawn_) {
      const bool is_number = !is_float(arg->dtype) && arg->dtype != DType::kBool && !(arg->min && arg->max);
      if (is_number && arg->shape == largest().shape) {
        args.push_back(arg);
      }
    }
    if (args.empty() || element_count(largest().shape) > kElementsWhereLimitsMeet) {
      return;
    }
    std::vector<TensorEdit> edits = remaining_notable_integers(args, first_.draw, seed_);
    if (edits.size() > kMostDrawsOfIntegers) {
      edits.resize(kMostDrawsOfIntegers);
      further_.left_out.insert("notable integers");
    }
    add_edited(edits, "notable integers");
  }

  void add_special_rows() {
    const auto takes_specials = [](const Arg* arg) { return is_float(arg->dtype) && arg->specials.any(); };
    const auto arg = std::ranges::find_if(drawn_, takes_specials);
    if (arg == drawn_.end() || turns_of_special_values(invocation_, **arg, true) == 1) {
      return;
    }
    // Where no element meets another of its row, it does not matter what else the row holds.
    const bool rows_matter = elements_ > kMostElementsDrawnAgain || prober_.mixes_elements((*arg)->shape);
    std::vector<Draw> draws;
    const int turns = turns_of_special_values(invocation_, **arg, rows_matter);
    for (int turn = 1; turn < turns; ++turn) {
      draws.emplace_back(first_.draw).special_turn = turn;
    }
    add(draws, "special values");
  }

  void add_edited(const std::vector<TensorEdit>& edits, const std::string& purpose) {
    std::vector<Draw> draws;
    for (const TensorEdit& edit : edits) {
      draws.emplace_back(first_.draw).edit = edit;
    }
    add(draws, purpose);
  }

  void add(const std::vector<Draw>& draws, const std::string& purpose) {
    const std::size_t room = most_draws() - further_.cases.size();
    if (draws.size() > room) {
      further_.left_out.insert(purpose);
    }
    for (const Draw& draw : draws | std::views::take(room)) {
      std::optional<DrawnCase> drawn = draw_once(invocation_, draw, seed_, call_);
      if (!drawn) {
        further_.left_out.insert(purpose);
        continue;
      }
      drawn->number = static_cast<int>(further_.cases.size()) + 1;
      drawn->purpose = purpose;
      further_.cases.push_back(std::move(*drawn));
    }
  }

  const Invocation& invocation_;
  const DrawnCase& first_;
  std::uint64_t seed_;
  const FunctionCaller& call_;
  Prober prober_;
  std::vector<const Arg*> drawn_;  // The largest first.
  std::int64_t elements_ = 1;
  FurtherDraws further_;
};

}  // namespace

FurtherDraws draw_further(const Invocation& invocation, const DrawnCase& first, std::uint64_t seed,
                          const FunctionCaller& call) {
  return FurtherDrawer(invocation, first, seed, call).draw();
}

DrawnCase draw_numbered_case(const Invocation& invocation, InputKind kind, int number, std::uint64_t seed,
                             const FunctionCaller& call) {
  DrawnCase first = draw_case(invocation, kind, seed, call);
  if (number == 0) {
    return first;
  }
  std::vector<DrawnCase> cases = draw_further(invocation, first, seed, call).cases;
  return number <= std::ssize(cases) ? std::move(cases[number - 1]) : std::move(first);
}

}  // namespace kassay
