#include "reports/projects.h"

#include <re2/re2.h>

#include <map>

#include "harness/support/text.h"

namespace kassay {

std::optional<Project> project_to_tell(const Blame& blame) {
  static const Project kLlvm{"LLVM", "https://github.com/llvm/llvm-project/issues"};
  static const Project kNvidia{"NVIDIA", "https://developer.nvidia.com/bugs"};
  static const std::map<std::string, Project> kByLayer{
      {"helion", {"Helion", "https://github.com/pytorch/helion/issues"}},
      {"triton", {"Triton", "https://github.com/triton-lang/triton/issues"}},
      {"tilelang", {"TileLang", "https://github.com/tile-ai/tilelang/issues"}},
      {"inductor", {"PyTorch", "https://github.com/pytorch/pytorch/issues"}},
      {"llvm", kLlvm},
      {"nvvm", kNvidia},
      {"ptxas", kNvidia}};
  // g++ gives the name that it was called by, and its packager in brackets.
  static const RE2 kGcc(R"((?i)\bg\+\+|\bgcc\b|c\+\+\S* \()");
  if (const auto found = kByLayer.find(blame.layer); found != kByLayer.end()) {
    return found->second;
  }
  if (blame.layer == "host" && contains(blame.compiler, "clang")) {
    return kLlvm;
  }
  if (blame.layer == "host" && RE2::PartialMatch(blame.compiler, kGcc)) {
    return Project{"GCC", "https://gcc.gnu.org/bugzilla/"};
  }
  return std::nullopt;
}

std::string language_of(const std::string& toolchain) {
  static const std::map<std::string, std::string> kNames{
      {"host", "C++"},      {"cuda", "CUDA C++"},     {"triton", "Triton"}, {"gluon", "Gluon"},
      {"helion", "Helion"}, {"tilelang", "TileLang"}, {"torch", "PyTorch"}};
  const auto found = kNames.find(toolchain);
  return found == kNames.end() ? toolchain : found->second;
}

std::string with_compiler_name(const std::string& toolchain, const std::string& version) {
  static const RE2 kBare(R"(v?\d\S*)");
  if (toolchain == "host" || toolchain == "cuda" || toolchain.empty() || !RE2::FullMatch(version, kBare)) {
    return version;
  }
  return language_of(toolchain == "gluon" ? "triton" : toolchain) + " " + version;
}

}  // namespace kassay
