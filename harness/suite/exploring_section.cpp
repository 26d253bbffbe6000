#include <fmt/format.h>

#include "harness/suite/sections.h"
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
    if (!arg.shape) {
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
    }
  }
  for (const Formula* formula : formulas_given_to_kernel(suite)) {
    note_told_strides(formula->expression().root(), suite.args);
  }
}

}  // namespace kassay
