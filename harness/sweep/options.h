#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "harness/results/results.h"
#include "harness/suite/variant.h"

namespace kassay {

enum class Keep { kNothing, kFindings, kEverything };

struct SweepOptions {
  RunSettings settings;
  int jobs = 0;    // 0: one for each core.
  fs::path cache;  // Empty: the default folder.
  std::uint64_t cache_bytes = std::uint64_t{5} << 30U;
  std::string cache_salt;          // Joins the compiler's identity, such as the key of the build that made it.
  std::uint64_t memory_bytes = 0;  // For inputs and references; 0: half of the machine's.
  bool time = false;
  // DSLs keep their kernels in the cache, and one that has given the same bits both ways is replayed.
  bool reuses_kernels = false;
  int launches_in_batch = 16;                             // At most so many run back to back, under one time limit.
  std::size_t most_input_kinds = kInputKindNames.size();  // Only the first so many are launched.
  bool further_draws = true;                              // Those are launched too.
  bool earlier_calls = true;                              // Also launches variants after calls with other shapes.
  bool explain_derived = true;  // Runs more variants, to name the trait behind each finding on a derived one.

  // For artifacts, and for the journal that `resume` continues from. Empty: nothing is written.
  fs::path out;
  bool resume = false;
  Keep keep_code = Keep::kFindings;  // Logs and generated code.
  Keep dump = Keep::kNothing;        // Tensors, as .npy.

  // Launches nothing, and puts the binaries into this bundle, under `settings.label` or else each compiler's own name
  // and version. It needs `settings.compile_only`.
  fs::path into_bundle;

  // A socket to the Python process that called `kassay.check`, which then stands in for the check's workers. It needs
  // `jobs` to be 1.
  std::optional<int> caller;

  // Asked after the compile with a VariantResult::fingerprint. A result that it gives is used in place of launching.
  std::function<std::optional<VariantResult>(const std::string& fingerprint)> recall;
  // Told of a reference that takes long, or will need more than `memory_bytes`; by one thread at a time.
  std::function<void(const std::string& line)> on_notice;
  // Called as each variant ends, by one thread at a time.
  std::function<void(const VariantResult&)> on_result;
};

// `jobs`, or the number of cores.
int job_count(const SweepOptions& options);

}  // namespace kassay
