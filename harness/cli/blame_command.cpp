#include <fmt/format.h>

#include <memory>

#include "harness/cli/commands.h"
#include "harness/cli/repro_arguments.h"
#include "harness/results/out_folder.h"
#include "harness/support/text.h"
#include "harness/writeup/blamed_faults.h"

namespace kassay {
namespace {

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

// Writes its attachments too.
Json blame_entry(const BlamedFault& fault) {
  const ReproReport& report = fault.report;
  const Blame& blame = report.blame;
  Json entry{{"suite", report.suite},
             {"signature", report.signature},
             {"layer", blame.layer},
             {"pass", null_if_empty(blame.pass)},
             {"workaround", null_if_empty(blame.workaround)},
             {"reason", blame.reason},
             {"compiler", null_if_empty(blame.compiler)},
             {"arch", null_if_empty(blame.arch)},
             {"function", null_if_empty(blame.function)},
             {"fixed_in", null_if_empty(blame.fixed_in)},
             {"seen_again", fault.blamed.seen_again},
             {"evidence", Json::array()},
             {"attachments", Json::array()}};
  for (const auto& [tried, outcome] : blame.evidence) {
    entry.at("evidence").push_back({{"tried", tried}, {"outcome", outcome}});
  }
  for (const auto& [name, text] : blame.attachments) {
    write_file(report.folder / name, text);
    entry.at("attachments").push_back((report.folder.filename() / name).string());
  }
  return entry;
}

void print_blame(const ReproReport& report) {
  const Blame& blame = report.blame;
  fmt::print("\n{}: {}\n", report.suite, printable(report.signature));
  const std::vector<std::pair<std::string, std::string>> rows{
      {"layer", blame.layer},           {"why", blame.reason},       {"compiler", blame.compiler}, {"pass", blame.pass},
      {"workaround", blame.workaround}, {"fixed in", blame.fixed_in}};
  for (const auto& [name, value] : rows) {
    if (!value.empty()) {
      fmt::print("  {:<11}{}\n", name, printable(value));
    }
  }
}

int run_blame(const ReproArguments& arguments) {
  const ReproOptions options = arguments.options();
  Session session;
  const auto faults = blame_faults(session, arguments.source, options, options.budget_seconds);
  Json findings = Json::array();
  for (const auto& fault : faults) {
    print_blame(fault.report);
    findings.push_back(blame_entry(fault));
  }
  const fs::path file = options.out / "blame.json";
  if (const auto earlier = read_file_if_present(file); earlier && !contains(*earlier, "\"seen_again\"")) {
    keep_copy(file, *earlier);
  }
  write_file(file, dump_json({{"schema", 1}, {"findings", findings}}, 1) + "\n");
  fmt::print("\n{}: {}\n", counted(std::ssize(faults), "finding"), file.string());
  const bool all_seen = std::ranges::all_of(faults, [](const BlamedFault& fault) { return fault.blamed.seen_again; });
  return all_seen ? kExitFine : kExitUntold;
}

Action declare_blame(CLI::App& command) {
  const auto arguments = std::make_shared<ReproArguments>();
  arguments->out = "kassay-blame";
  arguments->declare(command);
  return [arguments] { return run_blame(*arguments); };
}

const CommandRegistration kBlameCommand(35, "blame", "Name the layer and the pass at fault, and a workaround",
                                        declare_blame);

}  // namespace
}  // namespace kassay
