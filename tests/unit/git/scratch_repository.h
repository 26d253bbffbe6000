#pragma once

#include <stdexcept>
#include <string>

#include "harness/support/process.h"
#include "harness/support/text.h"

namespace kassay {

// A folder in which shell scripts make repositories with the real git. They start in `repo`, and `save MESSAGE`
// commits everything and tags it with that name.
class ScratchRepository {
 public:
  ScratchRepository() {
    fs::create_directories(path());
    run("git init -q -b main");
  }

  [[nodiscard]] fs::path path(const std::string& name = "repo") const { return folder_.path() / name; }

  // What the script printed.
  std::string run(const std::string& script) {
    const Environment environment{{"GIT_CONFIG_GLOBAL", "/dev/null"},
                                  {"GIT_CONFIG_NOSYSTEM", "1"},
                                  {"GIT_ALLOW_PROTOCOL", "file"},
                                  {"GIT_AUTHOR_NAME", "Test"},
                                  {"GIT_AUTHOR_EMAIL", "test@example.com"},
                                  {"GIT_COMMITTER_NAME", "Test"},
                                  {"GIT_COMMITTER_EMAIL", "test@example.com"},
                                  {"GIT_COMMITTER_DATE", "2026-01-31T23:30:00-0800"}};
    const std::string save = R"(save() { git add -A; git commit -q --allow-empty -m "$1"; git tag "$1"; }; )";
    const auto result = run_command({{"sh", "-ec", save + script}, environment, path()}, 60);
    if (!result.ending.succeeded()) {
      throw std::runtime_error(script + ": " + result.output);
    }
    return std::string(trimmed(result.output));
  }

  std::string hash(const std::string& name) { return run("git rev-parse " + name); }

 private:
  TemporaryFolder folder_;
};

}  // namespace kassay
