#pragma once

#include <memory>

#include "harness/dependencies/contents.h"
#include "harness/results/results.h"
#include "harness/suite/invocation.h"
#include "harness/toolchains/binary.h"
#include "harness/workers/worker.h"

namespace kassay {

// What tells one build of a compiler from every other.
struct CompilerIdentity {
  std::string hash;
  Dependencies files;
};

// What a session's toolchains share.
struct ToolchainSetup {
  ContentHashes& contents;
  std::map<std::string, std::string> compilers;  // --compiler
  Environment environment;                       // --env
  int jobs = 1;
  std::string salt;
  std::optional<int> caller;  // As in SweepOptions.
  fs::path kept_kernels;      // Where runtimes may keep their compiles for later runs. Empty: nowhere.
  std::uint64_t kept_kernels_bytes = 0;
  double question_seconds = 20;  // How long a compiler may take to say what it is.

  // --compiler's choice, if there is one.
  [[nodiscard]] std::optional<std::string> chosen(const std::string& toolchain) const;
  // As --env sets it, or else as it is inherited.
  [[nodiscard]] std::optional<std::string> variable(const std::string& name) const;
  // Throws if there is no such program.
  [[nodiscard]] fs::path program(const std::string& name) const;
  // For a child: --env, with the C locale, since diagnostics are read, and with temporary files that get removed.
  [[nodiscard]] Environment child_environment() const;
  // A hash of a compiler's files, of the variables that start with one of `prefixes`, of --env and of the salt.
  [[nodiscard]] CompilerIdentity identity(const std::vector<fs::path>& files, const std::vector<std::string>& prefixes,
                                          const std::string& extra) const;
};

enum class Purpose {
  kCheck,      // Only the verdict.
  kReplay,     // A binary that kassay launches.
  kRun,        // In the compiler's own runtime, which then launches it.
  kReference,  // A suite's own function, which is not under test.
  kCode,       // The generated code, where the compile did not leave it.
};

// How far a kernel is kept from the state that earlier calls left in its worker.
enum class Isolation {
  kNone,
  kReload,   // The suite's own code is loaded anew.
  kProcess,  // The worker is new.
};

struct CompileJob {
  const Invocation& invocation;
  std::string target;
  std::string arch;
  Purpose purpose = Purpose::kReplay;
  double timeout = kStartupSeconds;
  Isolation isolation = Isolation::kNone;  // For kRun.
  Worker* worker = nullptr;                // For kRun: one that the caller holds, to use in place of a lease.
};

// A compiler. Making one throws std::runtime_error if it is missing or broken. Its methods are thread-safe.
class Toolchain {
 public:
  virtual ~Toolchain() = default;

  [[nodiscard]] virtual const CompilerInfo& info() const = 0;
  // Each target, the default first, with whether its kernels can run (given the device) or only compile.
  [[nodiscard]] virtual std::vector<std::pair<std::string, bool>> targets() const = 0;
  // Covers all that the result depends on, but for Binary::depends.
  [[nodiscard]] virtual std::string cache_key(const CompileJob& job) = 0;
  [[nodiscard]] virtual Binary compile(const CompileJob& job) = 0;
  // Compiles a trivial kernel with no params or flags, for the job's target. If that fails too, the kernel and the
  // compiler are not to blame.
  [[nodiscard]] virtual Binary probe(const CompileJob& job, const std::vector<std::string>& gpus) = 0;
  // False once its own files have changed, or any that its workers hold in memory.
  [[nodiscard]] virtual bool is_current() = 0;

  // For compilers with a runtime of their own: a worker, and a compile that readies it for `launch` requests.
  [[nodiscard]] virtual bool has_runtime() const { return false; }
  [[nodiscard]] virtual std::pair<WorkerPool::Lease, Binary> compile_in_runtime(const CompileJob& job,
                                                                                const std::vector<std::string>& gpus);
  // Starts such a worker in the background, and has it import the job's wrapper for all that follow.
  virtual void warm_up_runtime(const CompileJob& /*job*/, const std::vector<std::string>& /*gpus*/) {}
  // The names that `autotune_config: all` stands for. Throws std::runtime_error if they cannot be listed.
  virtual std::vector<std::string> autotune_configs(const CompileJob& /*job*/,
                                                    const std::vector<std::string>& /*gpus*/) {
    return {};
  }
  // What the worker that gave this reply has read. A launch may import more than its compile did.
  virtual Dependencies note_files_read(const Reply& /*reply*/) { return {}; }
};

std::unique_ptr<Toolchain> make_toolchain(const KernelSpec& kernel, const ToolchainSetup& setup);

std::unique_ptr<Toolchain> make_host_toolchain(const ToolchainSetup& setup);
std::unique_ptr<Toolchain> make_nvcc_toolchain(const fs::path& nvcc, const ToolchainSetup& setup);
// An empty `library` means the first that is found.
std::unique_ptr<Toolchain> make_nvrtc_toolchain(const std::string& library, const ToolchainSetup& setup);
std::unique_ptr<Toolchain> make_adapter_toolchain(const KernelSpec& kernel, const ToolchainSetup& setup);

// A reply's `depends`; incomplete if it has none.
Dependencies files_read_for(const Reply& reply, ContentHashes& contents);

// The module whose workers run pytest, to come by the functions that a test gives to `kassay.check`.
inline constexpr const char* kCheckWorkerModule = "kassay.checks.isolated";

// Starts the command, unless the setup has a caller to do the work.
std::unique_ptr<Worker> start_python_worker(const Command& command, const ToolchainSetup& setup);

// The command that runs a module of kassay's Python package.
Command module_command(const std::string& module, const std::optional<std::string>& interpreter,
                       const ToolchainSetup& setup);

}  // namespace kassay
