// Runs a Python's own pip, so that the user's index, proxy and PIP_ variables hold.
#pragma once

#include <string>
#include <vector>

#include "harness/support/files.h"

namespace kassay {

// Such as cpython-312-x86_64-linux-gnu. Pythons with one tag take the same wheels.
std::string python_tag(const std::string& python);

// The final releases that have a wheel for this Python, in no order. Throws if an index cannot be reached.
std::vector<std::string> pip_versions(const std::string& python, const std::string& package);

// Installs wheels into `target`, without their dependencies. Throws with pip's words.
void pip_install(const std::string& python, const std::vector<std::string>& requirements, const fs::path& target);

// The same, at the versions that this Python has itself if those meet the requirements.
void pip_install_as_present(const std::string& python, std::vector<std::string> requirements, const fs::path& target);

}  // namespace kassay
