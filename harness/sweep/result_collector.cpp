#include "harness/sweep/result_collector.h"

#include "harness/explore/coverage.h"
#include "harness/inputs/drawn_case.h"
#include "harness/results/not_tried.h"
#include "harness/support/text.h"
#include "harness/toolchains/processor.h"

namespace kassay {

ResultCollector::ResultCollector(const std::vector<Variant>& variants, const SweepOptions& options)
    : options_(options), run_{.started = utc_now(), .system = describe_system(), .settings = options.settings} {
  run_.variants.resize(variants.size());
  std::set<std::string> seen;
  for (const auto& variant : variants) {
    const Suite& suite = *variant.suite;
    if (seen.insert(suite.name).second) {
      run_.suites.push_back({suite.name, suite.file, suite.kernel.toolchain, Dependencies::none()});
      for (const Formula& condition : suite.where) {
        run_.suites.back().where.push_back(condition.expression().text());
      }
      sizes_[suite.name] = sizes_in(suite, variant.params);
    }
  }
}

void ResultCollector::add(const Job& job, const VariantResult& result, const Dependencies& sources) {
  const CompilerInfo& compiler = job.route.compiler;
  const std::lock_guard lock(mutex_);
  if (!compiler.identity.empty()) {
    compilers_.try_emplace(compiler.identity + compiler.label, compiler);
  }
  if (!result.device.empty()) {
    device_names_.insert(result.device);
  }
  SuiteInfo& suite = *std::ranges::find(run_.suites, result.suite, &SuiteInfo::name);
  suite.sources.add(sources);
  VariantResult& kept = run_.variants[job.index];
  const bool is_repeat = !kept.id.empty();
  kept = result;
  kept.derived = job.is_derived;
  if (is_repeat) {
    return;
  }
  add_to_coverage(job, result, suite.coverage);
  if (options_.on_result) {
    options_.on_result(kept);
  }
}

void ResultCollector::add_to_coverage(const Job& job, const VariantResult& result, Coverage& coverage) {
  if (job.is_derived && result.verdict == Verdict::kUnsupported) {
    ++coverage.unjudged;
  }
  if (result.launches == 0 || (result.verdict != Verdict::kPass && !is_finding(result.verdict))) {
    return;
  }
  const auto kinds = input_kinds(job.invocation, options_.settings.inputs);
  const bool drew_specials = std::ranges::count(kinds, InputKind::kSpecials) > 0 &&
                             std::ranges::count(result.inputs_left_out, name_of(InputKind::kSpecials)) == 0;
  Coverage own = coverage_of(job.invocation, sizes_.at(result.suite), drew_specials);
  // Exploring makes tensors that are too small for everything, beside listed ones that are not.
  for (const std::string& left_out : result.inputs_left_out) {
    if (!job.is_derived && std::ranges::count(kInputKindNames, left_out) == 0) {
      own.traits[kTooFewDrawsFor + left_out] = true;
    }
  }
  add_coverage(coverage, own);
}

RunResults ResultCollector::take(Devices& devices, bool interrupted) && {
  run_.interrupted = interrupted;
  std::erase_if(run_.variants, [](const VariantResult& result) { return result.id.empty(); });
  for (auto& suite : run_.suites) {
    suite.sources = suite.sources.relative_to(fs::path(suite.file).parent_path());
  }
  for (const auto& compiler : compilers_) {
    run_.compilers.push_back(compiler.second);
  }
  if (device_names_.erase("cpu") > 0) {
    run_.devices.push_back({"cpu"});
  }
  if (!device_names_.empty() && !run_.interrupted) {
    const Gpus& gpus = devices.gpus();
    for (const int ordinal : gpus.ordinals) {
      run_.devices.push_back(gpus.all[ordinal]);
    }
  }
  run_.seconds = seconds_since(start_);
  return std::move(run_);
}

}  // namespace kassay
