#include "harness/suite/sections.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <unistd.h>
#include "harness/dependencies/local_sources.h"

namespace kassay {
namespace {

// A bundle keeps its suites and their files under files/, at their absolute paths.
fs::path root_for(const fs::path& suite_file) {
  std::error_code ignored;
  for (fs::path folder = suite_file.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == "files" && fs::exists(folder.parent_path() / "bundle.json", ignored)) {
      return folder;
    }
  }
  return "/";
}

}  // namespace

fs::path read_file_path(const std::string& text, const Place& place, const fs::path& suite_file) {
  const fs::path given(text);
  const fs::path joined =
      given.is_absolute() ? root_for(suite_file) / given.relative_path() : suite_file.parent_path() / given;
  std::error_code failure;
  // Dropping `..` by the text alone goes astray after a link.
  const fs::path path = fs::equivalent(joined, joined.lexically_normal(), failure) ? joined.lexically_normal() : joined;
  if (!fs::is_regular_file(path, failure) || access(path.c_str(), R_OK) != 0) {
    place.fail(fmt::format("there is no readable file '{}' (looked for {})", text, path.string()));
  }
  return path;
}

UserFunction read_user_function(const YamlNode& node, const fs::path& suite_file) {
  const std::string& text = node.text();
  static const RE2 kFileAndName(R"((?s)(.+?):([\w.:]+|:\w.*))", RE2::Latin1);
  std::string file;
  std::string name;
  if (!RE2::FullMatch(text, kFileAndName, &file, &name)) {
    node.place.fail(fmt::format("expected FILE:FUNCTION, but found '{}'", text));
  }
  const fs::path path = read_file_path(file, node.place, suite_file);
  return {node.key == "cpp" ? UserFunction::Language::kCpp : UserFunction::Language::kPython, path, name,
          local_sources(path)};
}

std::optional<Formula> read_formula(const YamlNode& parent, std::string_view key) {
  const YamlNode* node = parent.find(key);
  return node != nullptr ? std::optional(Formula(*node)) : std::nullopt;
}

void check_identifier(const std::string& name, const Place& place) {
  static const RE2 kIdentifier(R"([A-Za-z_]\w{0,99})");
  if (!RE2::FullMatch(name, kIdentifier)) {
    place.fail(fmt::format("'{}' cannot be a name: use letters, digits and '_'", name));
  }
}

}  // namespace kassay
