// A compiler behind the worker protocol.
#include <fmt/format.h>

#include <future>

#include "harness/support/hash.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/toolchains/diagnostics.h"
#include "harness/toolchains/kept_kernels.h"
#include "harness/toolchains/processor.h"
#include "harness/toolchains/toolchain.h"

namespace kassay {
namespace {

// Each holds a framework and a GPU context, of a gigabyte or so.
constexpr int kMostRuntimesPerGpu = 16;

Binary binary_from(const Reply& reply, const CompileJob& job) {
  if (!reply.ok()) {
    return diagnose_adapter_compile(reply, job.arch);
  }
  return {.log = reply.output, .plan = reply.body.value("plan", Json()), .no_plan = reply.body.value("no_plan", "")};
}

// With kassay's Python packages on its path.
Command script_command(const fs::path& script, const std::optional<std::string>& interpreter,
                       const ToolchainSetup& setup) {
  Command command{{script}, setup.child_environment()};
  if (interpreter || script.extension() == ".py") {
    command.words.insert(command.words.begin(),
                         setup.program(interpreter.value_or(default_python(setup.variable("PATH")))));
  }
  const auto path = setup.variable("PYTHONPATH");
  command.environment["PYTHONPATH"] = (path ? *path + ":" : "") + python_folder().string();
  return command;
}

Command adapter_command(const KernelSpec& kernel, const ToolchainSetup& setup) {
  const auto interpreter = setup.chosen(kernel.toolchain);
  if (kernel.call && kernel.call->is_of_check()) {
    return module_command(kCheckWorkerModule, interpreter, setup);
  }
  if (kernel.adapter.empty()) {
    return module_command(kernel.descriptor->package + ".adapter", interpreter, setup);
  }
  return script_command(kernel.adapter, interpreter, setup);
}

class AdapterToolchain : public Toolchain {
 public:
  AdapterToolchain(const KernelSpec& kernel, const ToolchainSetup& setup)
      : setup_(setup),
        command_(adapter_command(kernel, setup)),
        info_{.toolchain = kernel.toolchain, .path = command_.words[0]} {
    command_.environment["KASSAY_SCRATCH"] = scratch_.path();
    const Json hello = start_python_worker(command_, setup)
                           ->ask({{"op", "hello"}, {"protocol", kProtocolVersion}}, kStartupSeconds)
                           .require_ok(kernel.toolchain + " is not available");
    if (hello.value("protocol", 0) != kProtocolVersion) {
      throw std::runtime_error(fmt::format("{} speaks protocol {}, and this kassay speaks {}", kernel.adapter.string(),
                                           hello.value("protocol", 0), kProtocolVersion));
    }
    std::vector<fs::path> files{kernel.adapter, info_.path, python_folder()};
    std::ranges::copy(hello.value("contents", std::vector<std::string>()), std::back_inserter(files));
    info_.version = hello.value("version", "");
    info_.versions = hello.value("versions", std::map<std::string, std::string>());
    const CompilerIdentity identity = setup.identity(files, hello.value("environment", std::vector<std::string>()),
                                                     info_.version + dump_json(info_.versions));
    info_.identity = identity.hash;
    loaded_ = identity.files;
    can_probe_ = hello.value("probe", false);
    can_preload_ = hello.value("preload", false);
    can_fork_ = hello.value("fork", false) && !setup.caller;
    if (!setup.kept_kernels.empty() && hello.value("keeps_kernels", false)) {
      kept_kernels_.emplace(setup.kept_kernels, setup.kept_kernels_bytes, info_.identity);
      command_.environment["KASSAY_KERNELS"] = kept_kernels_->folder();
    }
    for (const auto& target : hello.at("targets").items()) {
      targets_.emplace(target.key() == "cuda" ? targets_.begin() : targets_.end(), target.key(),
                       target.value() == "run");
    }
  }

  [[nodiscard]] const CompilerInfo& info() const override { return info_; }
  [[nodiscard]] std::vector<std::pair<std::string, bool>> targets() const override { return targets_; }
  [[nodiscard]] bool has_runtime() const override { return true; }

  std::string cache_key(const CompileJob& job) override {
    const KernelSpec& kernel = job.invocation.suite->kernel;
    Hasher key;
    key.add(info_.identity)
        .add(dump_json(request_for(job, mode_for(job))))
        .add(setup_.variable("PYTHONPATH").value_or(""));
    key.add(job.target == "cpu" ? processor_features() : "");
    key.add(kernel.source.starts_with('/') ? setup_.contents.of(kernel.source) : "");
    return key.add(kernel.call ? setup_.contents.of(kernel.call->file) : "").digest();
  }

  Binary compile(const CompileJob& job) override {
    return compile_on(*lease_for(job, mode_for(job), {}), job, mode_for(job));
  }

  Binary probe(const CompileJob& job, const std::vector<std::string>& gpus) override {
    if (!can_probe_) {
      return {};
    }
    const TemporaryFolder out;
    const Json request{{"op", "probe"},        {"progress", true}, {"mode", mode_for(job)},
                       {"target", job.target}, {"arch", job.arch}, {"out", out.path().string()}};
    return binary_from(lease_for(job, mode_for(job), gpus)->ask(request, job.timeout), job);
  }

  std::vector<std::string> autotune_configs(const CompileJob& job, const std::vector<std::string>& gpus) override {
    const TemporaryFolder out;
    Json request = request_for(job, mode_for(job));
    request.update({{"op", "configs"}, {"out", out.path().string()}, {"tenant", tenant_of(job)}});
    const Reply reply = lease_for(job, mode_for(job), gpus)->ask(request, job.timeout);
    return reply.require_ok("the configs cannot be listed").value("configs", std::vector<std::string>());
  }

  bool is_current() override {
    const std::lock_guard lock(mutex_);
    return load_failure_.empty() && loaded_.hold(setup_.contents);
  }

  Dependencies note_files_read(const Reply& reply) override {
    const Dependencies read = files_read_for(reply, setup_.contents);
    // A worker that has died holds nothing.
    if (const std::lock_guard lock(mutex_); !reply.death) {
      loaded_.add(read);
    }
    return read;
  }

  std::pair<WorkerPool::Lease, Binary> compile_in_runtime(const CompileJob& job,
                                                          const std::vector<std::string>& gpus) override {
    WorkerPool::Lease worker(job.worker, [](Worker* /*borrowed*/) {});
    if (!worker) {
      worker = lease_for(job, "run", gpus);
    }
    Binary binary = compile_on(*worker, job, "run");
    return {std::move(worker), std::move(binary)};
  }

  // A failure here is met again, and reported, by the first compile.
  void warm_up_runtime(const CompileJob& job, const std::vector<std::string>& gpus) override {
    const auto& call = job.invocation.suite->kernel.call;
    Json preload;
    if (can_preload_ && call && !call->is_of_check() && gpus.size() <= 1) {
      preload = request_for(job, "run");
      preload.update({{"op", "preload"}, {"out", scratch_.path().string()}, {"tenant", tenant_of(job)}});
    }
    const auto warm_up = [this, gpus, preload, timeout = job.timeout] {
      if (!preload.is_null()) {
        starter_for("run").prepare(preload, timeout);
      }
      pool_for("run", gpus).lease();
    };
    std::call_once(warmed_, [&] { warming_ = std::async(std::launch::async, warm_up); });
  }

 private:
  static std::string mode_for(const CompileJob& job) {
    if (job.purpose == Purpose::kRun) {
      return "run";
    }
    return job.purpose == Purpose::kReplay ? "replay" : "check";
  }

  static Json request_for(const CompileJob& job, const std::string& mode) {
    Json request{{"op", "compile"},
                 {"mode", mode},
                 {"kernel", job.invocation.kernel_json()},
                 {"args", job.invocation.args_json()}};
    request["kernel"]["target"] = job.target;
    request["kernel"]["arch"] = job.arch;
    return request;
  }

  // Kernels of one file share what it sets as it is imported, so they can share a worker that it has altered.
  static std::string tenant_of(const CompileJob& job) {
    const KernelSpec& kernel = job.invocation.suite->kernel;
    return kernel.call ? kernel.call->file.string() : kernel.source;
  }

  WorkerPool::Lease lease_for(const CompileJob& job, const std::string& mode, const std::vector<std::string>& gpus) {
    WorkerPool& pool = pool_for(mode, gpus);
    // A new worker is checked too, since the warm-up may preload another suite's code at any time.
    for (bool unused = job.isolation == Isolation::kProcess;; unused = true) {
      if (unused) {
        starter_for(mode).forget_prepared();
      }
      WorkerPool::Lease worker = pool.lease(unused);
      if (worker->altered_by().empty() || worker->altered_by() == tenant_of(job)) {
        return worker;
      }
      worker->retire();
    }
  }

  WorkerStarter& starter_for(const std::string& mode) {
    const auto load = [this, mode](const Environment& added) { return load_worker(mode, added); };
    const std::lock_guard lock(mutex_);
    return starters_.try_emplace(mode, load, can_fork_).first->second;
  }

  WorkerPool& pool_for(const std::string& mode, const std::vector<std::string>& gpus) {
    const auto start = [starter = &starter_for(mode), gpus](int seat) {
      Environment added;
      if (gpus.size() > 1) {
        added["CUDA_VISIBLE_DEVICES"] = gpus[seat % gpus.size()];
      }
      return starter->start(added);
    };
    const int size =
        gpus.empty() ? setup_.jobs : std::min(setup_.jobs, kMostRuntimesPerGpu * static_cast<int>(gpus.size()));
    const std::lock_guard lock(mutex_);
    return pools_.try_emplace(mode + std::to_string(gpus.size()), size, start).first->second;
  }

  // A failed import would fail for every variant, and slowly, so it is remembered.
  std::unique_ptr<Worker> load_worker(const std::string& mode, const Environment& added) {
    if (const std::lock_guard lock(mutex_); !load_failure_.empty()) {
      throw std::runtime_error(load_failure_);
    }
    Command command = command_;
    for (const auto& [name, value] : added) {
      command.environment[name] = value;
    }
    auto worker = start_python_worker(command, setup_);
    try {
      worker->ask({{"op", "load"}, {"mode", mode}}, kStartupSeconds)
          .require_ok(info_.toolchain + " could not be loaded");
    } catch (const std::runtime_error& error) {
      const std::lock_guard lock(mutex_);
      load_failure_ = error.what();
      throw;
    }
    return worker;
  }

  Binary compile_on(Worker& worker, const CompileJob& job, const std::string& mode) {
    const TemporaryFolder out;
    Json request = request_for(job, mode);
    request["out"] = out.path().string();
    request["progress"] = true;
    request["tenant"] = tenant_of(job);
    if (job.isolation == Isolation::kReload) {
      request["reload"] = true;
    }
    const Reply reply = worker.ask(request, job.timeout);
    Binary binary = binary_from(reply, job);
    for (const auto& entry : fs::directory_iterator(out.path())) {
      if (entry.is_regular_file() && is_plain_file_name(entry.path().filename())) {
        binary.files[entry.path().filename()] = read_file(entry.path());
      }
    }
    binary.code = reply.body.value("code", std::vector<std::string>());
    std::erase_if(binary.code, [&](const std::string& name) { return !binary.files.contains(name); });
    binary.notes = reply.body.value("notes", binary.notes);
    binary.depends = note_files_read(reply);
    return binary;
  }

  const ToolchainSetup& setup_;
  TemporaryFolder scratch_;
  Command command_;
  CompilerInfo info_;
  std::vector<std::pair<std::string, bool>> targets_;
  bool can_probe_ = false;
  bool can_preload_ = false;
  bool can_fork_ = false;
  std::optional<KeptKernels> kept_kernels_;
  std::mutex mutex_;
  std::string load_failure_;
  Dependencies loaded_;                            // The compiler, and all that any of its workers has imported.
  std::map<std::string, WorkerStarter> starters_;  // By mode.
  std::map<std::string, WorkerPool> pools_;
  std::once_flag warmed_;
  std::future<void> warming_;  // Last, so that it ends before what it uses.
};

}  // namespace

Dependencies files_read_for(const Reply& reply, ContentHashes& contents) {
  if (!reply.body.contains("depends")) {
    return {};
  }
  const auto names = reply.body["depends"].get<std::vector<std::string>>();
  return Dependencies::on({names.begin(), names.end()}, contents);
}

std::unique_ptr<Worker> start_python_worker(const Command& command, const ToolchainSetup& setup) {
  return setup.caller ? std::make_unique<Worker>(*setup.caller) : std::make_unique<Worker>(command);
}

Command module_command(const std::string& module, const std::optional<std::string>& interpreter,
                       const ToolchainSetup& setup) {
  Command command = script_command(python_folder() / "kassay_worker.py", interpreter, setup);
  command.words.push_back(module);
  return command;
}

std::unique_ptr<Toolchain> make_adapter_toolchain(const KernelSpec& kernel, const ToolchainSetup& setup) {
  return std::make_unique<AdapterToolchain>(kernel, setup);
}

}  // namespace kassay
