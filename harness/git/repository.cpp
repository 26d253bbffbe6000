#include "harness/git/repository.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "harness/git/diagnosis.h"
#include "harness/git/handles.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

void check_read(git_repository* repository, int code, const std::string& what) {
  if (code < 0) {
    throw UsageError(explain_failed_read(repository, what));
  }
}

std::string hash_of(const git_oid* id) { return git_oid_tostr_s(id); }

git_oid id_of(const std::string& hash) {
  git_oid id{};
  if (git_oid_fromstr(&id, hash.c_str()) < 0) {
    throw UsageError(fmt::format("'{}' is not a full hash", hash));
  }
  return id;
}

GitCommit load_commit(git_repository* repository, const std::string& hash) {
  GitCommit commit;
  const git_oid id = id_of(hash);
  check_read(repository, git_commit_lookup(commit.out(), repository, &id), "commit " + hash);
  return commit;
}

GitTree load_tree(git_repository* repository, const std::string& commit) {
  GitTree tree;
  check_read(repository, git_commit_tree(tree.out(), load_commit(repository, commit)), "the tree of " + commit);
  return tree;
}

GitDiff diff_commits(git_repository* repository, const std::string& from, const std::string& to,
                     std::vector<std::string> paths) {
  std::vector<char*> patterns;
  patterns.reserve(paths.size());
  for (auto& path : paths) {
    patterns.push_back(path.data());
  }
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.pathspec = {patterns.data(), patterns.size()};
  options.ignore_submodules = GIT_SUBMODULE_IGNORE_NONE;
  GitDiff diff;
  check_read(
      repository,
      git_diff_tree_to_tree(diff.out(), repository, load_tree(repository, from), load_tree(repository, to), &options),
      "the changes of " + to);
  return diff;
}

EntryKind kind_of(git_filemode_t mode) {
  switch (mode) {
    case GIT_FILEMODE_BLOB_EXECUTABLE:
      return EntryKind::kExecutable;
    case GIT_FILEMODE_LINK:
      return EntryKind::kLink;
    case GIT_FILEMODE_COMMIT:
      return EntryKind::kSubmodule;
    default:
      return EntryKind::kFile;
  }
}

void list_tree(git_repository* repository, git_tree* tree, const std::string& folder, std::vector<TreeEntry>& found) {
  for (std::size_t i = 0; i < git_tree_entrycount(tree); ++i) {
    const git_tree_entry* entry = git_tree_entry_byindex(tree, i);
    const std::string name = git_tree_entry_name(entry);
    if (name == "." || name == ".." || name == ".git" || name.find('/') != std::string::npos) {
      throw UsageError(fmt::format("a tree holds the forbidden name '{}{}': check it with `git fsck`", folder, name));
    }
    if (git_tree_entry_type(entry) == GIT_OBJECT_TREE) {
      GitTree subtree;
      check_read(repository, git_tree_lookup(subtree.out(), repository, git_tree_entry_id(entry)), folder + name);
      list_tree(repository, subtree, folder + name + "/", found);
    } else {
      found.push_back({folder + name, kind_of(git_tree_entry_filemode(entry)), hash_of(git_tree_entry_id(entry))});
    }
  }
}

fs::path without_last_slash(const char* folder) {
  return folder == nullptr ? fs::path() : (fs::path(folder) / "").parent_path();
}

}  // namespace

Repository::Repository(const fs::path& folder, Search search) {
  start_libgit2();
  const unsigned flags = search == Search::kExactly ? GIT_REPOSITORY_OPEN_NO_SEARCH : 0;
  if (const int code = git_repository_open_ext(&repository_, folder.c_str(), flags, nullptr); code < 0) {
    throw UsageError(explain_failed_open(folder, code));
  }
}

Repository::~Repository() { git_repository_free(repository_); }

fs::path Repository::work_tree() const { return without_last_slash(git_repository_workdir(repository_)); }
fs::path Repository::git_folder() const { return without_last_slash(git_repository_path(repository_)); }
fs::path Repository::common_folder() const { return without_last_slash(git_repository_commondir(repository_)); }

std::string Repository::setting(const std::string& name) const {
  GitConfig config;
  GitConfigEntry entry;
  if (git_repository_config(config.out(), repository_) < 0 ||
      git_config_get_entry(entry.out(), config, name.c_str()) < 0) {
    return "";
  }
  const char* value = static_cast<git_config_entry*>(entry)->value;
  return value != nullptr ? value : "";
}

std::string Repository::resolve(const std::string& name) const {
  const std::string what = fmt::format("revision '{}'", name);
  GitObject object;
  check_read(repository_, git_revparse_single(object.out(), repository_, name.c_str()), what);
  GitObject commit;
  check_read(repository_, git_object_peel(commit.out(), object, GIT_OBJECT_COMMIT), what);
  return hash_of(git_object_id(commit));
}

bool Repository::has_commit(const std::string& commit) const {
  GitCommit found;
  const git_oid id = id_of(commit);
  return git_commit_lookup(found.out(), repository_, &id) == 0;
}

CommitInfo Repository::describe(const std::string& commit) const {
  const GitCommit object = load_commit(repository_, commit);
  const char* subject = git_commit_summary(object);
  const std::time_t local_time = git_commit_time(object) + std::time_t{60} * git_commit_time_offset(object);
  CommitInfo info{subject != nullptr ? subject : "", fmt::format("{:%Y-%m-%d}", fmt::gmtime(local_time))};
  for (unsigned i = 0; i < git_commit_parentcount(object); ++i) {
    info.parents.push_back(hash_of(git_commit_parent_id(object, i)));
  }
  return info;
}

std::optional<std::string> Repository::merge_base(const std::string& one, const std::string& other) const {
  const git_oid first = id_of(one);
  const git_oid second = id_of(other);
  git_oid base{};
  const int code = git_merge_base(&base, repository_, &first, &second);
  // A missing commit gives the same code as unrelated histories, but another class of error.
  if (code == GIT_ENOTFOUND && git_error_last()->klass == GIT_ERROR_MERGE) {
    return std::nullopt;
  }
  check_read(repository_, code, "the history of " + other);
  return hash_of(&base);
}

std::vector<std::string> Repository::range(const std::vector<std::string>& hidden, const std::string& tip) const {
  const std::string what = "the history of " + tip;
  GitWalk walk;
  check_read(repository_, git_revwalk_new(walk.out(), repository_), what);
  git_revwalk_sorting(walk, GIT_SORT_TOPOLOGICAL | GIT_SORT_REVERSE);
  git_oid id = id_of(tip);
  check_read(repository_, git_revwalk_push(walk, &id), what);
  for (const auto& commit : hidden) {
    id = id_of(commit);
    check_read(repository_, git_revwalk_hide(walk, &id), what);
  }
  std::vector<std::string> commits;
  for (int code = git_revwalk_next(&id, walk); code != GIT_ITEROVER; code = git_revwalk_next(&id, walk)) {
    check_read(repository_, code, what);
    commits.push_back(hash_of(&id));
  }
  return commits;
}

bool Repository::differs_in(const std::string& from, const std::string& to,
                            const std::vector<std::string>& paths) const {
  return git_diff_num_deltas(diff_commits(repository_, from, to, paths)) > 0;
}

std::vector<SubmoduleMove> Repository::submodule_moves(const std::string& from, const std::string& to) const {
  const GitDiff diff = diff_commits(repository_, from, to, {});
  std::vector<SubmoduleMove> moves;
  for (std::size_t i = 0; i < git_diff_num_deltas(diff); ++i) {
    const git_diff_delta* delta = git_diff_get_delta(diff, i);
    if (delta->old_file.mode == GIT_FILEMODE_COMMIT && delta->new_file.mode == GIT_FILEMODE_COMMIT) {
      moves.push_back({delta->new_file.path, hash_of(&delta->old_file.id), hash_of(&delta->new_file.id)});
    } else if (std::string_view(delta->new_file.path) != ".gitmodules") {
      return {};
    }
  }
  return moves;
}

std::vector<TreeEntry> Repository::entries(const std::string& commit) const {
  std::vector<TreeEntry> found;
  list_tree(repository_, load_tree(repository_, commit), "", found);
  return found;
}

std::string Repository::blob(const std::string& object) const {
  GitBlob blob;
  const git_oid id = id_of(object);
  check_read(repository_, git_blob_lookup(blob.out(), repository_, &id), "the file " + object);
  return {static_cast<const char*>(git_blob_rawcontent(blob)), static_cast<std::size_t>(git_blob_rawsize(blob))};
}

}  // namespace kassay
