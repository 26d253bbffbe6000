// Says which release of the compiler at fault is the first to be right.
#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/blame/inquiry.h"
#include "harness/releases/releases.h"
#include "harness/repro/compilers.h"
#include "harness/repro/paths.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

bool is_nvidias(const std::string& layer) { return layer == "ptxas" || layer == "nvvm"; }

// Triton has LLVM built in.
const BlameRules& rules_with(const Inquiry& inquiry, const std::string& layer) {
  const auto found = std::ranges::find(inquiry.rules, layer, &BlameRules::layer);
  return found == inquiry.rules.end() ? inquiry.rules.back() : *found;
}

std::string version_of_nvidias(const Traced& traced) {
  static const RE2 kVersion(R"(Cuda compilation tools, release [\d.]+, V([\d.]+))", RE2::Latin1);
  std::string version;
  for (const char* name : {"kernel.ptx", "ptxas.txt"}) {
    for (const auto& text : traced.each(name)) {
      RE2::PartialMatch(text, kVersion, &version);
    }
  }
  return version;
}

class ReleaseSearch {
 public:
  ReleaseSearch(Inquiry& inquiry, const std::string& layer)
      : inquiry_(inquiry),
        options_(inquiry.experiments->failing().options),
        toolchain_(inquiry.experiments->toolchain()),
        swaps_ptxas_(is_nvidias(layer) && toolchain_.language == Language::kPython),
        name_(compiler_of(inquiry, layer).first),
        version_(compiler_of(inquiry, layer).second),
        package_(rules_with(inquiry, layer).package),
        source_{.cache = options_.cache, .offline = inquiry.request.offline, .cache_bytes = UINT64_MAX} {
    if (is_nvidias(layer)) {
      package_ = contains(inquiry.traced.compiler.version, "NVRTC") ? "nvidia-cuda-nvrtc" : "nvidia-cuda-nvcc";
    } else if (!package_.empty()) {
      source_.python = compiler_variable(toolchain_, options_.settings).path;
    }
  }

  Effect run() {
    const auto newer = newer_releases();
    const Effect newest = newer.empty() ? Effect::kOther : try_release(newer.back());
    std::ptrdiff_t wrong = -1;
    for (std::ptrdiff_t right = std::ssize(newer) - 1; newest == Effect::kCures && right - wrong > 1;) {
      const std::ptrdiff_t middle = (wrong + right) / 2;
      (try_release(newer.at(middle)) == Effect::kCures ? right : wrong) = middle;
    }
    return newest;
  }

 private:
  std::vector<std::string> newer_releases() {
    if (package_.empty() || version_.empty()) {
      return {};
    }
    inquiry_.experiments->require_time();
    std::vector<std::string> newer;
    try {
      newer = list_releases(package_, source_);
    } catch (const std::runtime_error&) {
      source_.offline = true;
      newer = list_releases(package_, source_);
    }
    std::erase_if(newer, [&](const std::string& release) { return !is_newer_release(release, version_); });
    if (newer.empty()) {
      const std::string why = inquiry_.request.offline ? "none was downloaded" : "no index was reached";
      inquiry_.result.blame.evidence.push_back(
          {"A newer " + name_, source_.offline ? "not tried: " + why : "there is none"});
    }
    return newer;
  }

  [[nodiscard]] Control control_for(const InstalledRelease& release) const {
    if (!swaps_ptxas_) {
      Control control{.compiler = ReadyCompiler{.options = options_, .hold = release.hold}};
      control.compiler->options.settings = with_release(options_.settings, package_, release);
      return control;
    }
    const fs::path nvcc = with_release({}, package_, release).compilers.begin()->second;
    const std::string ptxas = nvcc.parent_path() / "ptxas";
    CompilerSwitch setting = inquiry_.rules.back().other_ptxas;
    for (auto& flag : setting.flags) {
      flag = replace_all(flag, "{}", ptxas);
    }
    for (auto& [name, value] : setting.environment) {
      value = replace_all(value, "{}", ptxas);
    }
    return inquiry_.control_for(setting);
  }

  Effect try_release(const std::string& version) {
    inquiry_.experiments->require_time();
    Blame& blame = inquiry_.result.blame;
    const std::string title = name_ + " " + version;
    InstalledRelease release;
    try {
      release = install_release(package_, version, source_);
    } catch (const std::runtime_error& error) {
      blame.evidence.push_back({"With " + title, "not tried: " + without_paths(first_line(error.what()))});
      return Effect::kOther;
    }
    Control control = control_for(release);
    control.description = title;
    const Effect effect = inquiry_.experiments->try_one(control, blame);
    if (effect == Effect::kCures) {
      blame.fixed_in = version;
      if (!swaps_ptxas_) {
        inquiry_.result.fixed = control.compiler;
        inquiry_.result.fixed->name = title;
      }
    }
    return effect;
  }

  Inquiry& inquiry_;
  const SweepOptions& options_;
  const ToolchainDescriptor& toolchain_;
  bool swaps_ptxas_;
  std::string name_;
  std::string version_;
  std::string package_;
  ReleaseSource source_;  // It evicts nothing: the cap on that cache is a bisection's to set.
};

}  // namespace

std::pair<std::string, std::string> compiler_of(const Inquiry& inquiry, const std::string& layer) {
  const CompilerInfo& compiler = inquiry.traced.compiler;
  if (is_nvidias(layer)) {
    return {layer == "nvvm" ? "NVVM" : layer, version_of_nvidias(inquiry.traced)};
  }
  const BlameRules& rules = rules_with(inquiry, layer);
  const auto version = compiler.versions.find(rules.package);
  const bool is_top = &rules == &inquiry.rules.front();
  return {layer == "llvm" ? "the LLVM of " + rules.name : rules.name,
          is_top || version == compiler.versions.end() ? without_paths(compiler.version) : version->second};
}

Effect try_newer_releases(Inquiry& inquiry, const std::string& layer) { return ReleaseSearch(inquiry, layer).run(); }

}  // namespace kassay
