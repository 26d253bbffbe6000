#pragma once

#include <optional>
#include <string>

#include "harness/support/files.h"

namespace kassay {

// The kassay program, for starting workers and jobs.
fs::path own_program();
// share/kassay, or $KASSAY_DATA: adapters, templates and headers.
fs::path data_folder();
// The `kassay` and `kassay_adapter` packages.
inline fs::path python_folder() { return data_folder() / "adapters"; }
// $KASSAY_CACHE, or kassay under the user's cache folder.
fs::path default_cache_folder();

// The variable's value, or nothing if it is unset or empty.
std::optional<std::string> environment_value(const std::string& name);
// As a shell would find it, made absolute. Links are kept, since programs behave according to their name.
std::optional<fs::path> find_program(const std::string& name, const std::optional<std::string>& search_path = {});

// The Python for which no --compiler is given: $KASSAY_PYTHON, which pip's `kassay` command sets, or else python3.
// `search_path` is the PATH of --env.
std::string default_python(const std::optional<std::string>& search_path);

}  // namespace kassay
