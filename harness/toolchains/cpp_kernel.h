#pragma once

#include "harness/suite/spelling.h"
#include "harness/toolchains/toolchain.h"

namespace kassay {

// What the host, nvcc and NVRTC toolchains have in common.

// Each param as a macro's name and text. One that is null stays undefined.
std::vector<std::pair<std::string, std::string>> kernel_macros(const Invocation& invocation, Language language);
// Whether a macro, the entry or a flag names this dtype.
bool mentions_dtype(const Invocation& invocation, DType dtype, Language language);
// The suite's `include` folders, then those that its flags name.
std::vector<fs::path> include_folders(const Invocation& invocation);
// The kernel's source, and headers that its flags include before it.
std::vector<fs::path> kernel_sources(const Invocation& invocation);
// Of those sources, and of every header that they could reach in those folders.
std::string includes_digest(const Invocation& invocation, ContentHashes& contents);
// The text that is compiled for a CUDA kernel. The macros follow CUDA's own headers, which use names such as T.
std::string cuda_translation_unit(const Invocation& invocation);

// Covers the compiler, the request, the source with its includes, and other files that the flags name.
std::string cpp_cache_key(const CompileJob& job, const CompilerInfo& compiler, const std::string& includes_digest,
                          ContentHashes& contents);

// Runs a command-line compiler, which must write `output`; the result holds that file. If it also writes a make
// rule to `rule`, the result can be cached.
Binary run_compiler(std::vector<std::string> words, const Invocation& invocation, const fs::path& output,
                    const fs::path& rule, const ToolchainSetup& setup);

// A plan's parameters: every arg that is passed, in order.
Json plan_parameters(const Invocation& invocation);

}  // namespace kassay
