#include "harness/history/past.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "harness/results/faults.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

bool names_a_gpu(const std::string& device) { return !device.empty() && device != "cpu"; }

}  // namespace

void Past::add_run(PastRun run, bool compile_only, bool expected) {
  if (expected) {
    expected_run_ = static_cast<int>(runs_.size());
  }
  runs_.push_back(std::move(run));
  compile_only_ = compile_only;
}

void Past::add_variant(const VariantResult& variant, std::uint64_t fingerprint, const std::string& other_signatures) {
  VariantRecords& earlier = variants_[variant.id];
  earlier.suite = keep(variant.suite);
  earlier.records.push_back({.result = {.run = static_cast<int>(runs_.size()) - 1,
                                        .verdict = variant.verdict,
                                        .error_ratio = static_cast<float>(variant.error_ratio.value_or(-1)),
                                        .kernel_seconds = static_cast<float>(variant.kernel_seconds.value_or(-1))},
                             .compile_only = compile_only_,
                             .on_gpu = names_a_gpu(variant.device),
                             .derived = variant.derived,
                             .fingerprint = fingerprint,
                             .signature = keep(variant.signature),
                             .other_signatures = keep(other_signatures),
                             .precision_met = keep(variant.precision_met),
                             .precision_rank = variant.precision_rank,
                             .since = keep(variant.since.empty() ? runs_.back().started : variant.since),
                             .fine_revision = keep(variant.fine_revision)});
}

void Past::add_results(const RunResults& run, bool expected) {
  add_run({run.started, run.revision}, run.settings.compile_only, expected);
  for (const auto& variant : run.variants) {
    add_variant(variant, short_fingerprint(variant), stored_other_signatures(variant));
  }
}

std::uint64_t short_fingerprint(const VariantResult& variant) {
  return variant.fingerprint.empty() ? 0 : hash_number(variant.fingerprint, 0);
}

std::string stored_other_signatures(const VariantResult& variant) {
  return variant.outputs.empty() ? "" : dump_json(other_signatures(variant));
}

std::string gpus_of(const RunResults& run) {
  std::set<std::string> names;
  for (const auto& device : run.devices) {
    names.insert(device.name);
  }
  for (const auto& variant : run.variants) {
    names.insert(variant.device);
  }
  std::erase_if(names, [](const std::string& name) { return !names_a_gpu(name); });
  return fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace kassay
