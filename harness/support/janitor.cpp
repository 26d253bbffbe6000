#include "harness/support/janitor.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <set>
#include <vector>

#include "harness/support/locations.h"
#include "harness/support/removal.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

bool kill_marked_processes(const std::string& mark) {
  bool found = false;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator("/proc", ignored)) {
    const auto process = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (process > 0 && contains(read_file_if_present(entry.path() / "environ").value_or(""), mark + "=")) {
      found = kill(process, SIGKILL) == 0 || found;
    }
  }
  return found;
}

// glibc has had closefrom only since 2.34.
void close_all_but_input() {
  std::vector<int> descriptors;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator("/proc/self/fd", ignored)) {
    descriptors.push_back(std::stoi(entry.path().filename()));
  }
  for (const int descriptor : descriptors) {
    if (descriptor != STDIN_FILENO) {
      close(descriptor);
    }
  }
}

[[noreturn]] void serve_as_janitor(int channel, const std::string& mark, const fs::path& folder) {
  setsid();
  prctl(PR_SET_NAME, "janitor");
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    std::signal(number, SIG_IGN);
  }
  dup2(channel, STDIN_FILENO);
  close_all_but_input();
  std::set<pid_t> groups;
  for (pid_t group = 0; recv(STDIN_FILENO, &group, sizeof group, MSG_WAITALL) == sizeof group;) {
    if (group > 0) {
      groups.insert(group);
    } else {
      groups.erase(-group);
    }
  }
  for (const pid_t group : groups) {
    kill(-group, SIGKILL);
  }
  for (int round = 0; round < 50 && kill_marked_processes(mark); ++round) {
    usleep(10'000);
  }
  try {
    remove_own(folder);
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}

fs::path make_temporary_root() {
  std::string parent = "/tmp";
  std::string variable = "TMPDIR";
  for (const char* name : {"TMPDIR", "TMP", "TEMP", "TEMPDIR"}) {
    if (const auto value = environment_value(name)) {
      parent = *value;
      variable = name;
      break;
    }
  }
  std::string pattern = fs::absolute(parent) / "kassay-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw_errno("cannot make a temporary folder in " + parent + " (set " + variable + " to choose another)");
  }
  tag_as_scratch(pattern);
  return pattern;
}

}  // namespace

Janitor& Janitor::instance() {
  static Janitor janitor;
  return janitor;
}

Janitor::Janitor() : folder_(make_temporary_root()) {
  mark_ = "KASSAY_OWNER_" + std::to_string(getpid()) + "_" + folder_.string().substr(folder_.string().size() - 6);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("socketpair");
  }
  channel_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  process_ = fork();
  if (process_ < 0) {
    throw_errno("fork");
  }
  if (process_ == 0) {
    serve_as_janitor(far_end.get(), mark_, folder_);
  }
}

Janitor::~Janitor() {
  channel_ = Descriptor();
  waitpid(process_, nullptr, 0);
}

void Janitor::watch_group(pid_t group) const { send(channel_.get(), &group, sizeof group, MSG_NOSIGNAL); }

}  // namespace kassay
