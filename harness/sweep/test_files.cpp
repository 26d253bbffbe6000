#include "harness/sweep/test_files.h"

#include <fmt/format.h>

#include <list>

#include "harness/results/suite_address.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/toolchains/toolchain.h"

namespace kassay {
namespace {

// The collector holds each test to a limit of its own.
constexpr double kCollectingSeconds = 1e6;

// Suites are copied freely, and name these files to the end.
fs::path new_folder_for_examples() {
  static std::list<TemporaryFolder> folders;
  return folders.emplace_back().path();
}

std::vector<Suite> collect_checks(const std::vector<std::string>& tests, const SweepOptions& options, bool for_repro) {
  const RunSettings& settings = options.settings;
  ContentHashes unused({});
  const ToolchainSetup setup{unused, settings.compilers, settings.environment};
  const fs::path folder = new_folder_for_examples();
  write_file(
      folder / "request.json",
      dump_json(
          {{"tests", tests}, {"timeout", settings.timeout}, {"explore", settings.explore}, {"for_repro", for_repro}}));
  Command command = module_command("kassay.checks.collect", setup.chosen("torch"), setup);
  command.words.push_back(folder);
  const auto [ending, output] = run_command(command, kCollectingSeconds);
  if (!ending.succeeded()) {
    throw UsageError(abridged(trimmed(output), 4000));
  }
  std::vector<Suite> suites;
  for (const auto& description : Json::parse(read_file(folder / "checks.json"))) {
    suites.push_back(suite_of_check(description, folder));
  }
  return suites;
}

}  // namespace

bool is_test_file(const std::string& argument) {
  return (argument.ends_with(".py") || contains(argument, ".py::")) && !fs::is_directory(argument);
}

std::vector<Suite> load_suites_and_tests(const std::vector<std::string>& arguments, const SweepOptions& options) {
  std::vector<std::string> tests;
  std::vector<fs::path> others;
  std::ranges::partition_copy(arguments, std::back_inserter(tests), std::back_inserter(others), is_test_file);
  std::vector<Suite> suites = load_suites(others);
  if (!tests.empty()) {
    std::ranges::move(collect_checks(tests, options, false), std::back_inserter(suites));
  }
  return suites;
}

Suite load_recorded_suite(const fs::path& file, const std::string& name, const SweepOptions& options) {
  if (!is_test_file(file)) {
    return load_suite(file);
  }
  // A test's later checks come after the one that has its own name.
  Suite suite = collect_checks({suite_address(file, name)}, options, true).at(0);
  suite.name = name;
  return suite;
}

Suite suite_of_check(const Json& description, const fs::path& folder) {
  const std::string text = dump_json(description.at("suite"));
  Suite suite = parse_suite(text, folder / "kassay.check");
  suite.file = description.at("file").get<std::string>();
  suite.name = printable(description.at("name").get<std::string>());
  // Shards of one sweep may find the file in different folders.
  suite.hash = hash_text(replace_all(text, suite.file.string(), ""));
  // The reference is given no axis, so all of the autotuner's configs share it.
  suite.reference_axes.clear();
  return suite;
}

}  // namespace kassay
