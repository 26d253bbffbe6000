#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/git/export.h"
#include "harness/releases/build_cache.h"

namespace kassay {

// The stable folder in which one revision after another is built, held by one user at a time:
//   src            the tree, with what earlier builds left in it; or a link, see link_source_to()
//   parked         the tree, while src is a link
//   hidden         what builds left beside the tree, while src is a link
//   manifest.json  what was exported; absent while a build runs, so that one which was killed leaves nothing to trust
class Workspace {
 public:
  // Nothing if another holds it, or it is not kassay's.
  static std::optional<Workspace> try_take(const BuildCache& cache, const std::string& name);

  [[nodiscard]] const std::string& name() const { return lease_.name; }
  [[nodiscard]] const fs::path& folder() const { return lease_.folder; }
  [[nodiscard]] fs::path source() const { return lease_.folder / "src"; }

  void begin_build(const std::vector<SourceFile>& files, bool clean);
  // Not to be called for a build that was cut short.
  void end_build();
  // Makes source() lead to a copy of an earlier build's tree, for a compiler that has that path built into it.
  // All else is out of its reach, since it may be another revision's.
  void link_source_to(const fs::path& copy);

 private:
  Workspace(Lease lease, FileLock lock) : lease_(std::move(lease)), lock_(std::move(lock)) {}

  Lease lease_;
  FileLock lock_;
  Manifest manifest_;
};

}  // namespace kassay
