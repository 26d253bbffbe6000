#include "harness/suite/trait_axes.h"

#include <fmt/format.h>

#include <numeric>

#include "references/suggest.h"

namespace kassay {
namespace {

// In elements, and enough for any vector load.
constexpr std::int64_t kAlignedPadding = 16;
constexpr std::int64_t kFarAlignment = 256;

// The smallest stride that puts the last of `extent` elements past an offset of 2^bits.
std::int64_t stride_to_pass(int bits, std::int64_t extent) {
  return ((std::int64_t{1} << bits) / (extent - 1) / kFarAlignment + 1) * kFarAlignment;
}

bool is_own_name(const Suite& suite, const std::string& name) {
  return std::ranges::count(suite.axis_names(), name) > 0 || std::ranges::count(suite.args, name, &ArgSpec::name) > 0;
}

// A tensor's dimensions, nested as its strides have them, each with the gap that it leaves after the one inside it.
class Nest {
 public:
  Nest(const Suite& suite, const Arg& arg) : shape_(arg.shape), order_(arg.shape.size()), gaps_(arg.shape.size()) {
    std::iota(order_.rbegin(), order_.rend(), 0);
    std::ranges::stable_sort(order_, {}, [&](std::size_t dimension) { return arg.strides[dimension]; });
    std::int64_t inside = 1;
    for (const std::size_t dimension : order_) {
      gaps_[dimension] = std::max<std::int64_t>(arg.strides[dimension] - inside, 0);
      inside = arg.strides[dimension] * shape_[dimension];
      const auto from_front = static_cast<std::int64_t>(dimension);
      const auto& told = arg.spec->told_strides;
      if (suite.kernel.is_wrapper() || told.contains(from_front) || told.contains(from_front - std::ssize(shape_))) {
        told_.insert(dimension);
      }
    }
  }

  // Each of these says whether it changed anything.
  bool pad(std::int64_t elements) {
    bool padded = false;
    for (std::size_t depth = 1; depth < order_.size(); ++depth) {
      if (may_move(depth)) {
        gaps_[order_[depth]] += elements;
        padded = true;
      }
    }
    return padded;
  }

  bool step() {
    // A stride that the kernel works out from the shape would not follow.
    if (told_.size() < order_.size() || !may_move(0)) {
      return false;
    }
    gaps_[order_[0]] += 1;
    return true;
  }

  bool swap_with_outer(std::size_t depth) {
    if (!may_move(depth) || !may_move(depth + 1)) {
      return false;
    }
    std::swap(gaps_[order_[depth]], gaps_[order_[depth + 1]]);
    std::swap(order_[depth], order_[depth + 1]);
    return true;
  }

  // Moves the outermost dimension that can. With two elements the stride itself would not fit in 32 bits.
  bool spread(int bits) {
    for (std::size_t depth = order_.size(); depth-- > 0;) {
      const std::size_t dimension = order_[depth];
      if (may_move(depth) && shape_[dimension] > 2) {
        const std::int64_t more = stride_to_pass(bits, shape_[dimension]) - strides()[dimension];
        gaps_[dimension] += more;
        return more > 0;
      }
    }
    return false;
  }

  [[nodiscard]] Shape strides() const {
    Shape strides(shape_.size());
    std::int64_t inside = 1;
    for (const std::size_t dimension : order_) {
      strides[dimension] = inside + gaps_[dimension];
      inside = strides[dimension] * shape_[dimension];
    }
    return strides;
  }

 private:
  [[nodiscard]] bool may_move(std::size_t depth) const {
    return depth < order_.size() && told_.contains(order_[depth]) && shape_[order_[depth]] > 1;
  }

  Shape shape_;
  std::vector<std::size_t> order_;  // The innermost first.
  Shape gaps_;
  std::set<std::size_t> told_;
};

bool try_layout(const Suite& suite, Layout layout, Arg& arg) {
  if (arg.strides.size() != arg.shape.size() || element_count(arg.shape) == 0 ||
      elements_overlap(arg.shape, arg.strides)) {
    return false;
  }
  // Tensors get different paddings, which shows a kernel that takes one's stride for another's.
  const std::int64_t turn = (arg.spec - suite.args.data()) % 4;
  Nest nest(suite, arg);
  bool changed = false;
  switch (layout) {
    case Layout::kMisaligned:
      arg.offset += 1;
      return suite.kernel.is_wrapper();
    case Layout::kPadded:
      changed = nest.pad((turn + 1) * kAlignedPadding);
      break;
    case Layout::kPaddedOdd:
      changed = nest.pad(2 * turn + 1);
      break;
    case Layout::kStepped:
      changed = nest.step();
      break;
    case Layout::kTransposed:
      changed = nest.swap_with_outer(0);
      break;
    case Layout::kPermuted:
      changed = nest.swap_with_outer(1);
      break;
    case Layout::kPast31:
      changed = nest.spread(31);
      break;
    case Layout::kPast32:
      changed = nest.spread(32);
      break;
  }
  arg.strides = nest.strides();
  return changed;
}

void check_value_of_axis(const Formula& condition, const std::string& axis, const Node& value) {
  std::vector<std::string> known{kAsListed};
  if (axis == kSpecialValuesAxis) {
    std::ranges::copy(kSpecialValues, std::back_inserter(known));
  } else {
    std::ranges::copy(kLayoutNames, std::back_inserter(known));
  }
  if (value.kind == Node::Kind::kList) {
    for (const Node& item : value.children) {
      check_value_of_axis(condition, axis, item);
    }
  } else if (value.kind == Node::Kind::kString && std::ranges::count(known, value.text) == 0) {
    condition.fail(axis + ": " + unknown_name("value", value.text, known));
  } else if (value.kind == Node::Kind::kNumber || (value.kind == Node::Kind::kName && is_builtin_name(value.text))) {
    condition.fail(fmt::format("the values of {} are words in quotes, such as '{}'", axis, known.back()));
  }
}

void check_comparisons(const Formula& condition, const Node& node, const std::set<std::string>& axes) {
  static const std::set<std::string> kComparisons{"equal", "not_equal", "is_in", "is_not_in"};
  if (node.kind == Node::Kind::kCall && kComparisons.contains(node.text) && node.children.size() == 2) {
    for (std::size_t side = 0; side < 2; ++side) {
      const Node& axis = node.children[side];
      // `'past' in layout_of_x` looks for a part of a value.
      const bool is_searched = side == 1 && node.text.starts_with("is_");
      if (axis.kind == Node::Kind::kName && axes.contains(axis.text) && !is_searched) {
        check_value_of_axis(condition, axis.text, node.children[1 - side]);
      }
    }
  }
  for (const Node& child : node.children) {
    check_comparisons(condition, child, axes);
  }
}

}  // namespace

void check_trait_values(const Formula& condition, const std::set<std::string>& axes) {
  check_comparisons(condition, condition.expression().root(), axes);
}

std::string layout_axis_of(const ArgSpec& arg) { return kLayoutAxisPrefix + arg.name; }

std::set<std::string> trait_axes_of(const Suite& suite) {
  std::set<std::string> names{kSpecialValuesAxis};
  for (const auto& arg : suite.args) {
    if (arg.shape) {
      names.insert(layout_axis_of(arg));
    }
  }
  std::erase_if(names, [&](const std::string& name) { return is_own_name(suite, name); });
  return names;
}

bool is_trait_value(const std::string& word) {
  return word == kAsListed || std::ranges::count(kSpecialValues, word) > 0 ||
         std::ranges::count(kLayoutNames, word) > 0;
}

bool layout_may_move(const Suite& suite, const ArgSpec& arg) {
  const bool shares_buffer = !arg.alias.empty() || std::ranges::count(suite.args, arg.name, &ArgSpec::alias) > 0;
  if (!arg.shape || arg.returned || arg.role == Role::kHidden || arg.role == Role::kScratch || shares_buffer) {
    return false;
  }
  return suite.kernel.is_wrapper() || !arg.told_strides.empty();
}

bool may_gain_specials(const Arg& arg) {
  const ArgSpec& spec = *arg.spec;
  const bool is_given = spec.fill || spec.value || spec.value_function || !spec.file.empty();
  return arg.is_tensor() && is_float(arg.dtype) && spec.role != Role::kOut && spec.role != Role::kScratch &&
         !is_given && !spec.specials.any();
}

void apply_trait_axes(const Suite& suite, const Json& params, Arg& arg) {
  arg.specials = arg.spec->specials;
  const auto special = params.find(kSpecialValuesAxis);
  if (special != params.end() && may_gain_specials(arg) && !is_own_name(suite, kSpecialValuesAxis)) {
    // NaN lies between no limits.
    arg.specials = {.nan = *special == "nan" && !arg.min && !arg.max, .inf = *special == "inf", .negative_zero = true};
  }
  const std::string axis = layout_axis_of(*arg.spec);
  const auto layout = params.find(axis);
  if (layout == params.end() || is_own_name(suite, axis)) {
    return;
  }
  const auto name = std::ranges::find(kLayoutNames, plain_text(*layout));
  if (name == kLayoutNames.end() || !try_layout(suite, static_cast<Layout>(name - kLayoutNames.begin()), arg)) {
    arg.spec->place.fail(fmt::format("'{}' has no {} layout at this size", arg.name(), plain_text(*layout)));
  }
}

bool elements_overlap(const Shape& shape, const Shape& strides) {
  std::vector<std::pair<double, double>> steps;
  for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
    if (shape[dimension] > 1) {
      steps.emplace_back(strides[dimension], shape[dimension] - 1);
    }
  }
  std::ranges::sort(steps);
  double span = 1;
  for (const auto& [stride, last] : steps) {
    if (stride < span) {
      return true;
    }
    span += stride * last;
  }
  return false;
}

}  // namespace kassay
