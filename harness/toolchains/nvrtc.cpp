#include "harness/toolchains/cpp_kernel.h"
#include "harness/toolchains/cuda_toolkits.h"
#include "harness/toolchains/diagnostics.h"

namespace kassay {
namespace {

fs::path toolkit_headers(const fs::path& library, const ToolchainSetup& setup) {
  const fs::path root = library.parent_path().parent_path();
  for (const fs::path& folder : {root / "include", root / "../cuda_runtime/include", root / "../include",
                                 fs::path(setup.variable("CUDA_HOME").value_or("/usr/local/cuda")) / "include"}) {
    if (fs::exists(folder / "cuda_fp16.h")) {
      return fs::canonical(folder);
    }
  }
  return root / "include";
}

// NVRTC scales with processes and not with threads, and it can abort, so each compile is in a worker.
class NvrtcToolchain : public Toolchain {
 public:
  NvrtcToolchain(const std::string& library, const ToolchainSetup& setup)
      : setup_(setup), workers_(setup.jobs, [this](int /*seat*/) {
          return std::make_unique<Worker>(own_worker({"nvrtc"}, setup_.child_environment()));
        }) {
    const Json hello{{"op", "hello"}, {"libraries", library.empty() ? nvrtc_candidates(setup) : std::vector{library}}};
    const Json found = workers_.lease()->ask(hello, kStartupSeconds).require_ok("NVRTC is not available");
    const fs::path path = found.at("library").get<std::string>();
    headers_ = toolkit_headers(path, setup);
    const CompilerIdentity identity =
        setup.identity({path, found.at("builtins").get<std::string>(), headers_ / "cuda.h"}, {"NVRTC_"}, "nvrtc");
    info_ = {"cuda", path, found.at("version"), identity.hash};
    installed_ = identity.files;
  }

  [[nodiscard]] const CompilerInfo& info() const override { return info_; }
  [[nodiscard]] std::vector<std::pair<std::string, bool>> targets() const override { return {{"cuda", true}}; }

  std::string cache_key(const CompileJob& job) override {
    return cpp_cache_key(job, info_, includes(job.invocation).digest, setup_.contents);
  }

  Binary compile(const CompileJob& job) override {
    const Invocation& invocation = job.invocation;
    std::vector<std::string> options{"--gpu-architecture=" + job.arch};
    if (std::ranges::none_of(invocation.kernel.flags, [](const std::string& flag) {
          return flag.starts_with("-std") || flag.starts_with("--std");
        })) {
      options.emplace_back("-std=c++17");
    }
    for (const auto& folder : search_folders(invocation)) {
      options.push_back("-I" + folder.string());
    }
    options.insert(options.end(), invocation.kernel.flags.begin(), invocation.kernel.flags.end());

    const TemporaryFolder out;
    const Json request{{"op", "compile"},
                       {"libraries", {info_.path}},
                       {"source", cuda_translation_unit(invocation)},
                       {"options", options},
                       {"entry", invocation.kernel.entry},
                       {"folder", invocation.suite->file.parent_path().string()},
                       {"out", out.path().string()}};
    const Reply reply = workers_.lease()->ask(request, job.timeout);
    if (reply.death || reply.status() == "error") {
      return reply.death ? diagnose_compile(*reply.death, reply.output)
                         : failed_binary(Verdict::kError, reply.message(), reply.output);
    }
    Binary binary = reply.ok() ? Binary{.log = reply.output}
                               : diagnose_compile({.exit_code = 1}, reply.output + reply.message(), job.arch);
    if (reply.ok()) {
      binary.files = {{"kernel.cubin", read_file(out.path() / "kernel.cubin")},
                      {"kernel.ptx", read_file(out.path() / "kernel.ptx")}};
      binary.code = {"kernel.ptx"};
      binary.plan = {{"kind", "cubin"},
                     {"file", "kernel.cubin"},
                     {"entry", reply.body.at("entry")},
                     {"params", plan_parameters(invocation)}};
    }
    const Includes& scan = includes(invocation);
    binary.depends = Dependencies::on(scan.files, setup_.contents);
    binary.depends.complete = binary.depends.complete && scan.complete;
    return binary;
  }

  Binary probe(const CompileJob& job, const std::vector<std::string>& /*gpus*/) override {
    return compile_trivial_kernel(*this, job);
  }

  bool is_current() override { return installed_.hold(setup_.contents); }

 private:
  [[nodiscard]] std::vector<fs::path> search_folders(const Invocation& invocation) const {
    std::vector<fs::path> folders = include_folders(invocation);
    folders.insert(folders.end(), {headers_, headers_ / "cccl"});
    // For CUDA 12, pip has a package for each part, and <mma.h> needs nvcc's.
    for (const char* package : {"cuda_nvcc", "cuda_cccl"}) {
      if (const fs::path folder = headers_.parent_path().parent_path() / package / "include"; fs::exists(folder)) {
        folders.push_back(folder);
      }
    }
    return folders;
  }

  // NVRTC cannot list what it read.
  const Includes& includes(const Invocation& invocation) {
    std::vector<fs::path> sources = kernel_sources(invocation);
    sources.push_back(headers_ / "cuda_fp8.h");  // Which includes the other dtypes' headers.
    return setup_.contents.of_includes(sources, search_folders(invocation), headers_);
  }

  const ToolchainSetup& setup_;
  WorkerPool workers_;
  fs::path headers_;
  CompilerInfo info_;
  Dependencies installed_;
};

}  // namespace

std::unique_ptr<Toolchain> make_nvrtc_toolchain(const std::string& library, const ToolchainSetup& setup) {
  return std::make_unique<NvrtcToolchain>(library, setup);
}

}  // namespace kassay
