#include <fmt/format.h>

#include "harness/suite/sections.h"
#include "references/suggest.h"

namespace kassay {
namespace {

constexpr std::size_t kMostArgs = 256;
constexpr std::array<std::string_view, 6> kRoleNames{"in", "out", "inout", "scratch", "hidden", "clobbered"};

std::size_t read_choice(const YamlNode& node, std::string_view what, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, node.text());
  if (found == choices.end()) {
    node.place.fail(unknown_name(what, node.scalar, choices));
  }
  return found - choices.begin();
}

Specials read_specials(const YamlNode& node) {
  Specials specials;
  const std::array<bool*, 3> flags{&specials.nan, &specials.inf, &specials.subnormal};
  for (const YamlNode* item : node.items()) {
    *flags.at(read_choice(*item, "special value", {"nan", "inf", "subnormal"})) = true;
  }
  return specials;
}

void check_arg_keys(const YamlNode& node, const ArgSpec& arg, const Suite& suite) {
  const auto refuse = [&](std::initializer_list<const char*> keys, std::string_view because) {
    for (const char* key : keys) {
      if (const YamlNode* found = node.find(key)) {
        found->place.fail(fmt::format("'{}' does not apply to '{}', {}", key, arg.name, because));
      }
    }
  };
  if (!arg.shape) {
    refuse({"strides", "offset", "min", "max", "fill", "file", "example", "specials", "alias"},
           "a scalar (it has no shape)");
    if (arg.value_function || (arg.role != Role::kIn && arg.role != Role::kHidden)) {
      node.place.fail(fmt::format("'{}' needs a shape; use [] or [1] for one element", arg.name));
    }
  }
  if (!arg.is_checked()) {
    refuse({"defined", "compare", "accept"}, "which is not an output");
  }
  if (arg.accept) {
    refuse({"defined"}, "whose `accept` says which elements are right");
  }
  if (arg.role == Role::kOut) {
    refuse({"min", "max", "fill", "file", "example", "value", "specials"},
           "an output that is poisoned; use `role: inout`");
  }
  if (arg.role != Role::kOut || suite.kernel.is_native()) {
    refuse({"returned"}, "which is not the output of a Python kernel");
  }
  if (arg.fill) {
    refuse({"file", "example", "value"}, "which has a `fill`");
  }
  if (!arg.file.empty()) {
    refuse({"example", "value"}, "which has a `file`");
  }
}

UserFunction read_function_map(const YamlNode& node, const Suite& suite) {
  if (node.kind != YamlNode::Kind::kMap) {
    node.place.fail("a function is written {python: file.py:name} or {cpp: file.cpp:name}");
  }
  node.allow_keys({"python", "cpp"});
  return read_user_function(node.at(node.find("cpp") != nullptr ? "cpp" : "python"), suite.file);
}

ArgSpec read_arg(const YamlNode& node, const Suite& suite) {
  node.allow_keys({"name", "dtype", "shape", "role", "strides", "offset", "when", "min", "max", "fill", "file", "value",
                   "specials", "alias", "returned", "defined", "compare", "accept", "example"});
  ArgSpec arg{.name = node.at("name").text(), .place = node.place, .dtype = Formula(node.at("dtype"))};
  check_identifier(arg.name, node.place);
  if (const YamlNode* role = node.find("role")) {
    arg.role = static_cast<Role>(read_choice(*role, "role", {kRoleNames.begin(), kRoleNames.end()}));
  }
  for (const auto& [key, member] : {std::pair{"shape", &arg.shape},
                                    {"strides", &arg.strides},
                                    {"offset", &arg.offset},
                                    {"when", &arg.when},
                                    {"min", &arg.min},
                                    {"max", &arg.max},
                                    {"fill", &arg.fill},
                                    {"defined", &arg.defined}}) {
    *member = read_formula(node, key);
  }
  if (const YamlNode* value = node.find("value"); value != nullptr && value->kind == YamlNode::Kind::kMap) {
    arg.value_function = read_function_map(*value, suite);
  } else {
    arg.value = read_formula(node, "value");
  }
  if (const YamlNode* accept = node.find("accept")) {
    arg.accept = read_function_map(*accept, suite);
  }
  if (const YamlNode* file = node.find("file")) {
    arg.file = read_file_path(file->text(), file->place, suite.file);
  }
  if (const YamlNode* example = node.find("example")) {
    arg.example = read_file_path(example->text(), example->place, suite.file);
  }
  if (const YamlNode* specials = node.find("specials")) {
    arg.specials = read_specials(*specials);
  }
  if (const YamlNode* returned = node.find("returned")) {
    if (returned->integer() < 0 || returned->integer() >= static_cast<std::int64_t>(kMostArgs)) {
      returned->place.fail("'returned' is a position in what the kernel returns, counted from 0");
    }
    arg.returned = static_cast<int>(returned->integer());
  }
  if (const YamlNode* compare = node.find("compare")) {
    const auto choice = read_choice(*compare, "comparison", {"ordered", "unordered", "unordered_rows"});
    arg.unordered = choice > 0;
    arg.rows_apart = choice == 2;
    if (arg.rows_apart && node.find("defined") != nullptr) {
      compare->place.fail("`unordered_rows` cannot be used with `defined`");
    }
  }
  arg.alias = node.find("alias") != nullptr ? node.at("alias").text() : "";
  check_arg_keys(node, arg, suite);
  if (!arg.shape && !arg.value) {
    const auto axes = suite.axis_names();
    if (std::ranges::count(axes, arg.name) == 0) {
      node.place.fail(fmt::format("the scalar '{}' needs a `value`, or an axis of that name: {}", arg.name,
                                  unknown_name("axis", arg.name, axes)));
    }
    arg.value.emplace(arg.name, node.place);
  }
  return arg;
}

void check_alias(const ArgSpec& arg, const std::vector<ArgSpec>& args) {
  std::vector<std::string> owners;
  for (const auto& other : args) {
    if (other.shape && other.alias.empty() && other.role != Role::kHidden && !other.returned) {
      owners.push_back(other.name);
    }
  }
  if (!arg.alias.empty() && std::ranges::count(owners, arg.alias) == 0) {
    arg.place.fail("alias: " + unknown_name("buffer", arg.alias, owners));
  }
}

}  // namespace

std::string_view name_of(Role role) { return kRoleNames.at(static_cast<std::size_t>(role)); }

std::vector<ArgSpec> read_args(const YamlNode& node, const Suite& suite) {
  std::vector<ArgSpec> args;
  for (const YamlNode* item : node.items()) {
    ArgSpec arg = read_arg(*item, suite);
    if (std::ranges::count(args, arg.name, &ArgSpec::name) > 0) {
      item->place.fail(fmt::format("duplicate arg '{}'", arg.name));
    }
    if (args.size() == kMostArgs) {
      item->place.fail(fmt::format("a kernel is past the limit of {} args", kMostArgs));
    }
    args.push_back(std::move(arg));
  }
  for (const auto& arg : args) {
    check_alias(arg, args);
  }
  return args;
}

}  // namespace kassay
