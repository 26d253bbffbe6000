#include "harness/support/anchoring.h"

#include <fmt/ranges.h>
#include <re2/re2.h>

#include "harness/support/files.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// Neither a name nor a slash is proof, as in USE_FAST_PATH=1 or SHARE=1/2, so the file must exist too. One that is
// named after a revision cannot be looked for yet.
bool is_relative_path(const std::string& name, const std::string& entry) {
  if (entry.empty() || entry.starts_with('/') || entry.starts_with('{')) {
    return false;
  }
  const bool names_paths = RE2::PartialMatch(name, "(PATH|_HOME|_DIR|_ROOT)$");
  if (name == "PYTHONPATH" || (names_paths && contains(entry, "{"))) {
    return true;
  }
  std::error_code unreadable;
  return (names_paths || contains(entry, "/")) && fs::exists(entry, unreadable);
}

}  // namespace

std::string anchored_variable(const std::string& name, const std::string& value) {
  std::vector<std::string> entries = split(value, ':');
  bool changed = false;
  for (auto& entry : entries) {
    if (is_relative_path(name, entry)) {
      entry = fs::absolute(entry);
      changed = true;
    }
  }
  return changed ? fmt::to_string(fmt::join(entries, ":")) : value;
}

}  // namespace kassay
