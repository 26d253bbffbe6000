#pragma once

#include <map>
#include <string>

namespace kassay {

struct SubmoduleSettings {
  std::string name;
  std::string url;
  bool wanted = true;  // False for `update = none`, which git leaves out too.
};

// The text of a .gitmodules file, by path.
std::map<std::string, SubmoduleSettings> parse_gitmodules(const std::string& text);

}  // namespace kassay
