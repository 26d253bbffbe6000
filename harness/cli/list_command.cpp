#include <fmt/format.h>

#include <unordered_set>

#include "harness/cli/commands.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/support/text.h"
#include "reports/terminal.h"

namespace kassay {
namespace {

struct ListArguments {
  std::vector<std::string> paths;
  SweepArguments sweep;
  ShardArgument shard;
  bool json = false;
};

int list_variants(ListArguments& arguments) {
  std::vector<Variant> variants = arguments.sweep.variants_or_bundle(arguments.paths);
  arguments.shard.apply(variants, {});
  std::unordered_set<std::string> binaries;
  std::unordered_set<std::string> references;
  std::int64_t derived = 0;
  for (const auto& variant : variants) {
    binaries.insert(variant.keys.binary);
    references.insert(variant.keys.data);
    Json json{{"id", variant.id}, {"suite", variant.suite->name}, {"params", variant.params}};
    if (variant.derivation) {
      json["derived"] = true;
      ++derived;
    }
    print_text((arguments.json ? dump_json(json) : variant.id) + "\n");
  }
  std::fputs(fmt::format("{}{}: {} to compile, {} to compute\n", counted(std::ssize(variants), "variant"),
                         derived > 0 ? fmt::format(", {} of them derived", derived) : "", binaries.size(),
                         counted(std::ssize(references), "reference"))
                 .c_str(),
             stderr);
  return kExitFine;
}

Action declare_list(CLI::App& command) {
  const auto arguments = std::make_shared<ListArguments>();
  command.add_option("suites", arguments->paths, "Suite files, folders of them, or a bundle")->required();
  command.add_flag("--json", arguments->json, "Print a JSON object on each line");
  arguments->sweep.declare_selection(command);
  arguments->sweep.declare_environment(command);
  arguments->shard.declare(command);
  return [arguments] { return list_variants(*arguments); };
}

const CommandRegistration kListCommand(2, "list", "Check suites and list their variants, compiling nothing",
                                       declare_list);

}  // namespace
}  // namespace kassay
