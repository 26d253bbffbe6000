#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "harness/releases/releases.h"
#include "harness/results/bisect_results.h"
#include "harness/support/process.h"
#include "harness/sweep/options.h"

namespace kassay {

// One revision's compiler, which stays on disk for as long as any copy of this lives. Several can be held at once.
struct BuiltRevision {
  Revision revision;
  // With {src}, {prefix} and {rev} filled in, and `cache_salt` set; for a bundle, `settings.label` too.
  SweepOptions options;
  std::string failure;  // Why there is no compiler, or empty.
  fs::path log;         // Of the build, if there was one.
  std::shared_ptr<const void> hold;
};

struct BuilderOptions {
  std::uint64_t cache_bytes = kDefaultBuildCacheBytes;
  std::optional<Clock::time_point> deadline;  // A build that it cuts short throws OutOfTime.
  // Names a search. Builds that failed in it are not tried again until forget_failures(), even by a later process.
  std::string search;
  std::function<void(const Revision&)> on_build;
};

class OutOfTime : public std::runtime_error {
 public:
  OutOfTime() : std::runtime_error("the time budget ran out") {}
};

// Builds or installs revisions, or takes them from the build cache under `options.cache`. For one thread at a time.
class RevisionBuilder {
 public:
  // Throws UsageError if the repository cannot be read, or the settings use a folder that the recipe does not make.
  RevisionBuilder(BuildRecipe recipe, SweepOptions options, BuilderOptions builder_options = {});
  RevisionBuilder(const RevisionBuilder&) = delete;
  RevisionBuilder& operator=(const RevisionBuilder&) = delete;
  ~RevisionBuilder();

  // A branch, tag or hash; with no repository, a release. Throws UsageError if there is none of that name.
  [[nodiscard]] Revision resolve(const std::string& name) const;
  // Those of the recipe's package, as list_releases() gives them.
  [[nodiscard]] std::vector<std::string> releases() const;
  BuiltRevision prepare(const Revision& revision);

  [[nodiscard]] std::int64_t builds_started() const;
  void forget_failures();

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

// More launches than the user's own get as much time each, so that a slow kernel does not seem to hang.
SweepOptions with_launches(SweepOptions options, int launches);

// Whether --compiler or --env holds `placeholder`, such as "{src}".
bool mentions(const RunSettings& settings, std::string_view placeholder);
// Throws UsageError if every revision would get the same compiler.
void require_placeholder(const RunSettings& settings);

}  // namespace kassay
