#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/descriptors/descriptor.h"
#include "harness/results/verdict.h"
#include "harness/support/error.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "reports/terminal.h"

namespace kassay {
namespace {

void write_copies(const std::set<fs::path>& files, const fs::path& folder) {
  for (const auto& file : files) {
    if (fs::exists(fs::symlink_status(folder / file.filename()))) {
      throw UsageError(fmt::format("{} exists already; nothing was written",
                                   (folder / file.filename()).lexically_normal().string()));
    }
  }
  for (const auto& file : files) {
    write_file(folder / file.filename(), read_file(file));
    print_text(fmt::format("Wrote {}\n", (folder / file.filename()).lexically_normal().string()));
  }
}

int write_starter(const fs::path& folder, const ToolchainDescriptor& toolchain) {
  const fs::directory_iterator listing(toolchain.starter);
  write_copies({fs::begin(listing), fs::end(listing)}, folder);
  print_text(fmt::format("Next: kassay run {}\n", shell_quote((folder / "suite.yaml").lexically_normal().string())));
  return kExitFine;
}

int write_ci_template(const fs::path& folder, const std::string& name) {
  write_copies({data_folder() / "ci" / (name + (name == "slurm" ? ".sbatch" : ".yml"))}, folder);
  print_text("Next: its first lines say what to change\n");
  return kExitFine;
}

std::vector<std::string> toolchains_with_starters() {
  std::vector<std::string> names;
  for (const auto& descriptor : built_in_descriptors()) {
    if (fs::is_directory(descriptor.starter)) {
      names.push_back(descriptor.name);
    }
  }
  return names;
}

Action declare_init(CLI::App& command) {
  const auto folder = std::make_shared<std::string>(".");
  const auto toolchain = std::make_shared<std::string>("host");
  command.add_option("folder", *folder, "Where to write them")->capture_default_str();
  command.add_option("--toolchain", *toolchain)
      ->check(CLI::IsMember(toolchains_with_starters()))
      ->capture_default_str();
  const auto ci = std::make_shared<std::string>();
  command.add_option("--ci", *ci, "Write this CI template instead")
      ->check(CLI::IsMember({"github-nightly", "github-sharded", "slurm"}))
      ->excludes("--toolchain");
  return [folder, toolchain, ci] {
    return ci->empty() ? write_starter(*folder, *find_descriptor(*toolchain)) : write_ci_template(*folder, *ci);
  };
}

const CommandRegistration kInitCommand(0, "init", "Write a kernel and a working suite to edit", declare_init);

}  // namespace
}  // namespace kassay
