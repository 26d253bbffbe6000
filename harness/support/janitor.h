#pragma once

#include <sys/types.h>

#include <string>

#include "harness/support/files.h"

namespace kassay {

// A small process that outlives this one by a moment, even after kill -9, to end every descendant and remove the
// temporary files. It knows descendants by their process group, or by a mark in their environment if they left it.
class Janitor {
 public:
  // The first call forks, and so should come before any thread starts.
  static Janitor& instance();
  Janitor(const Janitor&) = delete;
  Janitor& operator=(const Janitor&) = delete;
  ~Janitor();

  [[nodiscard]] const fs::path& folder() const { return folder_; }
  // The environment variable that every child must carry.
  [[nodiscard]] const std::string& mark() const { return mark_; }
  void watch_group(pid_t group) const;
  void forget_group(pid_t group) const { watch_group(-group); }

 private:
  Janitor();

  fs::path folder_;
  std::string mark_;
  Descriptor channel_;
  pid_t process_ = -1;
};

}  // namespace kassay
