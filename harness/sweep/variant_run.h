#pragma once

#include "harness/sweep/journal.h"
#include "harness/sweep/schedule.h"

namespace kassay {

// What a sweep's threads share.
struct SweepState {
  SweepState(const std::vector<Variant>& variants, const SweepOptions& options);

  const std::vector<Variant>& variants;
  const SweepOptions& options;
  std::optional<Journal> journal;
  Compilers compilers;
  Devices devices;
  BinarySource source;
  Schedule schedule;

  std::mutex mutex;
  std::map<std::string, CompilerInfo> used_compilers;  // Those that were used, by identity and label.
  std::set<std::string> device_names;
};

// Takes one variant from its compile to its verdict. Only Interrupted and a failure to write the results escape.
VariantResult run_variant(SweepState& sweep, std::size_t index, SharedMemory& stage);

// Sets the verdict of a variant whose compile failed.
void report_compile_failure(const Binary& binary, const Suite& suite, VariantResult& result);

}  // namespace kassay
