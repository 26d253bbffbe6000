#include "harness/workers/worker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

#include "harness/support/interrupt.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

// However much progress a worker reports.
constexpr double kMostTimeLimits = 10;
constexpr std::size_t kLongestReply = 64U << 20U;
// The copy's socket, its output, and a socket to its parent.
constexpr std::size_t kDescriptorsOfFork = 3;

bool send_line(int channel, const Json& message) {
  const std::string line = dump_json(message) + "\n";
  return send(channel, line.data(), line.size(), MSG_NOSIGNAL) == std::ssize(line);
}

// False at the end of the stream. Neither side sends before it has its answer, so a line ends a read.
bool receive_more(int channel, std::string& line, std::vector<Descriptor>& descriptors) {
  std::array<char, 16384> block;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(kDescriptorsOfFork * sizeof(int))> control;
  iovec data{block.data(), block.size()};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const auto count = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
  if (count <= 0) {
    return false;
  }
  line.append(block.data(), count);
  if (cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    std::vector<int> numbers((header->cmsg_len - CMSG_LEN(0)) / sizeof(int));
    std::memcpy(numbers.data(), CMSG_DATA(header), numbers.size() * sizeof(int));
    for (const int number : numbers) {
      descriptors.emplace_back(number);
    }
  }
  return line.size() < kLongestReply;
}

// Removes a first line that only says that the worker is still at work.
bool take_progress(std::string& received) {
  constexpr std::string_view kProgress = "{\"status\": \"working\"}\n";
  if (!received.starts_with(kProgress)) {
    return false;
  }
  received.erase(0, kProgress.size());
  return true;
}

}  // namespace

const Json& Reply::require_ok(const std::string& what) const {
  if (!ok()) {
    throw std::runtime_error(fmt::format("{}: {}\n{}", what,
                                         death ? "its worker ended with " + death->describe() : message(),
                                         abridged(trimmed(output), 2000)));
  }
  return body;
}

Worker::Worker(const Command& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw_errno("socketpair");
  }
  channel_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  process_ = std::make_unique<Process>(command, far_end.get());
}

Worker::Worker(int socket) : channel_(fcntl(socket, F_DUPFD_CLOEXEC, 0)) {
  if (!channel_) {
    throw_errno("dup");
  }
}

Reply Worker::ask(const Json& request, double timeout_seconds) {
  const auto latest = deadline_after(kMostTimeLimits * timeout_seconds);
  auto deadline = deadline_after(timeout_seconds);
  const bool was_retired = std::exchange(retired_, true);
  std::string line;
  received_.clear();
  bool open = send_line(channel_.get(), request);
  while (open && !line.ends_with('\n')) {
    open = (!process_ || process_->wait_readable(channel_.get(), deadline)) &&
           receive_more(channel_.get(), line, received_);
    while (take_progress(line)) {
      deadline = std::min(deadline_after(timeout_seconds), latest);
    }
  }
  Reply reply;
  if (!open) {
    reply.death = process_ ? process_->finish(deadline) : Ending{};
  } else if (Json body = Json::parse(line, nullptr, false); body.is_object() && body.contains("status")) {
    reply.body = std::move(body);
    const bool is_harmed = reply.status() == "crash" && !reply.body.value("unharmed", false);
    retired_ = was_retired || is_harmed || reply.body.value("retire", false);
    altered_by_ = reply.body.value("altered_by", altered_by_);
  } else {
    reply.body = status_reply("error", "a worker's reply is not a JSON object with a status: " + abridged(line, 200));
  }
  reply.output = process_ ? process_->take_output() : "";
  return reply;
}

std::unique_ptr<Worker> Worker::fork(const Environment& environment) {
  const Reply reply = ask({{"op", "fork"}, {"environment", environment}}, kStartupSeconds);
  if (!reply.ok() || received_.size() != kDescriptorsOfFork) {
    return nullptr;
  }
  auto process = std::make_unique<Process>(std::move(received_[1]), std::move(received_[2]));
  auto copy = std::make_unique<Worker>(std::move(received_[0]), std::move(process));
  copy->altered_by_ = altered_by_;
  return copy;
}

bool Worker::is_usable() const {
  // An idle worker says nothing, so anything to read means that it has died.
  pollfd watched{channel_.get(), POLLIN, 0};
  return !retired_ && poll(&watched, 1, 0) == 0;
}

std::unique_ptr<Worker> WorkerStarter::start(const Environment& added) {
  std::unique_lock lock(mutex_);
  auto worker = prepared_ && added.empty() ? fork_prepared() : nullptr;
  if (!worker) {
    worker = fork_original(added);
  }
  lock.unlock();
  return worker ? std::move(worker) : load_(added);
}

void WorkerStarter::prepare(const Json& request, double timeout_seconds) {
  const std::lock_guard lock(mutex_);
  if (auto copy = fork_original({}); copy && copy->ask(request, timeout_seconds).ok()) {
    prepared_ = std::move(copy);
  }
}

void WorkerStarter::forget_prepared() {
  const std::lock_guard lock(mutex_);
  prepared_.reset();
}

// One that declines, as it does once an import has started CUDA, is still a good worker.
std::unique_ptr<Worker> WorkerStarter::fork_prepared() {
  if (auto copy = prepared_->fork({})) {
    return copy;
  }
  auto itself = std::move(prepared_);
  return itself->is_usable() ? std::move(itself) : nullptr;
}

std::unique_ptr<Worker> WorkerStarter::fork_original(const Environment& added) {
  if (!can_fork_) {
    return nullptr;
  }
  if (!original_ || !original_->is_usable()) {
    original_ = load_({});
  }
  auto copy = original_->fork(added);
  if (!copy) {
    can_fork_ = false;
    original_.reset();
  }
  return copy;
}

WorkerPool::Lease WorkerPool::lease(bool unused) {
  std::unique_lock lock(mutex_);
  const auto is_free = [](const Seat& seat) { return !seat.taken; };
  freed_.wait(lock, [&] { return std::ranges::any_of(seats_, is_free); });
  auto seat = std::ranges::find_if(seats_, [](const Seat& candidate) { return !candidate.taken && candidate.worker; });
  if (seat == seats_.end()) {
    seat = std::ranges::find_if(seats_, is_free);
  }
  seat->taken = true;
  const std::size_t number = seat - seats_.begin();
  std::unique_ptr<Worker> worker = std::move(seat->worker);
  lock.unlock();
  try {
    throw_if_interrupted();
    if (!worker || unused || !worker->is_usable()) {
      worker.reset();
      worker = start_(static_cast<int>(number));
    }
  } catch (...) {
    give_back(number, nullptr);
    throw;
  }
  return {worker.release(), [this, number](Worker* returned) { give_back(number, returned); }};
}

void WorkerPool::give_back(std::size_t seat, Worker* worker) {
  std::unique_ptr<Worker> owned(worker);
  if (owned && !owned->is_usable()) {
    owned.reset();
  }
  const std::lock_guard lock(mutex_);
  seats_[seat] = {std::move(owned), false};
  freed_.notify_one();
}

void WorkerPool::resize(int size) {
  const std::lock_guard lock(mutex_);
  seats_.resize(std::max<std::size_t>(size, seats_.size()));
}

Command own_worker(const std::vector<std::string>& arguments, Environment environment) {
  Command command{{own_program(), "worker"}, std::move(environment)};
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  return command;
}

Json status_reply(const std::string& status, const std::string& message) {
  return {{"status", status}, {"message", message}};
}

void send_reply(const Json& reply) {
  std::fflush(stdout);
  send_line(kChannel, reply);
}

void serve_requests(const std::function<Json(const Json&)>& handle, const std::function<bool(const Json&)>& stop) {
  fcntl(kChannel, F_SETFD, FD_CLOEXEC);
  std::vector<Descriptor> unused;
  for (std::string line; receive_more(kChannel, line, unused);) {
    if (!line.ends_with('\n')) {
      continue;
    }
    const Json request = Json::parse(std::exchange(line, {}));
    if (stop && stop(request)) {
      return;
    }
    Json reply;
    try {
      reply = handle(request);
    } catch (const std::exception& error) {
      reply = status_reply("error", error.what());
    }
    send_reply(reply);
  }
}

}  // namespace kassay
