#include "harness/toolchains/cpp_kernel.h"

#include <fmt/format.h>

#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/toolchains/processor.h"

namespace kassay {

std::vector<std::pair<std::string, std::string>> kernel_macros(const Invocation& invocation, Language language) {
  std::vector<std::pair<std::string, std::string>> macros;
  for (const auto& param : invocation.kernel.params.items()) {
    if (!param.value().is_null()) {
      macros.emplace_back(param.key(), replace_all(spell(param.value(), language), "\n", " "));
    }
  }
  return macros;
}

bool mentions_dtype(const Invocation& invocation, DType dtype, Language language) {
  const std::string name = spell_dtype(dtype, language);
  const auto has_name = [&](const std::string& text) { return contains(text, name); };
  return has_name(invocation.kernel.entry) || std::ranges::any_of(invocation.kernel.flags, has_name) ||
         std::ranges::any_of(kernel_macros(invocation, language),
                             [&](const auto& macro) { return has_name(macro.second); });
}

std::string cuda_translation_unit(const Invocation& invocation) {
  std::string text;
  for (const auto& [dtype, header] :
       {std::pair{DType::kF16, "fp16"}, {DType::kBF16, "bf16"}, {DType::kE4M3, "fp8"}, {DType::kE5M2, "fp8"}}) {
    text += mentions_dtype(invocation, dtype, Language::kCudaCpp) ? fmt::format("#include <cuda_{}.h>\n", header) : "";
  }
  for (const auto& [name, value] : kernel_macros(invocation, Language::kCudaCpp)) {
    text += fmt::format("#ifndef {0}\n#define {0} {1}\n#endif\n", name, value);
  }
  return text + fmt::format("#include \"{}\"\n", invocation.suite->kernel.source);
}

std::string cpp_cache_key(const CompileJob& job, const CompilerInfo& compiler, const std::string& includes_digest,
                          ContentHashes& contents) {
  const Invocation& invocation = job.invocation;
  Hasher key;
  key.add(compiler.identity)
      .add(invocation.binary_key())
      .add(job.arch)
      .add(job.purpose == Purpose::kCode ? "code" : "binary");
  key.add(includes_digest)
      .add(invocation.suite->file.parent_path().string())
      .add(dump_json(plan_parameters(invocation)));
  for (const auto& folder : invocation.suite->kernel.include) {
    key.add(folder.string());
  }
  for (const auto& file : files_in_flags(invocation)) {
    key.add(contents.of(file));
  }
  // As in -march=native. A cache may be shared between machines.
  if (std::ranges::any_of(flags_in_effect(invocation),
                          [](const std::string& flag) { return contains(flag, "native"); })) {
    key.add(processor_features());
  }
  return key.digest();
}

Binary compile_trivial_kernel(Toolchain& toolchain, const CompileJob& job) {
  const TemporaryFolder folder;
  const KernelSpec& kernel = job.invocation.suite->kernel;
  const bool is_host = kernel.descriptor->language == Language::kHostCpp;
  auto suite =
      std::make_shared<Suite>(Suite{.file = folder.path() / "trivial.yaml", .kernel = kernel_of(*kernel.descriptor)});
  suite->kernel.source = folder.path() / (is_host ? "trivial.cpp" : "trivial.cu");
  // clang is often installed without the standard headers that it looks for.
  const char* start = is_host ? "#include <cstdlib>\nextern \"C\"" : "extern \"C\" __global__";
  write_file(suite->kernel.source, fmt::format("{} void trivial(float* y) {{ *y += 1; }}\n", start));
  // With a launcher the compiler also links.
  const Invocation trivial{.suite = suite,
                           .kernel = {.entry = "trivial", .launcher = kernel.launcher ? "trivial" : ""}};
  return toolchain.compile({trivial, job.target, job.arch, job.purpose, job.timeout});
}

Json plan_parameters(const Invocation& invocation) {
  Json parameters = Json::array();
  for (const auto& arg : invocation.args) {
    if (arg.spec->role != Role::kHidden) {
      parameters.push_back({{"arg", arg.name()}});
    }
  }
  return parameters;
}

}  // namespace kassay
