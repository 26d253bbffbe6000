#include "harness/sweep/result_collector.h"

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
  std::ranges::find(run_.suites, result.suite, &SuiteInfo::name)->sources.add(sources);
  run_.variants[job.index] = result;
  if (options_.on_result) {
    options_.on_result(result);
  }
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
