#include "harness/support/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "harness/support/interrupt.h"
#include "harness/support/janitor.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kKeptOutputBytes = 4U << 20U;
constexpr int kPollMilliseconds = 25;

std::vector<char*> c_strings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (auto& text : strings) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_block(const Command& command) {
  Environment merged = command.environment;
  if (!command.clean_environment) {
    merged.merge(inherited_environment());
  }
  merged[Janitor::instance().mark()] = "1";
  std::vector<std::string> block;
  for (const auto& [name, value] : merged) {
    block.push_back(fmt::format("{}={}", name, value));
  }
  return block;
}

bool pass_descriptor(int descriptor, int as) { return dup2(descriptor, as) == as && fcntl(as, F_SETFD, 0) == 0; }

// Runs between vfork and exec, and so makes system calls only.
bool prepare_child(const fs::path& folder, int output, int channel, const sigset_t& blocked) {
  for (int number = 1; number < NSIG; ++number) {
    std::signal(number, SIG_DFL);
  }
  if (setpgid(0, 0) != 0 || !pass_descriptor(output, STDOUT_FILENO) || !pass_descriptor(output, STDERR_FILENO)) {
    return false;
  }
  if (channel >= 0 && !pass_descriptor(channel, 3)) {
    return false;
  }
  close(STDIN_FILENO);
  if (open("/dev/null", O_RDONLY) != STDIN_FILENO) {
    return false;
  }
  return (folder.empty() || chdir(folder.c_str()) == 0) && sigprocmask(SIG_SETMASK, &blocked, nullptr) == 0;
}

// glibc has had sigabbrev_np only since 2.32.
std::string signal_name(int number) {
  static const std::map<int, std::string> kNames{
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},       {SIGQUIT, "SIGQUIT"},    {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"},     {SIGBUS, "SIGBUS"},      {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"},     {SIGSEGV, "SIGSEGV"},    {SIGUSR2, "SIGUSR2"},
      {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"},     {SIGTERM, "SIGTERM"},    {SIGXCPU, "SIGXCPU"},
      {SIGXFSZ, "SIGXFSZ"}, {SIGPROF, "SIGPROF"},     {SIGPOLL, "SIGPOLL"},    {SIGPWR, "SIGPWR"},
      {SIGSYS, "SIGSYS"},   {SIGSTKFLT, "SIGSTKFLT"}, {SIGVTALRM, "SIGVTALRM"}};
  const auto found = kNames.find(number);
  return found != kNames.end() ? found->second : fmt::format("signal {}", number);
}

pid_t spawn(const Command& command, int output, int channel) {
  const auto path = command.environment.find("PATH");
  const auto program =
      find_program(command.words.at(0), path == command.environment.end() ? std::nullopt : std::optional(path->second));
  if (!program) {
    throw std::runtime_error("no such program: " + command.words[0]);
  }
  auto words = command.words;
  words[0] = *program;
  auto environment = environment_block(command);

  const auto arguments = c_strings(words);
  const auto variables = c_strings(environment);

  // posix_spawn cannot change folder before glibc 2.29. The child shares this memory, so no handler may run in it.
  sigset_t all;
  sigset_t blocked;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &blocked);
  volatile int failure = 0;
  const pid_t id = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (id == 0) {
    if (prepare_child(command.folder, output, channel, blocked)) {
      execve(arguments[0], arguments.data(), variables.data());
    }
    failure = errno;
    _exit(127);
  }
  if (id < 0) {
    failure = errno;
  } else if (failure != 0) {
    waitpid(id, nullptr, 0);
  }
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  if (failure != 0) {
    errno = failure;
    throw_errno("cannot start " + program->string());
  }
  return id;
}

std::optional<int> receive_int(int socket) {
  int number = 0;
  ssize_t count = 0;
  do {
    count = recv(socket, &number, sizeof number, MSG_WAITALL);
  } while (count < 0 && errno == EINTR);
  return count == sizeof number ? std::optional(number) : std::nullopt;
}

}  // namespace

Clock::time_point deadline_after(double seconds) {
  const std::chrono::duration<double> span(std::min(seconds, 1e9));
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(span);
}

double seconds_since(Clock::time_point start) { return std::chrono::duration<double>(Clock::now() - start).count(); }

Environment inherited_environment() {
  Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    if (const auto equals = text.find('='); equals != std::string_view::npos) {
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return environment;
}

std::string Ending::describe() const {
  if (timed_out) {
    return "time limit";
  }
  if (signal == 0) {
    return fmt::format("exit status {}", exit_code);
  }
  return signal_name(signal);
}

Process::Process(const Command& command, int channel) {
  const auto& janitor = Janitor::instance();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw_errno("pipe");
  }
  output_pipe_ = Descriptor(ends[0]);
  const Descriptor write_end(ends[1]);
  fcntl(output_pipe_.get(), F_SETFL, O_NONBLOCK);
  id_ = spawn(command, write_end.get(), channel);
  janitor.watch_group(id_);
}

Process::Process(Descriptor output_pipe, Descriptor parent)
    : id_(receive_int(parent.get()).value_or(0)), output_pipe_(std::move(output_pipe)), parent_(std::move(parent)) {
  if (id_ <= 1) {
    throw std::runtime_error("a worker could not be forked");
  }
  fcntl(output_pipe_.get(), F_SETFL, O_NONBLOCK);
  Janitor::instance().watch_group(id_);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only making the janitor throws, and the constructor did that.
Process::~Process() { kill_and_reap(); }

bool Process::collect_output() {
  std::array<char, 65536> block;
  const auto count = output_pipe_ ? read(output_pipe_.get(), block.data(), block.size()) : 0;
  if (count == 0) {
    output_pipe_ = Descriptor();
  }
  if (count <= 0) {
    return false;
  }
  output_.append(block.data(), count);
  if (output_.size() > 2 * kKeptOutputBytes) {
    output_ = abridged(output_, kKeptOutputBytes);
  }
  return true;
}

// The child stays a zombie, so that its group's id cannot be reused before the group is killed.
bool Process::has_ended() const {
  if (parent_) {
    pollfd watched{parent_.get(), POLLIN, 0};
    return ending_ || poll(&watched, 1, 0) > 0;
  }
  siginfo_t info{};
  return ending_ || waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

Ending Process::kill_and_reap() {
  if (!ending_) {
    kill(-id_, SIGKILL);
    kill(id_, SIGKILL);
    Janitor::instance().forget_group(id_);
    ending_ = wait_for_ending();
  }
  return *ending_;
}

Ending Process::wait_for_ending() const {
  if (parent_) {
    const int status = receive_int(parent_.get()).value_or(-SIGKILL);
    return status < 0 ? Ending{.signal = -status} : Ending{.exit_code = status};
  }
  int status = 0;
  if (waitpid(id_, &status, 0) != id_) {
    return {.exit_code = -1};
  }
  return WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)} : Ending{.exit_code = WEXITSTATUS(status)};
}

bool Process::wait_readable(int descriptor, Clock::time_point deadline) {
  while (true) {
    throw_if_interrupted();
    const bool ended = has_ended();
    if (descriptor < 0 && !output_pipe_ && !ended) {
      // A closed pipe nearly always means that the end is a moment away.
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    } else {
      std::array<pollfd, 2> watched{{{descriptor, POLLIN, 0}, {output_pipe_.get(), POLLIN, 0}}};
      poll(watched.data(), watched.size(), ended ? 0 : kPollMilliseconds);
      if (watched[1].revents != 0) {
        collect_output();
      }
      if (watched[0].revents != 0) {
        return true;
      }
    }
    if (ended || Clock::now() >= deadline) {
      return false;
    }
  }
}

Ending Process::finish(Clock::time_point deadline) {
  wait_readable(-1, deadline);
  const bool timed_out = !has_ended();
  Ending ending = kill_and_reap();
  ending.timed_out = timed_out;
  return ending;
}

std::string Process::take_output() {
  // Bounded, since the writer may never stop.
  for (int reads = 0; reads < 16 && collect_output(); ++reads) {
  }
  return std::exchange(output_, {});
}

CommandResult run_command(const Command& command, double timeout_seconds) {
  Process process(command);
  const Ending ending = process.finish(deadline_after(timeout_seconds));
  return {ending, process.take_output()};
}

}  // namespace kassay
