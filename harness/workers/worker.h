#pragma once

#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>

#include "harness/support/json.h"
#include "harness/support/process.h"

namespace kassay {

inline constexpr int kProtocolVersion = 1;
// A worker's end of its socket.
inline constexpr int kChannel = 3;
// For starting and importing, which is no variant's fault however long it takes.
inline constexpr double kStartupSeconds = 600;

struct Reply {
  Json body = Json::object();
  std::optional<Ending> death;  // The worker ended, or was ended, before it replied.
  std::string output;           // What it printed meanwhile.

  [[nodiscard]] std::string status() const { return death ? "" : body.value("status", ""); }
  [[nodiscard]] bool ok() const { return status() == "ok"; }
  [[nodiscard]] std::string message() const { return body.value("message", ""); }
  // For requests whose failure is a fault of the environment: throws std::runtime_error unless it is ok.
  const Json& require_ok(const std::string& what) const;
};

// A process that speaks docs/protocol.md.
class Worker {
 public:
  explicit Worker(const Command& command);
  // One that is already running, at the far end of this socket. It cannot be ended, so it has no time limit.
  explicit Worker(int socket);
  Worker(Descriptor channel, std::unique_ptr<Process> process)
      : channel_(std::move(channel)), process_(std::move(process)) {}
  Reply ask(const Json& request, double timeout_seconds);
  // A copy of this worker, with these variables added to its environment. Null if it declines or has died.
  std::unique_ptr<Worker> fork(const Environment& environment);
  [[nodiscard]] bool is_usable() const;
  // The `tenant` whose code changed settings of the whole process; empty if none has.
  [[nodiscard]] const std::string& altered_by() const { return altered_by_; }
  // It will not be handed out again.
  void retire() { retired_ = true; }

 private:
  Descriptor channel_;
  std::unique_ptr<Process> process_;  // Null if it is not kassay's child.
  bool retired_ = false;
  std::string altered_by_;
  std::vector<Descriptor> received_;  // With the last reply.
};

// Starts workers that have loaded their compiler. If they can fork, only one loads it, and is kept to be copied.
class WorkerStarter {
 public:
  using Load = std::function<std::unique_ptr<Worker>(const Environment& added)>;

  WorkerStarter(Load load, bool can_fork) : load_(std::move(load)), can_fork_(can_fork) {}
  std::unique_ptr<Worker> start(const Environment& added);
  // Later workers start as copies of one that has also answered this, if it can.
  void prepare(const Json& request, double timeout_seconds);
  void forget_prepared();

 private:
  // These two need the lock.
  std::unique_ptr<Worker> fork_original(const Environment& added);
  std::unique_ptr<Worker> fork_prepared();

  Load load_;
  std::mutex mutex_;
  bool can_fork_;
  std::unique_ptr<Worker> original_;
  std::unique_ptr<Worker> prepared_;
};

// Up to `size` workers, started as they are needed and replaced when they die.
class WorkerPool {
 public:
  // Starts the worker for a seat, counted from 0.
  using Start = std::function<std::unique_ptr<Worker>(int seat)>;
  using Lease = std::unique_ptr<Worker, std::function<void(Worker*)>>;

  WorkerPool(int size, Start start) : start_(std::move(start)), seats_(size) {}
  // Waits for a free worker. With `unused`, it is one that was started for this lease.
  Lease lease(bool unused = false);
  void resize(int size);

 private:
  struct Seat {
    std::unique_ptr<Worker> worker;
    bool taken = false;
  };

  void give_back(std::size_t seat, Worker* worker);

  Start start_;
  std::vector<Seat> seats_;
  std::mutex mutex_;
  std::condition_variable freed_;
};

// `kassay worker KIND ...`
Command own_worker(const std::vector<std::string>& arguments, Environment environment);

// The worker's side: answers requests until the socket closes, or `stop` says so. Exceptions become `error` replies.
void serve_requests(const std::function<Json(const Json&)>& handle, const std::function<bool(const Json&)>& stop = {});
void send_reply(const Json& reply);
Json status_reply(const std::string& status, const std::string& message);

}  // namespace kassay
