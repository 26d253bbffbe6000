#include "harness/hunt/baseline.h"

#include <fmt/format.h>

#include "harness/hunt/causes.h"
#include "harness/hunt/steering.h"
#include "harness/results/signature.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

bool is_fixed(const HuntCause& cause, Verdict now) {
  const bool now_compiles = now == Verdict::kCompiled && is_compile_failure(cause.result.verdict);
  return now == Verdict::kPass || now == Verdict::kUnsupported || now_compiles;
}

}  // namespace

std::vector<HuntCause> causes_of_baseline(const HuntOptions& options) {
  const HuntResults baseline = read_hunt(options.baseline);
  if (baseline.toolchain != options.toolchain) {
    throw UsageError(fmt::format("--baseline {}: that hunt was of {}", options.baseline.string(), baseline.toolchain));
  }
  std::vector<HuntCause> causes;
  for (HuntCause cause : baseline.causes) {
    for (std::string* path : {&cause.suite, &cause.report}) {
      *path = path->empty() ? "" : fs::relative(options.baseline / *path, fs::absolute(options.sweep.out)).string();
    }
    cause.detailed_constructs = constructs_to_avoid(cause);
    cause.programs = 0;
    cause.numbers.clear();
    cause.is_new = false;
    // One that was never reduced would take in failures that are not its own.
    if (cause.reduced || (!cause.constructs.empty() && !cause.guessed) || names_its_cause(cause.result)) {
      causes.push_back(std::move(cause));
    }
  }
  return causes;
}

void take_over_baseline(const HuntOptions& options, ProgramRunner& runner, HuntResults& hunt) {
  const fs::path& out = options.sweep.out;
  const generator::Dialect& dialect = generator::dialect_for(options.toolchain);
  std::vector<std::optional<Verdict>> verdicts(hunt.causes.size());
  runner.in_parallel(verdicts.size(), runner.jobs(), [&](std::size_t i, SharedMemory& stage) {
    if (const fs::path suite = fs::weakly_canonical(out / hunt.causes[i].suite); fs::exists(suite)) {
      const RunResults run =
          run_generated(dialect, runner.session(), load_suite(suite), runner.options_for_session(), stage);
      verdicts[i] = run.variants.front().verdict;
    }
  });
  std::vector<HuntCause> left;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    HuntCause cause = hunt.causes[i];
    const std::optional<Verdict> now = verdicts[i];
    if (!now) {
      options.say(fs::weakly_canonical(out / cause.suite).string() + " is gone, so its cause will count as new");
    } else if (is_fixed(cause, *now)) {
      hunt.fixed.push_back(fmt::format("{}: {}", cause.name, cause.result.signature));
    } else {
      if (!cause.suite.starts_with("causes/")) {
        move_cause(cause, out, out);
      }
      left.push_back(std::move(cause));
    }
  }
  hunt.causes = std::move(left);
}

}  // namespace kassay
