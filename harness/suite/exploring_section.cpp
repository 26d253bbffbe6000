#include <fmt/format.h>

#include "harness/suite/sections.h"
#include "harness/suite/trait_axes.h"
#include "references/expression/functions.h"
#include "references/suggest.h"

namespace kassay {
namespace {

constexpr int kLimitOfDerived = 10'000;

int read_explore(const YamlNode& node) {
  const Json value = node.to_json();
  if (value.is_boolean()) {
    return value.get<bool>() ? kMostDerived : 0;
  }
  if (!value.is_number_integer() || value < 0 || value > kLimitOfDerived) {
    node.place.fail(fmt::format("explore is true, false, or the most variants to add, up to {}", kLimitOfDerived));
  }
  return value.get<int>();
}

bool holds_a_number(const Json& value) {
  return value.is_number() || (value.is_array() && std::any_of(value.begin(), value.end(), holds_a_number));
}

void check_ranged_name(const YamlNode& entry, const Suite& suite) {
  for (const auto& axis : suite.axes) {
    if (!axis.points.front().contains(entry.key)) {
      continue;
    }
    if (std::ranges::none_of(axis.points, [&](const Json& point) { return holds_a_number(point.at(entry.key)); })) {
      entry.place.fail(fmt::format("the axis '{}' lists no number, so it can have no range", entry.key));
    }
    return;
  }
  std::vector<std::string> names = suite.axis_names();
  for (const auto& arg : suite.args) {
    if (!arg.shape && std::ranges::count(names, arg.name) == 0) {
      names.push_back(arg.name);
    }
  }
  if (std::ranges::count(names, entry.key) == 0) {
    entry.place.fail("ranges: " + unknown_name("axis", entry.key, names));
  }
}

AxisRange read_range(const YamlNode& entry) {
  const auto is_end = [](const Json& end) {
    return end.is_number_float() ? std::isfinite(end.get<double>())
                                 : end.is_number_integer() && std::abs(end.get<double>()) < 0x1p63;
  };
  const Json ends = entry.to_json();
  if (!ends.is_array() || ends.size() != 2 || !is_end(ends[0]) || !is_end(ends[1]) || ends[0] > ends[1]) {
    entry.place.fail(fmt::format("the range of '{}' is two numbers, the lower first, as in [0, 4096]", entry.key));
  }
  return {ends[0], ends[1]};
}

bool calls_stride(const Node& node) {
  return (node.kind == Node::Kind::kCall && node.text == "stride") || std::ranges::any_of(node.children, calls_stride);
}

bool is_name(const Node& node, const std::string& name) { return node.kind == Node::Kind::kName && node.text == name; }

bool has_name(const std::optional<Formula>& formula, const std::string& name) {
  return formula && formula->expression().names().contains(name);
}

bool is_value_of(DType dtype, double x) {
  if (is_float(dtype)) {
    return std::isfinite(format_of(dtype).round(x));
  }
  return x == std::floor(x) && x >= to_real(lowest_of(dtype)) && x <= to_real(highest_of(dtype));
}

// Whether all that a scalar does is to tell the kernel how some tensor lies in memory.
bool describes_layout(const ArgSpec& scalar, const Suite& suite) {
  if (calls_stride(scalar.value->expression().root())) {
    return true;
  }
  bool follows_layout = false;
  bool is_used = suite.reference_function.has_value();
  for (const ArgSpec& arg : suite.args) {
    for (const std::string& name : scalar.value->expression().names()) {
      follows_layout = follows_layout || has_name(arg.shape, name) || has_name(arg.strides, name);
    }
    is_used = is_used || has_name(arg.defined, scalar.name);
  }
  for (const auto& [name, formula] : suite.reference) {
    is_used = is_used || formula.expression().names().contains(scalar.name);
  }
  return follows_layout && !is_used;
}

void check_range_of_scalar(const YamlNode& entry, const AxisRange& range, const ArgSpec& scalar) {
  const auto dtype = parse_dtype(scalar.dtype.expression().text());
  for (const double end : {range.low.get<double>(), range.high.get<double>()}) {
    if (dtype && !is_value_of(*dtype, end)) {
      entry.place.fail(fmt::format("the range of '{}' ends at {}, which the {} arg '{}' cannot hold", entry.key, end,
                                   name_of(*dtype), scalar.name));
    }
  }
}

void check_range(const YamlNode& entry, const AxisRange& range, const Suite& suite) {
  const bool is_axis = std::ranges::count(suite.axis_names(), entry.key) > 0;
  const auto is_ranged = [&](const Node& node) { return is_name(node, entry.key); };
  const auto is_size = [](const Json& end) { return end >= 0 && end == std::floor(end.get<double>()); };
  for (const ArgSpec& arg : suite.args) {
    if (arg.shape) {
      const Node& shape = arg.shape->expression().root();
      if (shape.kind == Node::Kind::kList && std::ranges::any_of(shape.children, is_ranged) &&
          !(is_size(range.low) && is_size(range.high))) {
        entry.place.fail(fmt::format("'{}' is a size of '{}', so its range is two whole numbers, neither below 0",
                                     entry.key, arg.name));
      }
      continue;
    }
    const bool moves_alone = !is_axis && arg.name == entry.key;
    if (moves_alone && describes_layout(arg, suite)) {
      entry.place.fail(fmt::format(
          "'{}' is `{}`, so a range would move it away from the tensor that it describes; exploring moves the two "
          "together, and `where` can limit it",
          arg.name, arg.value->expression().text()));
    }
    if (moves_alone || is_ranged(arg.value->expression().root())) {
      check_range_of_scalar(entry, range, arg);
    }
  }
}

void note_told_strides(const Node& node, std::vector<ArgSpec>& args) {
  if (node.kind == Node::Kind::kCall && node.text == "stride" && node.children.size() == 2) {
    const auto arg = std::ranges::find(args, node.children[0].text, &ArgSpec::name);
    const Node& given = node.children[1];
    try {
      Context context{.shapes_only = true};
      const Node& dimension = given.kind == Node::Kind::kKeyword ? given.children[0] : given;
      if (arg != args.end()) {
        arg->told_strides.insert(evaluate_node(dimension, {}, context, Library::instance()).integer());
      }
    } catch (const ExpressionError&) {
      return;  // Which stride it is depends on the variant, so none may move.
    }
  }
  for (const auto& child : node.children) {
    note_told_strides(child, args);
  }
}

std::vector<const Formula*> formulas_given_to_kernel(const Suite& suite) {
  std::vector<const Formula*> formulas = suite.kernel.params.formulas();
  std::ranges::copy(suite.kernel.entry.formulas(), std::back_inserter(formulas));
  for (const auto& flag : suite.kernel.flags) {
    std::ranges::copy(flag.formulas(), std::back_inserter(formulas));
  }
  for (const auto& arg : suite.args) {
    if (!arg.shape && arg.role != Role::kHidden) {
      formulas.push_back(&*arg.value);
    }
  }
  return formulas;
}

}  // namespace

void read_exploring(const YamlNode& root, Suite& suite) {
  if (const YamlNode* explore = root.find("explore")) {
    suite.explore = read_explore(*explore);
  }
  if (const YamlNode* ranges = root.find("ranges")) {
    for (const auto& entry : ranges->entries()) {
      check_ranged_name(entry, suite);
      suite.ranges[entry.key] = read_range(entry);
      check_range(entry, suite.ranges[entry.key], suite);
    }
  }
  for (const Formula& condition : suite.where) {
    check_trait_values(condition, trait_axes_of(suite));
  }
  for (const Formula* formula : formulas_given_to_kernel(suite)) {
    note_told_strides(formula->expression().root(), suite.args);
  }
}

}  // namespace kassay
