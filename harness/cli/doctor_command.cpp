#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/sweep/compilers.h"
#include "harness/sweep/devices.h"
#include "harness/sweep/targets.h"
#include "harness/toolchains/processor.h"
#include "reports/terminal.h"

namespace kassay {
namespace {

void print_check(std::string_view state, std::string_view name, const std::string& text) {
  print_text(fmt::format("  {:<8}{:<19}{}\n", state, name, printable(text)));
}

std::string describe_target(const std::string& target, bool runs, bool has_gpu) {
  if (!runs) {
    return "compile verdicts only; never run on hardware";
  }
  return target == "cuda" && !has_gpu ? "compiles here; runs where there is a GPU" : "runs";
}

// Empty if the toolchain compiles a trivial kernel for this target.
std::string trouble_on(const std::string& target, const KernelSpec& kernel, Compilers& compilers, const Gpus& gpus) {
  Toolchain& toolchain = compilers.toolchain_for(kernel);
  const Invocation invocation{.suite = std::make_shared<Suite>(Suite{.kernel = kernel})};
  const std::string arch = arch_for(target, "", gpus.all.empty() ? "" : gpus.all[0].arch, kernel);
  const Purpose purpose = toolchain.has_runtime() ? Purpose::kCheck : Purpose::kReplay;
  return compilers.trouble_with(toolchain, {invocation, target, arch, purpose}, {});
}

void check_toolchain(const std::string& name, const KernelSpec& kernel, Compilers& compilers, const Gpus& gpus) {
  std::string found;
  std::string targets;
  bool works = false;
  try {
    const Toolchain& toolchain = compilers.toolchain_for(kernel);
    found = fmt::format("{} ({})", toolchain.info().version, toolchain.info().path);
    for (const auto& [target, runs] : toolchain.targets()) {
      const std::string trouble = runs ? trouble_on(target, kernel, compilers, gpus) : "";
      works = works || (runs && trouble.empty());
      targets += fmt::format("{:29}target {}: {}\n", "", target,
                             trouble.empty() ? describe_target(target, runs, !gpus.all.empty()) : trouble);
    }
  } catch (const std::runtime_error& error) {
    const std::string advice =
        kernel.is_native() ? "" : fmt::format("; install it, or give --compiler {}=PYTHON", name);
    print_check(found.empty() ? "missing" : "broken", name, first_line(error.what()) + advice);
    return;
  }
  print_check(works ? "found" : "broken", name, found);
  print_text(printable(targets));
}

std::string describe_default_python(const SweepOptions& options) {
  ContentHashes unused({});
  const ToolchainSetup setup{.contents = unused, .environment = options.settings.environment};
  const auto search_path = setup.variable("PATH");
  const std::string name = default_python(search_path);
  return printable(find_program(name, search_path).value_or(name + " (missing)").string());
}

int run_doctor(const SweepOptions& options) {
  print_text(fmt::format("kassay {} on {}\n\nDevices\n", KASSAY_VERSION, describe_system()));
  print_check("found", "cpu", counted(job_count(options), "core"));
  Devices devices(options.settings.environment, 1);
  const Gpus& gpus = devices.gpus();
  for (const auto& gpu : gpus.all) {
    print_check("found", "gpu", fmt::format("{}, {}, driver {}", gpu.name, gpu.arch, gpu.driver));
  }
  if (gpus.all.empty()) {
    print_check("missing", "gpu", gpus.absence + "; --compile-only and `kassay bundle` need none");
  }

  print_text("\nToolchains\n");
  Compilers compilers(options);
  for (const auto& descriptor : built_in_descriptors()) {
    KernelSpec kernel = kernel_of(descriptor);
    check_toolchain(descriptor.name, kernel, compilers, gpus);
    if (descriptor.language == Language::kCudaCpp) {
      kernel.launcher.emplace();
      check_toolchain("cuda launchers", kernel, compilers, gpus);
    }
  }

  print_text("\nTools\n");
  for (const auto& [program, use] :
       {std::pair{"compute-sanitizer", "evidence in a repro"}, {"sbatch", "sweeps on Slurm"}}) {
    const auto found = find_program(program);
    print_check(found ? "found" : "missing", program, found ? found->string() : fmt::format("needed only for {}", use));
  }
  print_text(fmt::format("\nPython: {}\nData: {}\nCache: {}\n", describe_default_python(options),
                         data_folder().string(),
                         (options.cache.empty() ? default_cache_folder() : options.cache).string()));
  return kExitFine;
}

Action declare_doctor(CLI::App& command) {
  const auto arguments = std::make_shared<SweepArguments>();
  arguments->declare_environment(command);
  return [arguments] { return run_doctor(arguments->options()); };
}

const CommandRegistration kDoctorCommand(80, "doctor",
                                         "Show the compilers and devices that were found, and what is missing",
                                         declare_doctor);

}  // namespace
}  // namespace kassay
