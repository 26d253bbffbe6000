#include "harness/cli/hunt_arguments.h"

#include <fmt/format.h>

#include "harness/cli/write_repros.h"
#include "harness/generator/dialect.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr double kDefaultHuntSeconds = 600;
constexpr std::int64_t kMostPrograms = 1'000'000'000'000;

// CLI::Range lets NaN through.
std::string is_no_nan(const std::string& text) {
  return contains(text, "n") || contains(text, "N") ? "it must be a number" : "";
}

}  // namespace

void HuntArguments::declare(CLI::App& command) {
  command.add_option("--toolchain", given_.toolchain, "host, cuda, triton, tilelang or helion")
      ->type_name("NAME")
      ->required();
  command.add_option("--programs", given_.programs, "Stop after so many")
      ->type_name("N")
      ->check(CLI::Range(std::int64_t{1}, kMostPrograms));
  command.add_option("--seconds", given_.seconds, "Stop after this long (default: 600, unless --programs is given)")
      ->type_name("N")
      ->check(CLI::Range(1e-3, kMostHuntSeconds))
      ->check(is_no_nan);
  command.add_option("--mode", given_.mode, "The matrix of small programs, random compositions, or both")
      ->check(CLI::IsMember({"matrix", "random", "both"}))
      ->capture_default_str();
  command.add_option("--number", given_.numbers, "Try only the programs of these numbers")
      ->type_name("N,N")
      ->delimiter(',')
      ->check(CLI::Range(std::int64_t{0}, kMostPrograms))
      ->allow_extra_args(false);
  command.add_flag("--no-steering", no_steering_, "Try every program as it is generated");
  command.add_option("--budget", given_.cause_seconds, "Time for reducing and blaming one cause")
      ->type_name("SECONDS")
      ->check(CLI::Range(0.0, 1e6))
      ->check(is_no_nan)
      ->capture_default_str();
  command.add_flag("--offline", given_.offline, "Download no newer release of a compiler; try only those in the cache");
  command.add_option("--baseline", baseline_, "A hunt whose causes are not new, and are avoided")
      ->type_name("HUNT_DIR");
  command.add_option("--known", known_, "Known issues, whose causes do not fail the hunt")->type_name("FILE");
}

HuntOptions HuntArguments::options(const SweepOptions& sweep) const {
  generator::dialect_for(given_.toolchain);
  HuntOptions options = given_;
  options.sweep = sweep;
  options.baseline = baseline_;
  options.known = known_;
  if (options.programs == 0 && options.seconds == 0 && options.numbers.empty()) {
    options.seconds = kDefaultHuntSeconds;
  }
  // A bundle has the programs as they are generated.
  options.steers = !no_steering_ && options.numbers.empty() && sweep.settings.bundle.empty();
  options.say = [](const std::string& line) { fmt::print(stderr, "{}\n", printable(line)); };
  const auto& compilers = sweep.settings.compilers;
  if (!compilers.empty() && !compilers.contains(options.toolchain)) {
    options.say(fmt::format("--compiler names none for {}, so this hunt takes the default one", options.toolchain));
  }
  options.write_repros = write_repros;
  return options;
}

}  // namespace kassay
