#include <fmt/format.h>

#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/toolchains/compiler_command.h"
#include "harness/toolchains/compiler_files.h"
#include "harness/toolchains/cpp_kernel.h"

namespace kassay {
namespace {

class HostToolchain : public Toolchain {
 public:
  explicit HostToolchain(const ToolchainSetup& setup) : setup_(setup), headers_(data_folder() / "include") {
    const fs::path program = setup.program(setup.chosen("host").value_or("c++"));
    auto [files, variables, commands] =
        find_compiler_files(program, {"-###", "-shared", "-x", "c++", "/dev/null"}, setup);
    files.push_back(headers_);
    variables.insert(variables.end(),
                     {"CPATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "GCC_", "COMPILER_PATH", "CCC_OVERRIDE"});
    const auto version = run_command({{program, "--version"}, setup.child_environment()}, setup.question_seconds);
    const CompilerIdentity identity = setup.identity(files, variables, commands);
    info_ = {"host", program, printable(first_line(version.output)), identity.hash};
    installed_ = identity.files;
  }

  [[nodiscard]] const CompilerInfo& info() const override { return info_; }
  [[nodiscard]] std::vector<std::pair<std::string, bool>> targets() const override { return {{"cpu", true}}; }

  std::string cache_key(const CompileJob& job) override {
    // The make rule lists the headers that were read; the scan also notices a new one that would be found first.
    return cpp_cache_key(job, info_, scan_kernel(job.invocation, setup_).digest, setup_.contents);
  }

  Binary compile(const CompileJob& job) override {
    const Invocation& invocation = job.invocation;
    const TemporaryFolder folder;
    std::vector<std::string> words{info_.path, "-std=c++20", "-O2", "-fPIC", "-pthread", "-I" + headers_.string()};
    std::ranges::copy(mode_flags(job), std::back_inserter(words));
    if (std::ranges::any_of(all_dtypes(), [&](const DTypeInfo& type) {
          return is_narrow_float(type.dtype) && mentions_dtype(invocation, type.dtype, Language::kHostCpp);
        })) {
      words.insert(words.end(), {"-include", headers_ / "kassay/dtypes.h"});
    }
    for (const auto& [name, value] : kernel_macros(invocation, Language::kHostCpp)) {
      words.push_back(fmt::format("-D{}={}", name, value));
    }
    for (const auto& include : invocation.suite->kernel.include) {
      words.push_back("-I" + include.string());
    }
    words.push_back(invocation.suite->kernel.source);

    const std::string output = job.purpose == Purpose::kCode ? "kernel.s" : "kernel.so";
    Binary binary = command_.run(words, job, folder.path() / output);
    if (!binary.failure && job.purpose == Purpose::kCode) {
      binary.code = {output};
    } else if (!binary.failure) {
      binary.plan = {{"kind", "library"},
                     {"device", "cpu"},
                     {"file", output},
                     {"entry", invocation.kernel.entry},
                     {"params", plan_parameters(invocation)}};
    }
    return binary;
  }

  Binary probe(const CompileJob& job, const std::vector<std::string>& /*gpus*/) override {
    return compile_trivial_kernel(*this, job);
  }

  bool is_current() override { return installed_.hold(setup_.contents); }

 private:
  static std::vector<std::string> mode_flags(const CompileJob& job) {
    if (job.purpose == Purpose::kCode) {
      return {"-S"};
    }
    // The kernel's own functions must win over the C library's of the same name.
    std::vector<std::string> flags{"-shared", "-Wl,-Bsymbolic"};
    // A missing function is then the compiler's refusal. A sanitizer's functions come only at load time.
    if (std::ranges::none_of(job.invocation.kernel.flags,
                             [](const std::string& flag) { return flag.starts_with("-fsanitize"); })) {
      flags.emplace_back("-Wl,-z,defs");
    }
    return flags;
  }

  const ToolchainSetup& setup_;
  fs::path headers_;
  CompilerCommand command_{setup_};
  CompilerInfo info_;
  Dependencies installed_;
};

}  // namespace

std::unique_ptr<Toolchain> make_host_toolchain(const ToolchainSetup& setup) {
  return std::make_unique<HostToolchain>(setup);
}

}  // namespace kassay
