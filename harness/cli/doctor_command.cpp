#include <fmt/format.h>

#include "harness/cli/commands.h"
#include "harness/cli/sweep_arguments.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/sweep/compilers.h"
#include "harness/sweep/devices.h"
#include "reports/terminal.h"

namespace kassay {
namespace {

void print_check(bool found, std::string_view name, const std::string& text) {
  print_text(fmt::format("  {:<8}{:<19}{}\n", found ? "found" : "missing", name, printable(text)));
}

std::string describe_target(const std::string& target, bool runs, bool has_gpu) {
  if (!runs) {
    return "compile verdicts only; never run on hardware";
  }
  return target == "cuda" && !has_gpu ? "compiles here; runs where there is a GPU" : "runs";
}

void check_toolchain(const std::string& name, const KernelSpec& kernel, Compilers& compilers, bool has_gpu) {
  try {
    const Toolchain& toolchain = compilers.toolchain_for(kernel);
    print_check(true, name, fmt::format("{} ({})", toolchain.info().version, toolchain.info().path));
    for (const auto& [target, runs] : toolchain.targets()) {
      print_text(fmt::format("{:29}target {}: {}\n", "", printable(target), describe_target(target, runs, has_gpu)));
    }
  } catch (const std::runtime_error& error) {
    print_check(false, name,
                first_line(error.what()) +
                    (kernel.is_native() ? "" : fmt::format("; install it, or give --compiler {}=PYTHON", name)));
  }
}

int run_doctor(const SweepOptions& options) {
  print_text(fmt::format("kassay {} on {}\n\nDevices\n", KASSAY_VERSION, describe_system()));
  print_check(true, "cpu", counted(job_count(options), "core"));
  Devices devices(options.settings.environment, 1);
  const Gpus& gpus = devices.gpus();
  for (const auto& gpu : gpus.all) {
    print_check(true, "gpu", fmt::format("{}, {}, driver {}", gpu.name, gpu.arch, gpu.driver));
  }
  if (gpus.all.empty()) {
    print_check(false, "gpu", gpus.absence + "; --compile-only and `kassay bundle` need none");
  }

  print_text("\nToolchains\n");
  Compilers compilers(options, options.settings);
  for (const auto& descriptor : built_in_descriptors()) {
    KernelSpec kernel = kernel_of(descriptor);
    check_toolchain(descriptor.name, kernel, compilers, !gpus.all.empty());
    if (descriptor.language == Language::kCudaCpp) {
      kernel.launcher.emplace();
      check_toolchain("cuda launchers", kernel, compilers, !gpus.all.empty());
    }
  }

  print_text("\nTools\n");
  for (const auto& [program, use] :
       {std::pair{"compute-sanitizer", "evidence in a repro"}, {"sbatch", "sweeps on Slurm"}}) {
    const auto found = find_program(program);
    print_check(found.has_value(), program, found ? found->string() : fmt::format("needed only for {}", use));
  }
  print_text(fmt::format("\nData: {}\nCache: {}\n", data_folder().string(),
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
