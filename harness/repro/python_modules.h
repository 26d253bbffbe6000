#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/repro/values.h"

namespace kassay {

struct PythonSource {
  std::string text;         // Defines or imports the names that were asked for.
  std::string definitions;  // Their code, also where `text` only imports it.
  std::string needs;        // An installed package that it imports them from, if any.
};

// `source` is a file, or a module that is sought in `folders`. What `names` need of it and of the user's other
// modules is pasted together. If `copied` is set, or pasting could change the meaning, they go into `beside` whole.
PythonSource with_local_modules(const std::string& source, const std::set<std::string>& names,
                                std::vector<fs::path> folders, bool copied, ReproFiles& beside);

}  // namespace kassay
