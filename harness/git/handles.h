#pragma once

#include <git2.h>

#include <string>

namespace kassay {

// Owns a libgit2 object, and converts to the pointer that libgit2 takes.
template <typename T, void (*Free)(T*)>
class GitHandle {
 public:
  GitHandle() = default;
  GitHandle(const GitHandle&) = delete;
  GitHandle& operator=(const GitHandle&) = delete;
  GitHandle(GitHandle&& other) noexcept : object_(other.object_) { other.object_ = nullptr; }
  GitHandle& operator=(GitHandle&&) = delete;
  ~GitHandle() {
    if (object_ != nullptr) {
      Free(object_);
    }
  }
  T** out() { return &object_; }
  operator T*() const { return object_; }

 private:
  T* object_ = nullptr;
};

using GitBlob = GitHandle<git_blob, git_blob_free>;
using GitCommit = GitHandle<git_commit, git_commit_free>;
using GitConfig = GitHandle<git_config, git_config_free>;
using GitConfigEntry = GitHandle<git_config_entry, git_config_entry_free>;
using GitConfigIterator = GitHandle<git_config_iterator, git_config_iterator_free>;
using GitDiff = GitHandle<git_diff, git_diff_free>;
using GitObject = GitHandle<git_object, git_object_free>;
using GitPatch = GitHandle<git_patch, git_patch_free>;
using GitTree = GitHandle<git_tree, git_tree_free>;
using GitWalk = GitHandle<git_revwalk, git_revwalk_free>;

// Safe to call again.
void start_libgit2();
std::string last_git_error();

}  // namespace kassay
