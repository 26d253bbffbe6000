#include "harness/sweep/compilers.h"

#include <fmt/format.h>

#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/toolchains/macro_clash.h"
#include "harness/toolchains/user_sources.h"

namespace kassay {
namespace {

constexpr double kLongestQuestion = 20;
constexpr std::uint64_t kKeptKernelsShare = 4;

}  // namespace

Compilers::Compilers(const SweepOptions& options)
    : cache_folder_(options.cache.empty() ? default_cache_folder() : options.cache),
      contents_(cache_folder_ / "contents-1"),
      cache_(cache_folder_ / "binaries", options.cache_bytes, contents_),
      setup_{contents_,          options.settings.compilers, options.settings.environment,
             job_count(options), options.cache_salt,         options.caller} {
  if (options.reuses_kernels) {
    setup_.kept_kernels = cache_folder_ / "kernels";
    setup_.kept_kernels_bytes = options.cache_bytes / kKeptKernelsShare;
  }
}

std::string Compilers::key_for(const SweepOptions& options) {
  return dump_json({options.settings.compilers, options.settings.environment, job_count(options),
                    options.cache.string(), options.cache_bytes, options.cache_salt, options.reuses_kernels});
}

void Compilers::begin_sweep(const SweepOptions& options) {
  contents_.forget();
  compiles_ = 0;
  setup_.question_seconds = std::min(options.settings.timeout, kLongestQuestion);
  std::erase_if(toolchains_,
                [](const auto& entry) { return !entry.second.toolchain || !entry.second.toolchain->is_current(); });
  // The machine may have been mended, or broken, since.
  probes_.clear();
}

Toolchain& Compilers::toolchain_for(const KernelSpec& kernel) {
  std::unique_lock lock(mutex_);
  Slot& slot = toolchains_[fmt::format("{} {} {} {}", kernel.toolchain, kernel.adapter.string(),
                                       kernel.launcher.has_value(), kernel.call && kernel.call->is_of_check())];
  lock.unlock();
  const std::lock_guard making(slot.mutex);
  if (!slot.toolchain && slot.failure.empty()) {
    try {
      slot.toolchain = make_toolchain(kernel, setup_);
    } catch (const std::exception& error) {
      slot.failure = error.what();
    }
  }
  if (!slot.toolchain) {
    throw std::runtime_error(slot.failure);
  }
  return *slot.toolchain;
}

Binary Compilers::compile(Toolchain& toolchain, const CompileJob& job) {
  const std::string key = toolchain.cache_key(job);
  if (auto cached = cache_.find(key)) {
    return std::move(*cached);
  }
  if (job.purpose != Purpose::kCode && job.purpose != Purpose::kReference) {
    count_compile();
  }
  Binary binary = toolchain.compile(job);
  if (binary.failure && needs_probe(*binary.failure)) {
    if (const std::string trouble = trouble_with(toolchain, job, {}); !trouble.empty()) {
      return failed_binary(Verdict::kError, trouble, binary.log);
    }
  }
  if (binary.failure && job.invocation.suite->kernel.is_native()) {
    add_macro_clash_hint(binary, job.invocation.kernel.params);
  }
  if (binary.plan.is_object() && job.target == "cuda") {
    binary.plan["arch"] = job.arch;  // For the message on a GPU that cannot load it.
  }
  cache_.store(key, binary);
  return binary;
}

void Compilers::add_code(Toolchain& toolchain, const CompileJob& job, Binary& binary) {
  if (binary.code.empty() && !binary.failure && !toolchain.has_runtime()) {
    Binary generated = compile(toolchain, {job.invocation, job.target, job.arch, Purpose::kCode, job.timeout});
    for (const auto& name : generated.code) {
      binary.files[name] = std::move(generated.files[name]);
    }
    binary.code = generated.code;
  }
}

std::string Compilers::trouble_with(Toolchain& toolchain, const CompileJob& job, const std::vector<std::string>& gpus) {
  const CompilerInfo& compiler = toolchain.info();
  std::unique_lock lock(mutex_);
  Probe& probe = probes_[dump_json({compiler.identity, compiler.toolchain, job.target, job.arch,
                                    static_cast<int>(job.purpose), job.invocation.suite->kernel.launcher.has_value()})];
  lock.unlock();
  const std::lock_guard probing(probe.mutex);
  if (!probe.trouble) {
    // A limit that is meant for the user's kernel need not cover a compiler's slow first compile.
    const double seconds = std::max(job.timeout, kLongestQuestion);
    const Binary trivial = toolchain.probe({job.invocation, job.target, job.arch, job.purpose, seconds}, gpus);
    probe.trouble = "";
    if (trivial.failure) {
      probe.trouble = fmt::format("{} ({}) cannot compile even a trivial kernel for {}: {}", compiler.toolchain,
                                  compiler.version.empty() ? compiler.path : compiler.version,
                                  job.arch.empty() ? job.target : job.arch, first_line(trivial.message));
    }
  }
  return *probe.trouble;
}

Dependencies Compilers::sources_of(const Invocation& invocation, const CompilerInfo& compiler, const Binary& binary) {
  return user_sources(invocation, compiler, binary, setup_, {cache_folder_ / "builds", data_folder()});
}

}  // namespace kassay
