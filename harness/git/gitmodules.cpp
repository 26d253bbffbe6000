#include "harness/git/gitmodules.h"

#include "harness/git/handles.h"
#include "harness/support/files.h"

namespace kassay {

std::map<std::string, SubmoduleSettings> parse_gitmodules(const std::string& text) {
  // libgit2 parses this syntax only from a file.
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "gitmodules";
  write_file(file, text);
  start_libgit2();
  GitConfig config;
  GitConfigIterator iterator;
  if (git_config_open_ondisk(config.out(), file.c_str()) < 0 ||
      git_config_iterator_glob_new(iterator.out(), config, R"(^submodule\..+\.[a-z]+$)") < 0) {
    return {};
  }
  std::map<std::string, std::map<std::string, std::string>> sections;
  for (git_config_entry* entry = nullptr; git_config_next(&entry, iterator) == 0;) {
    const std::string key = entry->name;
    const auto first_dot = key.find('.');
    const auto last_dot = key.rfind('.');
    sections[key.substr(first_dot + 1, last_dot - first_dot - 1)][key.substr(last_dot + 1)] =
        entry->value != nullptr ? entry->value : "";
  }
  std::map<std::string, SubmoduleSettings> by_path;
  for (auto& [name, values] : sections) {
    by_path[values["path"]] = {name, values["url"], values["update"] != "none"};
  }
  return by_path;
}

}  // namespace kassay
