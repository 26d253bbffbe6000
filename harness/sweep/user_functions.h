#pragma once

#include "harness/inputs/drawn_case.h"
#include "harness/support/mapping.h"
#include "harness/sweep/compilers.h"
#include "harness/sweep/function_exchange.h"

namespace kassay {

// Runs suites' Python and C++ functions in worker processes. It may be called from several threads.
class UserFunctions : public std::enable_shared_from_this<UserFunctions> {
 public:
  explicit UserFunctions(std::shared_ptr<Compilers> compilers);

  // It keeps no worker alive, and throws once this object is gone.
  FunctionCaller caller();
  // For the calls of one function on one thread. It keeps their worker, which remembers a large function's
  // operations, and their shared memory, which is slow to make.
  FunctionCaller caller_for_series();
  void set_timeout(double seconds) { timeout_ = std::max(seconds, kStartupSeconds); }

  // What the suite's functions have read so far, and what runs them.
  Dependencies dependencies_of(const Suite& suite);
  Dependencies read_by(const UserFunction& function);
  void note_read(const UserFunction& function, const Dependencies& read);
  // The path of the Python that would run the suite's functions; empty if it has none.
  [[nodiscard]] std::string interpreter_for(const Suite& suite) const;
  // Equal as long as the suite's functions would give the same again.
  [[nodiscard]] std::string state_for(const Suite& suite) const;
  // False once a file has changed that a worker holds in memory.
  bool is_current();

 private:
  struct Series {
    ~Series();

    SharedMemory memory;
    WorkerPool::Lease python_worker;
    std::unique_ptr<FunctionExchange> last_exchange;
  };

  Runs call(const UserFunction& function, const Invocation& invocation, const Tensors& inputs,
            const std::vector<const Arg*>& outputs, const RunRequest& run, Series& series);
  std::unique_ptr<FunctionExchange> new_exchange(const UserFunction& function, const Invocation& invocation,
                                                 Tensors inputs, const std::vector<const Arg*>& outputs,
                                                 const RunRequest& run, SharedMemory& memory);
  // Files that workers lock, to take turns.
  [[nodiscard]] std::vector<std::string> seats(const std::string& place) const;
  Reply ask(const UserFunction& function, const Suite& suite, const Json& request, double timeout, Series& series);
  [[nodiscard]] std::optional<std::string> chosen_interpreter(const Suite& suite) const;
  WorkerPool& python_pool(const Suite& suite);
  fs::path library_for(const UserFunction& function);
  Binary compile_reference(const UserFunction& function);

  std::shared_ptr<Compilers> compilers_;
  std::uint64_t serial_;
  double timeout_ = kStartupSeconds;
  TemporaryFolder folder_;
  std::mutex mutex_;
  std::map<fs::path, std::string> failures_;
  std::map<std::string, WorkerPool> python_workers_;
  WorkerPool cpp_workers_;
  std::mutex read_mutex_;
  std::map<fs::path, Dependencies> read_;  // By a function's file.
};

}  // namespace kassay
