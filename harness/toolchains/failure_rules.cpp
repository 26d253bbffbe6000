#include "harness/toolchains/failure_rules.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <deque>
#include <map>
#include <memory>

#include "harness/support/json.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

struct FailureRule {
  explicit FailureRule(const Json& json)
      : verdict(parse_verdict(json.at("verdict").get<std::string>()).value()),
        only_compiling(json.value("while", "") == "compiling"),
        condition(json.value("if", "")),
        any(fmt::format("{}", fmt::join(json.at("any_of").get<std::vector<std::string>>(), "|")), RE2::Latin1) {}

  Verdict verdict;
  bool only_compiling;
  std::string condition;
  RE2 any;
};

struct FailureTable {
  std::unique_ptr<RE2> kernels_own_words;
  std::deque<FailureRule> rules;
  std::map<int, Verdict> cuda_errors;
};

const FailureTable& failure_table() {
  static const FailureTable kTable = [] {
    const Json json = Json::parse(read_file(python_folder() / "kassay_adapter/failures.json"));
    FailureTable table{std::make_unique<RE2>(json.at("kernels_own_words").get<std::string>(), RE2::Latin1)};
    for (const auto& rule : json.at("rules")) {
      table.rules.emplace_back(rule);
    }
    for (const auto& group : json.at("cuda_errors").items()) {
      for (const auto& code : group.value()) {
        table.cuda_errors[code.get<int>()] = parse_verdict(group.key()).value();
      }
    }
    return table;
  }();
  return kTable;
}

// What the alternative that matched has captured.
std::string captured(const RE2& pattern, const std::string& line) {
  std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
  pattern.Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));
  const auto found = std::find_if(groups.begin() + 1, groups.end(), [](const auto& group) { return !group.empty(); });
  return found == groups.end() ? "" : std::string(*found);
}

// With no CUDA target to compare, the line is believed.
bool condition_holds(const FailureRule& rule, const std::string& line, const std::string& arch) {
  static const RE2 kCapability(R"((?:sm_)?(\d+)([af]?))");
  int target = 0;
  int named = 0;
  std::string target_suffix;
  std::string named_suffix;
  if (rule.condition.empty() || !RE2::FullMatch(arch, kCapability, &target, &target_suffix) ||
      !RE2::FullMatch(captured(rule.any, line), kCapability, &named, &named_suffix)) {
    return true;
  }
  const bool lacks_suffix = target_suffix.empty() && !named_suffix.empty();
  if (rule.condition == "target_lacks") {
    return named_suffix.empty() ? named > target : named != target || lacks_suffix;
  }
  const bool dropped_suffix = named_suffix.empty() && !target_suffix.empty();
  return named > target || (named == target && !dropped_suffix);
}

std::vector<std::string> diagnostics_matching(const std::string& log, const RE2& pattern) {
  static const RE2 kQuotedSource(R"(^\s*\d*\s+\||^ {2,}\S)", RE2::Latin1);
  static const RE2 kWarning(R"(\b(warning|note)( #\S+)?:)", RE2::Latin1);
  static const RE2 kLocation(R"(^.*?(?:[:(]\d+(?::\d+)?\)?|, line \d+); ?|^.*?[:(]\d+(?::\d+)?\)?: )", RE2::Latin1);
  std::vector<std::string> lines;
  for (auto& line : split(log, '\n')) {
    if (RE2::PartialMatch(line, pattern) && !RE2::PartialMatch(line, kQuotedSource) &&
        !RE2::PartialMatch(line, kWarning)) {
      RE2::Replace(&line, kLocation, "");
      lines.emplace_back(trimmed(line));
    }
  }
  return lines;
}

std::optional<KnownFailure> first_rule_met(const std::string& text, const std::string& arch,
                                           bool (*applies)(const FailureRule&)) {
  for (const auto& rule : failure_table().rules) {
    if (!applies(rule)) {
      continue;
    }
    for (const auto& line : diagnostics_matching(text, rule.any)) {
      const bool is_quoted =
          rule.verdict == Verdict::kError && RE2::PartialMatch(line, *failure_table().kernels_own_words);
      if (!is_quoted && condition_holds(rule, line, arch)) {
        return KnownFailure{rule.verdict, line};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<KnownFailure> known_compile_failure(const std::string& log, const std::string& arch) {
  return first_rule_met(log, arch, [](const FailureRule& /*rule*/) { return true; });
}

std::optional<KnownFailure> known_trouble(const std::string& text) {
  return first_rule_met(text, "", [](const FailureRule& rule) { return !rule.only_compiling; });
}

std::optional<std::string> assertion_in(const std::string& log) {
  const auto found =
      first_rule_met(log, "", [](const FailureRule& rule) { return rule.verdict == Verdict::kCompileAssert; });
  return found ? std::optional(found->line) : std::nullopt;
}

std::optional<Verdict> verdict_for_cuda_error(int code) {
  const auto& errors = failure_table().cuda_errors;
  const auto found = errors.find(code);
  return found == errors.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> diagnostic_matching(const std::string& log, const RE2& pattern) {
  const auto lines = diagnostics_matching(log, pattern);
  return lines.empty() ? std::nullopt : std::optional(lines.front());
}

}  // namespace kassay
