#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/support/files.h"

struct git_repository;

namespace kassay {

struct CommitInfo {
  std::string subject;
  std::string date;
  std::vector<std::string> parents;
};

enum class EntryKind { kFile, kExecutable, kLink, kSubmodule };

struct TreeEntry {
  std::string path;
  EntryKind kind = EntryKind::kFile;
  std::string object;
};

struct SubmoduleMove {
  std::string path;
  std::string from;
  std::string to;
};

// Reads objects and refs, and never the index or the work tree. Commits and other objects are full hashes.
// A fault of the repository throws UsageError with the command that mends it.
class Repository {
 public:
  enum class Search { kExactly, kUpwards };

  // A work tree, a linked worktree or a bare repository.
  explicit Repository(const fs::path& folder, Search search = Search::kUpwards);
  Repository(const Repository&) = delete;
  Repository& operator=(const Repository&) = delete;
  ~Repository();

  [[nodiscard]] fs::path work_tree() const;  // Empty if it is bare.
  [[nodiscard]] fs::path git_folder() const;
  [[nodiscard]] fs::path common_folder() const;  // Shared by its worktrees.
  [[nodiscard]] std::string setting(const std::string& name) const;

  [[nodiscard]] std::string resolve(const std::string& name) const;
  [[nodiscard]] bool has_commit(const std::string& commit) const;
  [[nodiscard]] CommitInfo describe(const std::string& commit) const;
  [[nodiscard]] std::optional<std::string> merge_base(const std::string& one, const std::string& other) const;
  // What `tip` reaches and none of `hidden` does, parents before children.
  [[nodiscard]] std::vector<std::string> range(const std::vector<std::string>& hidden, const std::string& tip) const;

  // Whether anything that `paths` match (files, folders or globs) differs.
  [[nodiscard]] bool differs_in(const std::string& from, const std::string& to,
                                const std::vector<std::string>& paths) const;
  // Empty unless these moves are all that differs.
  [[nodiscard]] std::vector<SubmoduleMove> submodule_moves(const std::string& from, const std::string& to) const;
  [[nodiscard]] std::vector<TreeEntry> entries(const std::string& commit) const;
  [[nodiscard]] std::string blob(const std::string& object) const;

 private:
  git_repository* repository_ = nullptr;
};

}  // namespace kassay
