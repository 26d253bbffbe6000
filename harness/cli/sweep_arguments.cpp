#include "harness/cli/sweep_arguments.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/explore/derive.h"
#include "harness/support/anchoring.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
#include "harness/sweep/bundled_variants.h"
#include "harness/sweep/shard.h"
#include "harness/sweep/test_files.h"
#include "harness/toolchains/bundle.h"
#include "references/suggest.h"
#include "reports/progress.h"

namespace kassay {
namespace {

std::pair<std::string, std::string> split_assignment(const std::string& text, const char* option, const char* form) {
  const auto equals = text.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw UsageError(fmt::format("{} needs {}, but got '{}'", option, form, text));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

// CLI::Range lets NaN through.
std::string is_relative_error(const std::string& text) {
  double size = 0;
  const bool fits = RE2::FullMatch(text, "(.+)", &size) && size > 0 && size <= 1;
  return fits ? "" : "it must be above 0 and at most 1, such as 0.02";
}

// Compilers run in their suite's folder, and results must name them from anywhere.
std::string anchored(const std::string& path) {
  return contains(path, "/") && !path.starts_with('{') ? fs::absolute(path).string() : path;
}

// Python passes over it, and imports whatever is installed.
void warn_of_missing_python_folders(const RunSettings& settings) {
  const auto path = settings.environment.find("PYTHONPATH");
  if (path == settings.environment.end()) {
    return;
  }
  for (const auto& folder : split(path->second, ':')) {
    if (std::error_code unreadable; !folder.empty() && !contains(folder, "{") && !fs::exists(folder, unreadable)) {
      fmt::print(stderr, "Warning: --env PYTHONPATH names {}, which does not exist\n", printable(folder));
    }
  }
}

}  // namespace

void SweepArguments::declare_selection(CLI::App& command) {
  command
      .add_option("--only", only_, "Keep the variants for which this holds, as in 'threads == 256 and dtype == f16'")
      ->type_name("EXPR")
      ->allow_extra_args(false);
  command.add_option("--set", options_.settings.overrides, "Replace an axis's values")
      ->type_name("AXIS=V1,V2")
      ->allow_extra_args(false);
  command.add_flag("--explore", options_.settings.explore,
                   "Add variants with edge sizes, other layouts, NaN and infinities");
  command.add_option("--seed", options_.settings.seed, "For the inputs, and for what --explore pairs")
      ->type_name("N")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
}

void SweepArguments::declare_environment(CLI::App& command) {
  command.add_option("--compiler", compilers_, "The compiler or Python interpreter of a toolchain")
      ->type_name("TOOLCHAIN=PATH")
      ->allow_extra_args(false);
  command.add_option("--env", environment_, "Set a variable for compilers and kernels")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command.add_option("--cache", cache_, "For compiled binaries (default: $KASSAY_CACHE, or ~/.cache/kassay)")
      ->type_name("DIR");
}

void SweepArguments::declare_good_compiler(CLI::App& command) {
  command.add_option("--good-compiler", compilers_, "A compiler that does not have the fault")
      ->type_name("TOOLCHAIN=PATH")
      ->allow_extra_args(false);
  command.add_option("--good-env", environment_, "A variable that selects such a compiler")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
}

void SweepArguments::declare(CLI::App& command) {
  RunSettings& settings = options_.settings;
  declare_selection(command);
  declare_environment(command);
  command.add_option("--out", out_, "Where results go")->type_name("DIR")->capture_default_str();
  command.add_option("-j,--jobs", options_.jobs, "Compiles and launches at a time (default: the cores)")
      ->type_name("N")
      ->check(CLI::Range(1, 4096));
  command.add_option("--timeout", settings.timeout, "For one compile, and for the launches on one input")
      ->type_name("SECONDS")
      ->check(CLI::Range(1e-3, 1e9))
      ->capture_default_str();
  command.add_option("--launches", settings.launches, "On each kind of input")
      ->type_name("N")
      ->check(CLI::Range(1, 1'000'000))
      ->capture_default_str();
  command.add_option("--inputs", settings.inputs, "Use only these kinds of input")
      ->type_name("KIND,KIND")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--must-see", settings.must_see, "A pass that would miss a relative error this large is inconclusive")
      ->type_name("0.02")
      ->check(is_relative_error);
  command.add_flag("--compile-only", settings.compile_only, "Compile, and launch nothing; needs no GPU");
  command.add_flag("--replay", settings.replay,
                   "Launch a DSL's binaries directly and cache them, in place of using its runtime");
  command.add_option("--arch", settings.arch, "The architecture to compile for (default: the GPU's, or sm_90a)")
      ->type_name("sm_90a");
  command.add_option("--target", settings.target, "A DSL's target: cuda, cpu, rocm, metal or ascend")
      ->type_name("NAME");
  command.add_option("--bundle", settings.bundle, "Take the binaries from this bundle, and compile nothing")
      ->type_name("DIR");
  command.add_option("--label", settings.label, "A compiler's name in a bundle")->type_name("NAME");
  command.add_option("--cache-size", options_.cache_bytes, "The most that compiled binaries may take (default: 5GB)")
      ->transform(CLI::AsSizeValue(false))
      ->option_text("SIZE");
  command.add_option("--memory", options_.memory_bytes, "For inputs and references (default: half of the machine's)")
      ->transform(CLI::AsSizeValue(false))
      ->option_text("SIZE");
  // For Slurm tasks, whose compiler kassay built.
  command.add_option("--cache-salt", options_.cache_salt)->group("");
  command.add_flag("--resume", options_.resume, "Keep what an earlier run into the same folder finished");
  command.add_flag("--time", options_.time, "Also time the variants that pass");
  command.add_flag_callback(
      "--dump", [this] { options_.dump = std::max(options_.dump, Keep::kFindings); },
      "Save each finding's inputs, output and reference as .npy");
  command.add_flag_callback(
      "--dump-all", [this] { options_.dump = Keep::kEverything; }, "The same for every variant that ran");
}

SweepOptions SweepArguments::options() const {
  SweepOptions options = options_;
  RunSettings& settings = options.settings;
  options.out = out_;
  options.on_notice = print_notice;
  options.cache = cache_.empty() ? fs::path() : fs::absolute(cache_);
  settings.bundle = settings.bundle.empty() ? "" : fs::absolute(settings.bundle).string();
  for (const auto& choice : compilers_) {
    const auto [toolchain, path] = split_assignment(choice, "--compiler", "TOOLCHAIN=PATH");
    settings.compilers[toolchain] = anchored(path);
  }
  for (const auto& assignment : environment_) {
    const auto [name, value] = split_assignment(assignment, "--env", "NAME=VALUE");
    settings.environment[name] = anchored_variable(name, value);
  }
  std::ranges::for_each(settings.inputs, parse_input_kind);
  if (out_.empty()) {
    throw UsageError("--out needs a folder");
  }
  if (!RE2::FullMatch(settings.arch, R"(|sm_\d+[af]?|gfx\w+)") &&
      (settings.target.empty() || settings.target == "cuda" || settings.target == "rocm")) {
    throw UsageError(fmt::format("--arch needs a name such as sm_90a or gfx942, but got '{}'", settings.arch));
  }
  return options;
}

std::vector<Variant> SweepArguments::variants(const std::vector<std::string>& suites_or_folders) const {
  return variants(suites_or_folders, options());
}

std::vector<Variant> SweepArguments::variants(const std::vector<std::string>& suites_or_folders,
                                              const SweepOptions& for_tests) const {
  warn_of_missing_python_folders(for_tests.settings);
  std::vector<Suite> suites = load_suites_and_tests(suites_or_folders, for_tests);
  check_compiler_names(suites);
  return select_and_derive(std::move(suites), selection());
}

std::vector<Variant> SweepArguments::variants_or_bundle(const std::vector<std::string>& paths) {
  RunSettings& settings = options_.settings;
  const auto bundle = std::ranges::find_if(paths, [](const std::string& path) { return Bundle::is_bundle(path); });
  if (bundle != paths.end() && paths.size() > 1) {
    throw UsageError(*bundle + " is a bundle: name it alone, or give it to --bundle");
  }
  if (bundle != paths.end()) {
    settings.bundle = *bundle;
  }
  if (settings.bundle.empty()) {
    return variants(paths);
  }
  auto suites = bundle != paths.end() ? std::vector<Suite>() : load_suites({paths.begin(), paths.end()});
  return bundled_variants(settings.bundle, std::move(suites), settings.label, settings.target, selection());
}

// A misspelt toolchain would test the default compiler without a word.
void SweepArguments::check_compiler_names(const std::vector<Suite>& suites) const {
  std::vector<std::string> known = toolchain_names();
  known.insert(known.end(), {"python", "reference"});
  std::ranges::transform(suites, std::back_inserter(known), [](const Suite& suite) { return suite.kernel.toolchain; });
  for (const auto& choice : options().settings.compilers) {
    if (std::ranges::count(known, choice.first) == 0) {
      throw UsageError("--compiler: " + unknown_name("toolchain", choice.first, known));
    }
  }
}

void ShardArgument::declare(CLI::App& command) {
  command.add_option("--shard", text_, "Take only part I of N, counted from 1")->type_name("I/N");
}

Shard ShardArgument::parsed() const {
  int index = 1;
  int count = 1;
  if (!text_.empty() && (!RE2::FullMatch(text_, R"((\d+)/(\d+))", &index, &count) || index < 1 || index > count)) {
    throw UsageError(fmt::format("--shard needs I/N with I from 1 to N, but got '{}'", text_));
  }
  return {.index = index, .count = count};
}

Shard ShardArgument::apply(std::vector<Variant>& variants, const RunSettings& settings) const {
  const Shard part = parsed();
  Shard shard = describe_shard(variants, settings, part.index, part.count);
  if (part.count > 1) {
    variants = shard_of(variants, part.index, part.count);
  }
  return shard;
}

}  // namespace kassay
