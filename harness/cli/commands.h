#pragma once

#include <CLI/CLI.hpp>
#include <functional>

namespace kassay {

// Runs after parsing, and gives the exit status.
using Action = std::function<int()>;

// A command is one file with one of these. `declare` adds the options and returns what to do with them.
struct CommandRegistration {
  // Help lists commands by `position`. An empty `summary` hides one.
  CommandRegistration(int position, const char* name, const char* summary, Action (*declare)(CLI::App&)) noexcept;
};

}  // namespace kassay
