#include "harness/cli/build_arguments.h"

#include <fmt/format.h>

#include "harness/support/error.h"

namespace kassay {
namespace {

// Unlike CLI::Range, this refuses NaN.
CLI::Validator number_between(double least, double most) {
  return {[=](const std::string& text) {
            const double value = std::strtod(text.c_str(), nullptr);
            return value >= least && value <= most ? "" : fmt::format("{} is not in [{}, {}]", text, least, most);
          },
          ""};
}

}  // namespace

void BuildArguments::declare(CLI::App& command) {
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->group("Building");
  };
  add("--repo", recipe_.repo, "DIR", "The compiler's git repository, which is only read");
  add("--build", recipe_.command, "COMMAND",
      "Run by sh in each revision's tree, with KASSAY_SRC, KASSAY_PREFIX and KASSAY_REV set");
  add("--build-timeout", recipe_.timeout, "SECONDS", "For one build")
      ->check(number_between(0.001, 1e9))
      ->capture_default_str();
  add("--build-cache-size", cache_bytes_, "SIZE", "The most that builds may take (default: 20GB)")
      ->transform(CLI::AsSizeValue(false))
      ->option_text("SIZE");
  add("--submodule", submodules_, "PATH=DIR", "A clone of a submodule; with no DIR, leave it out")
      ->allow_extra_args(false);
  command.add_flag("--clean", recipe_.clean, "Start each build from a bare tree")->group("Building");
}

BuildRecipe BuildArguments::recipe() const {
  BuildRecipe recipe = recipe_;
  const auto made_absolute = [](const std::string& folder) {
    return folder.empty() ? "" : fs::weakly_canonical(fs::absolute(folder)).string();
  };
  recipe.repo = made_absolute(recipe.repo);
  for (const auto& assignment : submodules_) {
    const auto equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw UsageError(fmt::format("--submodule takes PATH=DIR, not '{}'", assignment));
    }
    recipe.submodules[assignment.substr(0, equals)] = made_absolute(assignment.substr(equals + 1));
  }
  return recipe;
}

void declare_race_rate(CLI::App& command, double& rate) {
  command.add_option("--race-rate", rate, "Launch often enough to see a race that spoils this share of launches")
      ->type_name("SHARE")
      ->check(number_between(1e-4, 1))
      ->capture_default_str()
      ->group("Searching");
}

}  // namespace kassay
