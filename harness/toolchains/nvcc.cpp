#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/support/text.h"
#include "harness/toolchains/compiler_command.h"
#include "harness/toolchains/compiler_files.h"
#include "harness/toolchains/cpp_kernel.h"
#include "harness/toolchains/cuda_toolkits.h"

namespace kassay {
namespace {

class NvccToolchain : public Toolchain {
 public:
  NvccToolchain(const fs::path& nvcc, const ToolchainSetup& setup) : setup_(setup) {
    auto [files, variables, commands] =
        find_compiler_files(nvcc, {"--dryrun", "-shared", "-x", "cu", "/dev/null"}, setup);
    std::string folder;
    if (RE2::PartialMatch(commands, R"((?m)^#\$ _HERE_=(.*)$)", &folder)) {
      for (const char* part :
           {"nvcc", "ptxas", "cudafe++", "fatbinary", "nvlink", "../nvvm/bin", "../nvvm/libdevice"}) {
        files.push_back(fs::path(folder) / part);
      }
    }
    const CompilerFiles host = find_compiler_files(setup.program(setup.variable("NVCC_CCBIN").value_or("g++")),
                                                   {"-###", "-c", "-x", "c++", "/dev/null"}, setup);
    files.insert(files.end(), host.files.begin(), host.files.end());
    variables.insert(variables.end(), {"NVCC_", "CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "PTXAS_"});
    const std::string banner = run_command({{nvcc, "--version"}, setup.child_environment()}, kStartupSeconds).output;
    std::string release;
    RE2::PartialMatch(banner, R"(, V(\S+))", &release);
    // Its dry run holds PATH and process ids, and so stays out of the identity.
    const CompilerIdentity identity = setup.identity(files, variables, "nvcc");
    info_ = {"cuda", nvcc, "nvcc " + release, identity.hash};
    installed_ = identity.files;
  }

  [[nodiscard]] const CompilerInfo& info() const override { return info_; }
  [[nodiscard]] std::vector<std::pair<std::string, bool>> targets() const override { return {{"cuda", true}}; }

  std::string cache_key(const CompileJob& job) override {
    return cpp_cache_key(job, info_, scan_kernel(job.invocation, setup_).digest, setup_.contents);
  }

  Binary compile(const CompileJob& job) override {
    const Invocation& invocation = job.invocation;
    const bool has_launcher = !invocation.kernel.launcher.empty();
    const TemporaryFolder folder;
    // The PTX then spells out the entry's mangled name, and a template gets its instance.
    const std::string entry_marker =
        fmt::format("extern \"C\" {{ __device__ void* kassay_entry = (void*){}; }}\n", invocation.kernel.entry);
    write_file(folder.path() / "kernel.cu", cuda_translation_unit(invocation) + (has_launcher ? "" : entry_marker));

    std::vector<std::string> words{info_.path,
                                   "-std=c++17",
                                   fmt::format("-gencode=arch=compute_{0},code=sm_{0}", job.arch.substr(3)),
                                   "--keep",
                                   "--keep-dir",
                                   folder.path(),
                                   folder.path() / "kernel.cu"};
    for (const auto& include : invocation.suite->kernel.include) {
      words.push_back("-I" + include.string());
    }
    if (const auto runtime = pip_runtime_folder(info_.path); runtime && has_launcher) {
      words.push_back("-L" + runtime->string());
    }
    if (const auto unsafe = first_shell_word(words, invocation.kernel.flags)) {
      return failed_binary(
          Verdict::kError,
          fmt::format("nvcc would pass '{}' through a shell; put the text in `params`, or rename the folder", *unsafe));
    }
    if (has_launcher) {
      words.insert(words.end(), {"-shared", "-O2", "-Xcompiler=-fPIC", "-Xlinker=-Bsymbolic"});
    } else {
      words.emplace_back("-cubin");
    }
    const std::string output = has_launcher ? "launcher.so" : "kernel.cubin";
    Binary binary = command_.run(words, job, folder.path() / output);
    if (auto ptx = read_file_if_present(folder.path() / "kernel.ptx")) {
      binary.files["kernel.ptx"] = std::move(*ptx);
      binary.code = {"kernel.ptx"};
    }
    if (!binary.failure) {
      binary.plan = has_launcher ? launcher_plan(invocation) : kernel_plan(invocation, binary.files["kernel.ptx"]);
      binary.plan["file"] = output;
    }
    return binary;
  }

  Binary probe(const CompileJob& job, const std::vector<std::string>& /*gpus*/) override {
    return compile_trivial_kernel(*this, job);
  }

  bool is_current() override { return installed_.hold(setup_.contents); }

 private:
  // nvcc runs its stages through `sh -c`, quoting their arguments only in part.
  static std::optional<std::string> first_shell_word(std::vector<std::string> words,
                                                     const std::vector<std::string>& flags) {
    words.insert(words.end(), flags.begin(), flags.end());
    for (const auto& word : words) {
      const bool quoted_by_nvcc = word.starts_with("-D") || word.starts_with("-I") || word.starts_with('/');
      if (word.find_first_of(quoted_by_nvcc ? "$`\"\\\n" : "$`\"\\\n';|&<>()") != std::string::npos) {
        return word;
      }
    }
    return std::nullopt;
  }

  static Json launcher_plan(const Invocation& invocation) {
    Json parameters = plan_parameters(invocation);
    parameters.push_back({{"stream", true}});
    return {{"kind", "library"},
            {"device", "cuda"},
            {"entry", invocation.kernel.launcher},
            {"returns", "int"},
            {"params", parameters}};
  }

  static Json kernel_plan(const Invocation& invocation, const std::string& ptx) {
    std::string name = invocation.kernel.entry;
    RE2::PartialMatch(ptx, R"(kassay_entry = (?:generic\()?([\w$]+))", &name);
    return {{"kind", "cubin"}, {"entry", name}, {"params", plan_parameters(invocation)}};
  }

  const ToolchainSetup& setup_;
  CompilerCommand command_{setup_};
  CompilerInfo info_;
  Dependencies installed_;
};

}  // namespace

std::unique_ptr<Toolchain> make_nvcc_toolchain(const fs::path& nvcc, const ToolchainSetup& setup) {
  return std::make_unique<NvccToolchain>(nvcc, setup);
}

}  // namespace kassay
