#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/bisect/revision_builder.h"
#include "harness/bisect/search_options.h"
#include "harness/results/bisect_results.h"
#include "harness/sweep/session.h"

namespace kassay {

struct BisectRequest {
  BuildRecipe recipe;
  // With `recipe.repo`: two names that git would take, and paths whose commits are tried first. With
  // `recipe.package`: two of the versions that pip lists.
  std::string old_end;
  std::string new_end;
  std::vector<std::string> paths;
  // In place of those: oldest first.
  std::vector<std::string> releases;

  SearchOptions search;
  // A change in the generated code is a transition too. It needs `compile_only` and `out`.
  bool by_code = false;
  std::string code_pattern;  // If it is set, only the text that this RE2 pattern matches counts as code.
  std::uint64_t build_cache_bytes = kDefaultBuildCacheBytes;
  // After this nothing more is started. The results then list suspects, and have a gap.
  std::optional<Clock::time_point> deadline;
  std::vector<std::string> only;  // The --only expressions that chose the variants, for BisectResults::command.
  std::function<void(const std::string& line)> on_progress;
};

// Finds every revision at which a variant's verdict or signature changed. Logs and generated code go under
// `options.out`; bisect.json is the caller's to write. On Ctrl-C it returns what is known, with `interrupted` set.
// Throws UsageError for a request or a repository that cannot be used.
BisectResults bisect(Session& session, const std::vector<Variant>& variants, const BisectRequest& request,
                     const SweepOptions& options);

}  // namespace kassay
