#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "harness/git/gitmodules.h"
#include "harness/git/repository.h"
#include "harness/support/error.h"

namespace kassay {

using Pins = std::map<std::string, std::string>;  // Commits by submodule path.

struct SourceFile {
  TreeEntry entry;  // A kSubmodule one stands for the submodule's folder.
  const Repository* repository = nullptr;
};

class MissingSubmodule : public UsageError {
 public:
  using UsageError::UsageError;
};

// A repository together with whatever local clones of its submodules can be found. Nothing is fetched.
class Superproject {
 public:
  // `clones` are folders by submodule path, tried first. An empty one leaves that submodule out.
  Superproject(const fs::path& folder, std::map<std::string, std::string> clones);

  [[nodiscard]] const Repository& root() const { return root_; }
  // Every file of a commit and of its submodules, each at the commit in `pins` or else the one that its parent pins.
  std::vector<SourceFile> files(const std::string& commit, const Pins& pins = {});
  // A clone that files() has come across for `path` and that has `commit`, or null. The empty path is the root.
  [[nodiscard]] const Repository* clone_with(const std::string& path, const std::string& commit) const;

 private:
  void collect(const Repository& repository, const std::string& commit, const std::string& folder, const Pins& pins,
               std::vector<SourceFile>& found);
  const Repository* find_clone(const Repository& parent, const TreeEntry& link, const std::string& path,
                               const SubmoduleSettings& settings);

  Repository root_;
  std::map<std::string, std::string> given_;
  std::multimap<std::string, std::unique_ptr<Repository>> clones_;
};

// Equal for equal contents, whatever the commits.
std::string hash_of_files(const std::vector<SourceFile>& files);

}  // namespace kassay
