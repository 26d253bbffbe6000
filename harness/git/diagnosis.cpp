#include "harness/git/diagnosis.h"

#include <fmt/format.h>

#include "harness/support/text.h"

namespace kassay {
namespace {

bool is_partial_clone(git_repository* repository) {
  std::error_code ignored;
  for (const auto& entry :
       fs::directory_iterator(fs::path(git_repository_commondir(repository)) / "objects/pack", ignored)) {
    if (entry.path().extension() == ".promisor") {
      return true;
    }
  }
  return false;
}

std::string cause_of_failed_open(const fs::path& folder, int code) {
  const std::string message = last_git_error();
  if (contains(message, "not owned") || contains(message, "safe.directory")) {
    return "it belongs to another user. Clone it, or trust it with `git config --global --add safe.directory " +
           shell_quote(fs::absolute(folder).string()) + "`";
  }
  if (contains(message, "objectformat")) {
    return "SHA-256 repositories are not supported. Copy it into a SHA-1 repository with `git fast-export --all | "
           "git -C NEW fast-import`";
  }
  if (contains(message, "refstorage")) {
    return "the reftable format is not supported. Use a copy made with `git clone --ref-format=files`";
  }
  if (contains(message, "unsupported")) {
    return message + ". Use a fresh copy made with `git clone`";
  }
  return code == GIT_ENOTFOUND ? "it is not a git repository. Give --repo the folder of a local clone" : message;
}

}  // namespace

std::string explain_failed_open(const fs::path& folder, int code) {
  return fmt::format("{}: {}", folder.string(), cause_of_failed_open(folder, code));
}

std::string explain_failed_read(git_repository* repository, const std::string& what) {
  const std::string message = last_git_error();
  const char* work_tree = git_repository_workdir(repository);
  const std::string folder = work_tree != nullptr ? work_tree : git_repository_path(repository);
  const std::string git = "git -C " + shell_quote(folder);
  if (fs::exists(fs::path(git_repository_commondir(repository)) / "shallow")) {
    return fmt::format("{}: cannot read {}, and this is a shallow clone. Run `{} fetch --unshallow --tags`", folder,
                       what, git);
  }
  if (is_partial_clone(repository)) {
    return fmt::format(
        "{}: cannot read {}, and this is a partial clone. Run `{} fetch --refetch --no-filter`, or clone again "
        "without --filter",
        folder, what, git);
  }
  return fmt::format("{}: cannot read {}: {}. Check the name, or run `{} fetch --tags`", folder, what, message, git);
}

}  // namespace kassay
