#pragma once

#include <string>
#include <vector>

#include "harness/results/results.h"

namespace kassay {

// Variant `n` of the suite "gemm". A finding's signature defaults to its verdict's name.
inline VariantResult gemm_variant(int n, Verdict verdict, const std::string& signature = "") {
  return {.id = "gemm/n=" + std::to_string(n),
          .suite = "gemm",
          .params = {{"n", n}},
          .verdict = verdict,
          .signature = signature.empty() && is_finding(verdict) ? std::string(name_of(verdict)) : signature};
}

// A run on day `day` of January, at the revision "r<day>", whose variant N has the Nth verdict.
inline RunResults gemm_run(int day, const std::vector<Verdict>& verdicts) {
  RunResults run{.started = "2026-01-" + std::to_string(100 + day).substr(1) + "T02:00:00Z",
                 .suites = {{"gemm", "/suites/gemm.yaml", "host"}},
                 .revision = "r" + std::to_string(day)};
  for (const Verdict verdict : verdicts) {
    run.variants.push_back(gemm_variant(static_cast<int>(run.variants.size()), verdict));
  }
  return run;
}

}  // namespace kassay
