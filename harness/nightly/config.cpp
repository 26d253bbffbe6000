#include "harness/nightly/config.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/generator/dialect.h"
#include "harness/hunt/options.h"
#include "harness/releases/releases.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

constexpr int kMostCount = 100'000;

std::vector<std::string> words_at(const YamlNode& map, std::string_view key) {
  std::vector<std::string> words;
  if (const auto* list = map.find(key)) {
    for (const auto* item : list->items()) {
      words.push_back(item->text());
    }
  }
  return words;
}

std::string text_at(const YamlNode& map, std::string_view key, const std::string& fallback = "") {
  const auto* node = map.find(key);
  return node != nullptr ? node->text() : fallback;
}

fs::path path_from(const fs::path& folder, const std::string& path) {
  return path.empty() ? fs::path() : fs::weakly_canonical(folder / path);
}

void read_seconds(const YamlNode& map, std::string_view key, double& seconds) {
  if (const auto* node = map.find(key)) {
    seconds = node->number();
    if (!(seconds >= 0)) {
      node->place.fail(fmt::format("`{}` is {}, and must be a number of seconds", key, node->text()));
    }
  }
}

void read_count(const YamlNode& map, std::string_view key, int least, int& count) {
  if (const auto* node = map.find(key)) {
    if (node->integer() < least || node->integer() > kMostCount) {
      node->place.fail(fmt::format("`{}` is {}, and must be from {} to {}", key, node->text(), least, kMostCount));
    }
    count = static_cast<int>(node->integer());
  }
}

void read_repository(const YamlNode& node, const fs::path& folder, NightlyCompiler& compiler) {
  for (const char* key : {"ref", "update", "build", "build_timeout"}) {
    if (node.find(key) != nullptr && node.find("repo") == nullptr) {
      node.at(key).place.fail(fmt::format("`{}` needs `repo`", key));
    }
  }
  compiler.recipe.repo = path_from(folder, text_at(node, "repo"));
  compiler.recipe.command = text_at(node, "build");
  read_seconds(node, "build_timeout", compiler.recipe.timeout);
  compiler.ref = text_at(node, "ref", compiler.ref);
  compiler.update = text_at(node, "update");
}

std::map<std::string, double> parse_hunts(const YamlNode& node) {
  std::map<std::string, double> hunts;
  for (const auto& entry : node.entries()) {
    try {
      generator::dialect_for(entry.key);
    } catch (const UsageError& error) {
      entry.place.fail(error.what());
    }
    if (!(entry.number() >= 0 && entry.number() <= kMostHuntSeconds)) {
      entry.place.fail(fmt::format("`{}` is {}, and must be a number of seconds", entry.key, entry.text()));
    }
    if (entry.number() > 0) {
      hunts[entry.key] = entry.number();
    }
  }
  return hunts;
}

NightlyCompiler parse_nightly_compiler(const YamlNode& node, const YamlNode& root, const fs::path& folder) {
  node.allow_keys({"name", "suites", "options", "compiler", "env", "repo", "ref", "update", "build", "build_timeout",
                   "pip", "hunt"});
  NightlyCompiler compiler{.place = node.place, .name = node.at("name").text(), .arguments = words_at(root, "options")};
  // It names a folder beside the night's reports.
  if (!RE2::FullMatch(compiler.name, R"(\w[\w.+-]{0,99})") ||
      RE2::PartialMatch(compiler.name, R"(\.(html|md|xml|json)$)")) {
    node.place.fail(fmt::format("'{}' cannot name a compiler: use letters, digits and _ . + -", compiler.name));
  }
  for (const auto& suite : words_at(node.find("suites") != nullptr ? node : root, "suites")) {
    compiler.suites.push_back(path_from(folder, suite));
  }
  if (compiler.suites.empty()) {
    node.place.fail(fmt::format("{} has no `suites`", compiler.name));
  }
  std::ranges::copy(words_at(node, "options"), std::back_inserter(compiler.arguments));
  for (const char* key : {"compiler", "env"}) {
    if (const auto* map = node.find(key)) {
      for (const auto& entry : map->entries()) {
        compiler.arguments.push_back(fmt::format("--{}={}={}", key, entry.key, entry.text()));
      }
    }
  }
  read_repository(node, folder, compiler);
  if (const auto* hunt = node.find("hunt")) {
    compiler.hunts = parse_hunts(*hunt);
  }
  if (const auto* package = node.find("pip")) {
    compiler.recipe.package = package->text();
    if (!is_package_name(package->text())) {
      package->place.fail(fmt::format("`pip` is '{}', and must be a package's name, such as triton", package->text()));
    }
    if (node.find("repo") != nullptr) {
      package->place.fail("a compiler comes from `pip` or from `repo`, not from both");
    }
  }
  return compiler;
}

InvestigationLimits parse_limits(const YamlNode& node) {
  node.allow_keys({"bisect_seconds", "repro_seconds", "signatures"});
  InvestigationLimits limits;
  read_seconds(node, "bisect_seconds", limits.bisect_seconds);
  read_seconds(node, "repro_seconds", limits.repro_seconds);
  read_count(node, "signatures", 0, limits.signatures);
  return limits;
}

SlurmSettings parse_slurm(const YamlNode& node) {
  node.allow_keys({"shards", "retries", "wait_seconds", "sbatch", "compile_sbatch"});
  SlurmSettings slurm{.options = words_at(node, "sbatch"), .compile_options = words_at(node, "compile_sbatch")};
  read_count(node, "shards", 1, slurm.policy.tasks);
  read_count(node, "retries", 0, slurm.policy.retries);
  read_seconds(node, "wait_seconds", slurm.policy.wait_seconds);
  return slurm;
}

}  // namespace

NightlyConfig parse_nightly_config(const YamlNode& root, const fs::path& folder) {
  if (const auto& version = root.at("version"); version.integer() != kNightlyVersion) {
    version.place.fail(
        fmt::format("this is version {}, and this kassay reads version {}", version.integer(), kNightlyVersion));
  }
  root.allow_keys({"version", "suites", "compilers", "options", "out", "history", "known", "budget", "slurm"});
  NightlyConfig config{.folder = folder,
                       .out = path_from(folder, text_at(root, "out", "kassay-out")),
                       .known = path_from(folder, text_at(root, "known"))};
  config.history = path_from(folder, text_at(root, "history", config.out / "history.sqlite"));
  if (config.out.empty() || config.history.empty()) {
    root.place.fail("`out` and `history` cannot be empty");
  }
  for (const auto* node : root.at("compilers").items()) {
    auto compiler = parse_nightly_compiler(*node, root, folder);
    if (std::ranges::count(config.compilers, compiler.name, &NightlyCompiler::name) > 0) {
      node->place.fail(fmt::format("two compilers are named {}", compiler.name));
    }
    config.compilers.push_back(std::move(compiler));
  }
  if (config.compilers.empty()) {
    root.at("compilers").place.fail("`compilers` is empty");
  }
  if (const auto* budget = root.find("budget")) {
    config.limits = parse_limits(*budget);
  }
  if (const auto* slurm = root.find("slurm")) {
    config.slurm = parse_slurm(*slurm);
  }
  return config;
}

NightlyConfig load_nightly_config(const fs::path& file) {
  return parse_nightly_config(load_yaml(file), fs::absolute(file).parent_path());
}

}  // namespace kassay
