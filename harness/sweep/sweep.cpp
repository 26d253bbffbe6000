#include "harness/sweep/sweep.h"

#include <set>

#include "harness/support/hash.h"
#include "harness/support/interrupt.h"
#include "harness/support/janitor.h"
#include "harness/support/text.h"
#include "harness/sweep/variant_run.h"

namespace kassay {
namespace {

std::vector<SuiteInfo> suites_of(const std::vector<Variant>& variants) {
  std::vector<SuiteInfo> suites;
  std::set<std::string> seen;
  for (const auto& variant : variants) {
    if (seen.insert(variant.suite->name).second) {
      suites.push_back({variant.suite->name, variant.suite->file, variant.suite->kernel.toolchain});
    }
  }
  return suites;
}

std::vector<DeviceInfo> devices_used(SweepState& state) {
  std::vector<DeviceInfo> devices;
  state.device_names.erase("");
  if (state.device_names.erase("cpu") > 0) {
    devices.push_back({"cpu"});
  }
  if (!state.device_names.empty()) {
    const Gpus& gpus = state.devices.gpus();
    std::ranges::transform(gpus.ordinals, std::back_inserter(devices), [&](int ordinal) { return gpus.all[ordinal]; });
  }
  return devices;
}

}  // namespace

RunResults sweep(const std::vector<Variant>& variants, const SweepOptions& options) {
  const auto start = Clock::now();
  RunResults run{
      .started = utc_now(), .system = describe_system(), .settings = options.settings, .suites = suites_of(variants)};
  Janitor::instance();
  set_reference_threads(job_count(options));
  SweepState state(variants, options);
  run.variants.resize(variants.size());
  std::mutex reporting;
  try {
    state.schedule.run([&](std::size_t index, SharedMemory& stage) {
      run.variants[index] = run_variant(state, index, stage);
      if (const std::lock_guard lock(reporting); options.on_result) {
        options.on_result(run.variants[index]);
      }
    });
    run.devices = devices_used(state);
  } catch (const Interrupted&) {
    run.interrupted = true;
    std::erase_if(run.variants, [](const VariantResult& result) { return result.id.empty(); });
  }
  for (const auto& compiler : state.used_compilers) {
    run.compilers.push_back(compiler.second);
  }
  run.compiles = state.compilers.compiles();
  run.seconds = seconds_since(start);
  return run;
}

Shard describe_shard(const std::vector<Variant>& variants, const RunSettings& settings, int index, int count) {
  Hasher all;
  all.add(dump_json({settings.seed, settings.inputs, settings.compile_only}));
  std::set<const Suite*> seen;
  for (const auto& variant : variants) {
    // Every run has a shard record, but only real shards are ever compared.
    const bool is_new = count > 1 && seen.insert(variant.suite.get()).second;
    all.add(
        std::to_string(hash_number(variant.id + (is_new ? hash_with_files(*variant.suite) : variant.suite->hash), 0)));
  }
  return {index, count, all.digest(), std::ssize(variants)};
}

}  // namespace kassay
