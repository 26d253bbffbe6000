#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "harness/results/results.h"

namespace kassay {

// One earlier result. It is small, since a fortnight of a large sweep holds over a million.
struct Record {
  PastResult result;
  bool compile_only = false;
  bool on_gpu = false;
  bool derived = false;
  std::uint64_t fingerprint = 0;  // 0: not known.
  std::string_view signature;
  std::string_view other_signatures;  // As stored_other_signatures() gives them.
  std::string_view precision_met;
  int precision_rank = 0;
  std::string_view since;
  std::string_view fine_revision;
};

struct VariantRecords {
  std::string_view suite;
  std::vector<Record> records;  // Oldest first.
};

// What earlier runs found, from a baseline or from the history.
class Past {
 public:
  Past() = default;
  // A copy's views would point into the original.
  Past(Past&&) = default;

  // Runs are added oldest first, each followed by its variants. `expected`: all that it had should still be there.
  void add_run(PastRun run, bool compile_only, bool expected);
  void add_variant(const VariantResult& variant, std::uint64_t fingerprint, const std::string& other_signatures);
  void add_results(const RunResults& run, bool expected);

  [[nodiscard]] const std::vector<PastRun>& runs() const { return runs_; }
  // The latest run whose variants are expected, or -1.
  [[nodiscard]] int expected_run() const { return expected_run_; }
  [[nodiscard]] const std::unordered_map<std::string, VariantRecords>& variants() const { return variants_; }

 private:
  std::string_view keep(const std::string& text) { return *texts_.insert(text).first; }

  std::vector<PastRun> runs_;
  int expected_run_ = -1;
  bool compile_only_ = false;
  std::unordered_map<std::string, VariantRecords> variants_;  // By variant id.
  std::set<std::string> texts_;
};

std::uint64_t short_fingerprint(const VariantResult& variant);
// A JSON list. Empty where the result does not tell of each output, as those of release 0.1.0 do not.
std::string stored_other_signatures(const VariantResult& variant);
// The names of the run's GPUs, sorted and joined. Empty if it had none.
std::string gpus_of(const RunResults& run);

}  // namespace kassay
