#include "harness/support/locations.h"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

#include "harness/support/text.h"

namespace kassay {

fs::path own_program() {
  // Test and benchmark programs are built beside the real one.
  static const fs::path kProgram = [] {
    const auto self = fs::read_symlink("/proc/self/exe");
    const auto sibling = self.parent_path() / "kassay";
    return !self.filename().string().starts_with("kassay") && fs::is_regular_file(sibling) ? sibling : self;
  }();
  return kProgram;
}

fs::path data_folder() {
  if (const auto chosen = environment_value("KASSAY_DATA")) {
    return fs::absolute(*chosen);
  }
  const auto beside = own_program().parent_path();
  for (const auto& root : {beside, beside.parent_path()}) {
    if (fs::is_directory(root / "share/kassay")) {
      return root / "share/kassay";
    }
  }
  throw std::runtime_error("share/kassay was not found near " + own_program().string() +
                           "; unpack the whole archive, or set KASSAY_DATA");
}

fs::path default_cache_folder() {
  if (const auto chosen = environment_value("KASSAY_CACHE")) {
    return fs::absolute(*chosen);
  }
  if (const auto caches = environment_value("XDG_CACHE_HOME")) {
    return fs::path(*caches) / "kassay";
  }
  return fs::absolute(fs::path(environment_value("HOME").value_or(".")) / ".cache/kassay");
}

std::optional<std::string> environment_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<fs::path> find_program(const std::string& name, const std::optional<std::string>& search_path) {
  const auto folders = contains(name, "/")
                           ? std::vector<std::string>{""}
                           : split(search_path.value_or(environment_value("PATH").value_or("/usr/bin:/bin")), ':');
  for (const auto& folder : folders) {
    const fs::path candidate = fs::path(folder) / name;
    std::error_code ignored;
    if (fs::is_regular_file(candidate, ignored) && access(candidate.c_str(), X_OK) == 0) {
      return fs::absolute(candidate);
    }
  }
  return std::nullopt;
}

std::string default_python(const std::optional<std::string>& search_path) {
  // A PATH that leads to another Python asks for that one, as a bisection's does for each revision.
  if (const auto found = find_program("python3", search_path); found && found != find_program("python3")) {
    return "python3";
  }
  return environment_value("KASSAY_PYTHON").value_or("python3");
}

}  // namespace kassay
