#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/support/files.h"

namespace kassay {

using Clock = std::chrono::steady_clock;
using Environment = std::map<std::string, std::string>;

Clock::time_point deadline_after(double seconds);
double seconds_since(Clock::time_point start);
Environment inherited_environment();

struct Command {
  std::vector<std::string> words;
  Environment environment;         // Added to this process's own.
  fs::path folder;                 // Empty: the current one.
  bool clean_environment = false;  // Inherit nothing.
};

struct Ending {
  int exit_code = 0;
  int signal = 0;
  bool timed_out = false;

  [[nodiscard]] bool succeeded() const { return exit_code == 0 && signal == 0 && !timed_out; }
  // "exit status 3", "SIGSEGV" or "time limit".
  [[nodiscard]] std::string describe() const;
};

// A child in a process group of its own, all of which ends with this object. Its standard output and error are
// collected together; of endless output only the start and the end are kept. Waits throw Interrupted on Ctrl-C.
class Process {
 public:
  // `channel`, if given, becomes the child's descriptor 3. Throws if the program cannot be started.
  explicit Process(const Command& command, int channel = -1);
  // Takes charge of one that a child forked. Its parent writes two ints to the socket `parent`: its id, and in the end
  // its exit status or minus its signal. That parent reaps it only once the socket is closed.
  Process(Descriptor output_pipe, Descriptor parent);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // True once `descriptor` can be read; false if the child ended or the deadline passed first.
  bool wait_readable(int descriptor, Clock::time_point deadline);
  // Waits for the end, killing the child at the deadline.
  Ending finish(Clock::time_point deadline);
  // What it printed since the last call.
  std::string take_output();

 private:
  bool collect_output();
  [[nodiscard]] bool has_ended() const;
  Ending kill_and_reap();
  [[nodiscard]] Ending wait_for_ending() const;

  pid_t id_ = -1;
  Descriptor output_pipe_;
  Descriptor parent_;  // Of a process that is not this one's child.
  std::string output_;
  std::optional<Ending> ending_;
};

struct CommandResult {
  Ending ending;
  std::string output;
};

CommandResult run_command(const Command& command, double timeout_seconds);

}  // namespace kassay
