#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/suite/sections.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostAxes = 200;

// It would be one value, a string, where several numbers were meant.
void refuse_range(const YamlNode& node) {
  static const RE2 kRange(R"(\b(a?range|linspace)\(\s*-?\d|^-?\d+ ?\.\.[.=]? ?-?\d+$)", RE2::Latin1);
  if (RE2::PartialMatch(node.scalar, kRange)) {
    node.place.fail(
        fmt::format("an axis is a list, and '{}' is not expanded: write the values out, as in [0, 1, 2]. "
                    "If the text itself is meant, quote it inside a list",
                    node.scalar));
  }
}

Json axis_value(const YamlNode& node) {
  if (!node.quoted) {
    refuse_range(node);
  }
  if (node.kind == YamlNode::Kind::kMap) {
    node.place.fail("an axis value may be a number, dtype, string, boolean, null or list, but not a map inside a map");
  }
  if (node.kind == YamlNode::Kind::kList) {
    Json items = Json::array();
    std::ranges::transform(node.children, std::back_inserter(items), axis_value);
    return items;
  }
  const Json value = node.to_json();
  if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    node.place.fail("an axis value must be finite; use `value: inf` on the arg");
  }
  return value.is_string() ? Json(printable(node.scalar)) : value;
}

Json axis_point(const std::string& name, const YamlNode& node) {
  Json point = Json::object();
  if (node.kind != YamlNode::Kind::kMap) {
    point[name] = axis_value(node);
    return point;
  }
  for (const auto& entry : node.children) {
    check_identifier(entry.key, entry.place);
    point[entry.key] = axis_value(entry);
  }
  return point;
}

// Only if every string is a dtype: `half` beside `full` is just a word.
void shorten_dtypes(std::vector<Json>& points, const std::string& name) {
  const auto dtype_at = [&](const Json& point) { return parse_dtype(point[name].get<std::string>()); };
  if (std::ranges::all_of(points, [&](const Json& point) { return !point[name].is_string() || dtype_at(point); })) {
    for (auto& point : points) {
      if (point[name].is_string()) {
        point[name] = name_of(*dtype_at(point));
      }
    }
  }
}

}  // namespace

Axis read_axis(const std::string& name, const YamlNode& values) {
  check_identifier(name, values.place);
  refuse_range(values);
  Axis axis{name, {}};
  const auto items = values.items();
  if (items.empty()) {
    values.place.fail(fmt::format("the axis '{}' has no values", name));
  }
  const Json first = axis_point(name, *items.front());
  for (const YamlNode* item : items) {
    const Json given = axis_point(name, *item);
    Json& point = axis.points.emplace_back(first);
    for (const auto& entry : first.items()) {
      if (given.size() != first.size() || !given.contains(entry.key())) {
        item->place.fail(fmt::format("every value of the axis '{}' must have the same keys as its first", name));
      }
      point[entry.key()] = given[entry.key()];
    }
  }
  for (const auto& entry : first.items()) {
    shorten_dtypes(axis.points, entry.key());
  }
  std::set<std::string> seen;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!seen.insert(dump_json(axis.points[i])).second) {
      items[i]->place.fail(fmt::format("the axis '{}' lists {} twice", name, dump_json(axis.points[i])));
    }
  }
  return axis;
}

std::vector<Axis> read_axes(const YamlNode& node) {
  std::vector<Axis> axes;
  std::set<std::string> names;
  for (const auto& entry : node.entries()) {
    axes.push_back(read_axis(entry.key, entry));
    for (const auto& item : axes.back().points.front().items()) {
      if (!names.insert(item.key()).second) {
        entry.place.fail(fmt::format("'{}' is set by two axes", item.key()));
      }
    }
    if (names.size() > kMostAxes) {
      entry.place.fail(fmt::format("a suite is past the limit of {} axes", kMostAxes));
    }
  }
  return axes;
}

}  // namespace kassay
