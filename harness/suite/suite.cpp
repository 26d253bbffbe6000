#include "harness/suite/suite.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/dependencies/local_sources.h"
#include "harness/suite/reference.h"
#include "harness/suite/resolve_precision.h"
#include "harness/suite/sections.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "references/suggest.h"

namespace kassay {
namespace {

void check_suite_version(const YamlNode& root) {
  const YamlNode* version = root.find("version");
  if (version != nullptr && version->integer() != kSuiteVersion) {
    version->place.fail(fmt::format("this kassay reads suites of version {}, not {}", kSuiteVersion, version->scalar));
  }
}

void read_reference(const YamlNode& node, Suite& suite) {
  const YamlNode* python = node.find("python");
  if (const YamlNode* function = python != nullptr ? python : node.find("cpp")) {
    if (node.children.size() > 1) {
      node.place.fail("a reference is either one function or a set of expressions");
    }
    suite.reference_function = read_user_function(*function, suite.file);
    return;
  }
  for (const auto& entry : node.entries()) {
    const auto arg = std::ranges::find(suite.args, entry.key, &ArgSpec::name);
    if (arg != suite.args.end() && !arg->is_checked()) {
      entry.place.fail(fmt::format("'{}' has a reference, but its role is {}; give it `role: out` or `role: inout`",
                                   entry.key, name_of(arg->role)));
    }
    suite.reference.push_back({entry.key, Formula(entry)});
  }
}

void check_outputs(const Suite& suite, const Place& args_place) {
  if (std::ranges::none_of(suite.args, &ArgSpec::is_checked)) {
    args_place.fail("no arg has `role: out` or `role: inout`, so there is nothing to check");
  }
  // A suite with none at all can still be compiled.
  if (!suite.reference.empty()) {
    require_reference(suite);
  }
}

// Each axis that a function may take splits the variants that could share its result, so only those count that its
// text names. Where its signature is not in view, or takes any keyword, all do.
std::set<std::string> axes_of_function(const UserFunction& function, const std::vector<std::string>& axes) {
  std::string text;
  for (const auto& file : function.sources) {
    text += read_file(file);
  }
  const RE2 definition(fmt::format(R"((?ms)^def\s+{}\s*\((.*?)\)\s*(?:->[^:]*)?:)", RE2::QuoteMeta(function.name)),
                       RE2::Latin1);
  std::string parameters;
  const bool in_view = function.language == UserFunction::Language::kCpp ||
                       (RE2::PartialMatch(text, definition, &parameters) && parameters.find("**") == std::string::npos);
  std::set<std::string> taken;
  std::ranges::copy_if(axes, std::inserter(taken, taken.end()), [&](const std::string& name) {
    return !in_view || RE2::PartialMatch(text, RE2("\\b" + name + "\\b", RE2::Latin1));
  });
  return taken;
}

std::set<std::string> axes_in_reference(const Suite& suite) {
  const auto axes = suite.axis_names();
  std::set<std::string> mentioned;
  for (const auto& entry : suite.reference) {
    mentioned.merge(entry.formula.expression().names());
  }
  for (const UserFunction* function : suite.functions()) {
    mentioned.merge(axes_of_function(*function, axes));
  }
  for (const auto& arg : suite.args) {
    for (const auto* formula : {&arg.fill, &arg.value, &arg.defined}) {
      mentioned.merge(*formula && arg.shape ? (*formula)->expression().names() : std::set<std::string>());
    }
  }
  std::erase_if(mentioned, [&](const std::string& name) { return std::ranges::count(axes, name) == 0; });
  return mentioned;
}

void read_checks(const YamlNode& root, Suite& suite) {
  const auto items = [&](const char* key) {
    return root.find(key) != nullptr ? root.at(key).items() : std::vector<const YamlNode*>();
  };
  for (const YamlNode* condition : items("where")) {
    suite.where.emplace_back(condition->text(), condition->place);
  }
  for (const YamlNode* kind : items("inputs")) {
    const std::string& name = kind->text();
    try {
      suite.inputs.push_back(parse_input_kind(name));
    } catch (const UsageError& error) {
      kind->place.fail(error.what());
    }
  }
  if (const YamlNode* size = root.find("must_see")) {
    if (!RE2::FullMatch(size->text(), "(.+)", &suite.must_see) || !(suite.must_see > 0 && suite.must_see <= 1)) {
      size->place.fail("must_see is a relative error above 0 and at most 1, such as 0.02");
    }
  }
  if (const YamlNode* seed = root.find("seed")) {
    suite.seed = seed->integer();
  }
  // It reads as well under `kernel` as beside it.
  const YamlNode* in_kernel = root.at("kernel").find("unsupported_if");
  auto patterns = items("unsupported_if");
  std::ranges::copy(in_kernel != nullptr ? in_kernel->items() : items(""), std::back_inserter(patterns));
  for (const YamlNode* pattern : patterns) {
    if (const RE2 compiled(pattern->text(), RE2::Quiet); !compiled.ok()) {
      pattern->place.fail("not a valid regular expression: " + compiled.error());
    }
    suite.unsupported_if.push_back(pattern->scalar);
  }
  if (const YamlNode* precision = root.find("precision")) {
    precision->allow_keys({"accumulate", "multiply", "intermediate", "math"});
    for (const auto& entry : precision->entries()) {
      suite.precision.emplace_back(entry.key, Setting(entry, suite.axis_names(), Setting::Words::kLiterals));
    }
  }
}

// Nightly settings and known issues may lie among the suites.
bool is_other_settings_file(const fs::path& file) {
  const YamlNode root = load_yaml(file);
  const auto has = [&](std::string_view key) { return std::ranges::count(root.children, key, &YamlNode::key) > 0; };
  return !has("kernel") && (has("suites") || has("known"));
}

std::vector<fs::path> suites_under(const fs::path& folder) {
  std::vector<fs::path> files;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if ((path.extension() == ".yaml" || path.extension() == ".yml") && !entry->is_directory() &&
               !is_other_settings_file(path)) {
      files.push_back(path);
    }
  }
  if (files.empty()) {
    throw UsageError(folder.string() + ": this folder holds no suite (.yaml or .yml)");
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

InputKind parse_input_kind(std::string_view name) {
  const auto found = std::ranges::find(kInputKindNames, name);
  if (found == kInputKindNames.end()) {
    throw UsageError(unknown_name("kind of input", name, {kInputKindNames.begin(), kInputKindNames.end()}));
  }
  return static_cast<InputKind>(found - kInputKindNames.begin());
}

std::vector<std::string> Suite::axis_names() const {
  std::vector<std::string> names;
  for (const auto& axis : axes) {
    for (const auto& item : axis.points.front().items()) {
      names.push_back(item.key());
    }
  }
  return names;
}

std::vector<const UserFunction*> Suite::functions() const {
  std::vector<const UserFunction*> all;
  if (reference_function) {
    all.push_back(&*reference_function);
  }
  for (const auto& arg : args) {
    for (const auto* function : {&arg.value_function, &arg.accept}) {
      if (*function) {
        all.push_back(&**function);
      }
    }
  }
  return all;
}

std::vector<fs::path> Suite::data_files() const {
  std::vector<fs::path> files = reference_function ? reference_function->sources : std::vector<fs::path>();
  for (const auto& arg : args) {
    if (arg.accept) {
      std::ranges::copy(arg.accept->sources, std::back_inserter(files));
    }
    if (arg.value_function) {
      std::ranges::copy(arg.value_function->sources, std::back_inserter(files));
    } else if (!arg.file.empty()) {
      files.push_back(arg.file);
    }
    if (!arg.example.empty()) {
      files.push_back(arg.example);
    }
  }
  return files;
}

std::vector<fs::path> Suite::kernel_files() const {
  std::vector<fs::path> files =
      kernel.source.starts_with('/') ? local_sources(kernel.source, kernel.include) : std::vector<fs::path>();
  if (kernel.call) {
    std::ranges::copy(kernel.call->sources, std::back_inserter(files));
  }
  return files;
}

Suite parse_suite(const std::string& bytes, const fs::path& file) {
  YamlNode root = parse_yaml(bytes, file.string());
  if (root.kind != YamlNode::Kind::kMap) {
    root.place.fail("a suite is a map with the keys kernel, args and reference; `kassay init` writes one");
  }
  std::erase_if(root.children,
                [](const YamlNode& entry) { return entry.key.starts_with("x-"); });  // Homes for anchors.
  check_suite_version(root);
  root.allow_keys({"version", "name", "kernel", "axes", "where", "args", "reference", "precision", "inputs",
                   "unsupported_if", "must_see", "explore", "ranges", "seed"});

  Suite suite{.file = fs::absolute(file).lexically_normal(), .hash = hash_text(bytes)};
  suite.name = printable(root.find("name") != nullptr ? root.at("name").text() : file.stem().string());
  if (suite.name.empty() || suite.name.size() > 200) {
    root.place.fail("a suite's name must have from 1 to 200 characters");
  }
  if (const YamlNode* axes = root.find("axes")) {
    suite.axes = read_axes(*axes);
  }
  suite.kernel = read_kernel(root.at("kernel"), suite);
  suite.kernel.precision_rules = precision_rules_for(suite);
  suite.args = read_args(root.at("args"), suite);
  if (const YamlNode* reference = root.find("reference")) {
    read_reference(*reference, suite);
  }
  check_outputs(suite, root.at("args").place);
  read_checks(root, suite);
  read_exploring(root, suite);
  suite.reference_axes = axes_in_reference(suite);
  return suite;
}

Suite load_suite(const fs::path& file) { return parse_suite(read_yaml_bytes(file), file); }

std::vector<Suite> load_suites(const std::vector<fs::path>& files_or_folders) {
  std::vector<Suite> suites;
  for (const auto& given : files_or_folders) {
    for (const auto& file : fs::is_directory(given) ? suites_under(given) : std::vector{given}) {
      Suite suite = load_suite(file);
      const auto namesake = std::ranges::find(suites, suite.name, &Suite::name);
      if (namesake == suites.end()) {
        suites.push_back(std::move(suite));
      } else if (!fs::equivalent(namesake->file, suite.file)) {
        Place{file.string()}.fail(fmt::format("the name '{}' is taken by {}", suite.name, namesake->file.string()));
      }
    }
  }
  return suites;
}

}  // namespace kassay
