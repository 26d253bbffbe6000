#include "harness/git/text_diff.h"

#include <fmt/format.h>

#include <stdexcept>

#include "harness/git/handles.h"

namespace kassay {

std::string unified_diff(const std::string& name, std::string_view before, std::string_view after) {
  if (before == after) {
    return "";
  }
  start_libgit2();
  git_diff_options options;
  git_diff_options_init(&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT;
  GitPatch patch;
  git_buf buffer{};
  if (git_patch_from_buffers(patch.out(), before.data(), before.size(), name.c_str(), after.data(), after.size(),
                             name.c_str(), &options) < 0 ||
      git_patch_to_buf(&buffer, patch) < 0) {
    throw std::runtime_error(fmt::format("cannot compare the two {}: {}", name, last_git_error()));
  }
  const std::string text(buffer.ptr, buffer.size);
  git_buf_dispose(&buffer);
  return fmt::format("--- old/{0}\n+++ new/{0}{1}", name, text.substr(text.find("\n@@")));
}

}  // namespace kassay
