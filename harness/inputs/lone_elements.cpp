#include "harness/inputs/lone_elements.h"

#include <ranges>

#include "harness/inputs/edges.h"
#include "harness/suite/reference.h"

namespace kassay {
namespace {

// Each is tried both ways round, until one changes an output. The later ones are for a reference that cannot take
// zeros, that needs both signs alike, or that compares with a threshold. The last also wins a softmax.
constexpr std::array<Contrast, 5> kContrasts{
    {{{0, 0}, {4, -3}}, {{1, 1}, {4, 2}}, {{0, 0}, {-4, 3}}, {{0, 0}, {4, 3}}, {{0, 0}, {96, -64}}}};
constexpr std::size_t kMostProbedShapes = 3;
constexpr std::int64_t kLongLine = 1024;
constexpr std::int64_t kFewLines = 32;

Contrast reversed(const Contrast& contrast) { return {contrast.lone, contrast.ground}; }

// Args of another shape hold only the ground, but indices and lengths stay as drawn.
TensorEdit with_lone_elements(const Invocation& invocation, const Shape& shape, const Contrast& contrast,
                              std::vector<std::int64_t> places) {
  std::map<std::string, std::size_t> turns;
  for (const Arg& arg : invocation.args) {
    if (is_freely_drawn(arg)) {
      turns.emplace(arg.name(), turns.size() % 2);
    }
  }
  return [shape, contrast, turns, places = std::move(places)](const Arg& arg, Value& value) {
    if (arg.shape != shape && !value.is_real() && (arg.min || arg.max)) {
      return;
    }
    const ValueRange range = *value_range(arg);
    const auto set = [&](std::int64_t i, int level) {
      const double x = std::clamp(std::clamp(0.0, range.low, range.high) + level, range.low, range.high);
      if (value.is_real()) {
        value.reals[i] = format_of(arg.dtype).round(x);
      } else {
        value.integers[i] = truncate_to_integer(x);
      }
    };
    const std::size_t turn = turns.at(arg.name());
    for_each_index(value.size(), [&](std::int64_t i) { set(i, contrast.ground.at(turn)); });
    for (const std::int64_t place : places) {
      if (arg.shape == shape) {
        set(place, contrast.lone.at(turn));
      }
    }
  };
}

bool is_all_finite(const Value& value) {
  return std::ranges::all_of(value.reals, [](double x) { return std::isfinite(x); });
}

// Whether the second lone element adds little to some element that each changes by itself.
bool one_hides_other(const Value& none, const Value& first, const Value& second, const Value& both) {
  for (std::int64_t i = 0; i < none.size(); ++i) {
    const double by_first = std::abs(first.number(i) - none.number(i));
    const double by_second = std::abs(second.number(i) - none.number(i));
    const double by_both = std::abs(both.number(i) - none.number(i));
    const double least = std::min(by_first, by_second);
    const double added = std::min(std::abs(by_both - by_first), std::abs(by_both - by_second));
    if (least > 0 && added <= least / 16) {
      return true;
    }
  }
  return false;
}

// The elements of a tensor that some of its axes reach, in row-major order.
class AxisRun {
 public:
  void add_axis(std::int64_t extent, std::int64_t stride) {
    shape_.push_back(extent);
    strides_.push_back(stride);
  }
  [[nodiscard]] std::int64_t size() const { return element_count(shape_); }
  [[nodiscard]] std::int64_t offset_of(std::int64_t i) const {
    const Shape place = unflatten(i, shape_);
    return std::inner_product(place.begin(), place.end(), strides_.begin(), std::int64_t{0});
  }

 private:
  Shape shape_;
  Shape strides_;
};

// Each line gets one lone element, the last line first. Lines that end in one result would hide each other's.
std::vector<TensorEdit> cover_edges(const Invocation& invocation, const Shape& shape, const Selecting& selecting,
                                    std::uint64_t seed) {
  AxisRun line;
  AxisRun starts;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    AxisRun& run = std::ranges::count(selecting.axes, axis) > 0 ? line : starts;
    run.add_axis(shape[axis], dense_strides(shape)[axis]);
  }
  const std::vector<std::int64_t> edges = edges_of_line(line.size(), seed);
  const std::int64_t lines = std::min(starts.size(), selecting.results);
  std::vector<TensorEdit> edits;
  for (std::int64_t first = 0; first < std::ssize(edges); first += lines) {
    std::vector<std::int64_t> places;
    places.reserve(lines);
    for (std::int64_t i = 0; i < lines; ++i) {
      places.push_back(starts.offset_of(starts.size() - 1 - i) + line.offset_of(edges[(first + i) % edges.size()]));
    }
    edits.push_back(with_lone_elements(invocation, shape, selecting.contrast, std::move(places)));
  }
  return edits;
}

}  // namespace

bool has_few_long_lines(const Shape& shape) {
  const std::int64_t longest = shape.empty() ? 1 : std::ranges::max(shape);
  return longest >= kLongLine && element_count(shape) / longest < kFewLines;
}

std::vector<TensorEdit> lone_last_elements(const Invocation& invocation, const Shape& shape) {
  const std::int64_t last = element_count(shape) - 1;
  return {with_lone_elements(invocation, shape, kContrasts[0], {last}),
          with_lone_elements(invocation, shape, reversed(kContrasts[0]), {last})};
}

Tensors Prober::outputs_with(const Shape& shape, const Contrast& contrast, std::vector<std::int64_t> places) const {
  Draw draw = draw_;
  draw.kind = InputKind::kExact;
  draw.edit = with_lone_elements(invocation_, shape, contrast, std::move(places));
  Context context = invocation_.context();
  Tensors outputs;
  try {
    const Tensors inputs = draw_inputs(invocation_, draw, seed_, call_);
    if (const auto& function = invocation_.suite->reference_function) {
      outputs = call_(*function, invocation_, inputs, checked_args(invocation_), {}).truth;
    } else {
      Scope scope = scope_with(invocation_, inputs);
      outputs = evaluate_reference(invocation_, scope, context);
    }
  } catch (const std::runtime_error&) {
    return {};  // A reference may refuse such inputs.
  }
  const bool is_finite = std::ranges::all_of(outputs, [](const auto& output) { return is_all_finite(*output.second); });
  return is_finite && context.undefined.empty() && context.overflow_bits <= 0 ? outputs : Tensors();
}

bool Prober::mixes_elements(const Shape& shape) const {
  const Tensors none = outputs_with(shape, kContrasts[1], {});
  const Tensors one = outputs_with(shape, kContrasts[1], {0});
  if (none.empty() || one.empty()) {
    return true;
  }
  return std::ranges::any_of(none, [&](const auto& output) {
    const Value& before = *output.second;
    std::int64_t changed = 0;
    for (std::int64_t i = 0; i < before.size(); ++i) {
      changed += before.number(i) != one.at(output.first)->number(i) ? 1 : 0;
    }
    return changed > 1 || before.size() < element_count(shape);
  });
}

std::map<std::string, Prober::Axes> Prober::selecting_axes(const Shape& shape, const Contrast& contrast) const {
  const std::int64_t last = element_count(shape) - 1;
  const Tensors none = outputs_with(shape, contrast, {});
  const Tensors first = none.empty() ? none : outputs_with(shape, contrast, {last});
  std::map<std::string, Axes> selecting;
  for (const auto& [name, output] : first) {
    if (output->reals != none.at(name)->reals || output->integers != none.at(name)->integers) {
      selecting[name] = {};
    }
  }
  for (std::size_t axis = 0; axis < shape.size() && !selecting.empty(); ++axis) {
    if (shape[axis] == 1) {
      continue;
    }
    const std::int64_t neighbour = last - dense_strides(shape)[axis];
    const Tensors second = outputs_with(shape, contrast, {neighbour});
    for (const auto& [name, both] : second.empty() ? second : outputs_with(shape, contrast, {neighbour, last})) {
      if (one_hides_other(*none.at(name), *first.at(name), *second.at(name), *both)) {
        selecting[name].push_back(axis);
      }
    }
  }
  return selecting;
}

std::optional<std::vector<TensorEdit>> Prober::lone_elements_at_edges(const std::vector<Shape>& shapes) const {
  std::multimap<std::size_t, TensorEdit> by_turn;
  bool changed_any = false;
  for (const Shape& shape : shapes | std::views::take(kMostProbedShapes)) {
    const auto selections = selections_in(shape);
    changed_any = changed_any || selections;
    for (const Selecting& selecting : selections.value_or(std::vector<Selecting>())) {
      std::size_t turn = 0;
      for (TensorEdit& edit : cover_edges(invocation_, shape, selecting, seed_)) {
        by_turn.emplace(turn++, std::move(edit));
      }
    }
  }
  if (!changed_any) {
    return std::nullopt;
  }
  std::vector<TensorEdit> edits;
  std::ranges::move(by_turn | std::views::values, std::back_inserter(edits));
  return edits;
}

std::optional<std::vector<Selecting>> Prober::selections_in(const Shape& shape) const {
  const std::vector<const Arg*> outputs = checked_args(invocation_);
  std::vector<Selecting> selections;
  std::set<std::string> changed;
  const auto try_contrast = [&](const Contrast& contrast, const std::set<std::string>& settled) {
    for (auto& [name, axes] : selecting_axes(shape, contrast)) {
      const Arg* output = *std::ranges::find(outputs, name, &Arg::name);
      const Selecting selecting{std::move(axes), element_count(output->shape), contrast};
      if (!selecting.axes.empty() && !settled.contains(name) && std::ranges::count(selections, selecting) == 0) {
        selections.push_back(selecting);
      }
      changed.insert(name);
    }
  };
  for (std::size_t i = 0; i < kContrasts.size() && changed.size() < outputs.size(); ++i) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): try_contrast adds to `changed`.
    const std::set<std::string> settled = changed;
    try_contrast(kContrasts.at(i), settled);
    try_contrast(reversed(kContrasts.at(i)), settled);
  }
  if (selections.empty() && has_few_long_lines(shape)) {
    try_contrast(kContrasts.back(), {});
  }
  return changed.empty() ? std::nullopt : std::optional(selections);
}

}  // namespace kassay
