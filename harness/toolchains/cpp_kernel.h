#pragma once

#include "harness/suite/spelling.h"
#include "harness/toolchains/flags.h"
#include "harness/toolchains/toolchain.h"

namespace kassay {

// What the host, nvcc and NVRTC toolchains have in common.

// Each param as a macro's name and text. One that is null stays undefined.
std::vector<std::pair<std::string, std::string>> kernel_macros(const Invocation& invocation, Language language);
// Whether a macro, the entry or a flag names this dtype.
bool mentions_dtype(const Invocation& invocation, DType dtype, Language language);
// The text that is compiled for a CUDA kernel. The macros follow CUDA's own headers, which use names such as T.
std::string cuda_translation_unit(const Invocation& invocation);

// Covers the compiler, the request, the source with its includes, and other files that the flags name.
std::string cpp_cache_key(const CompileJob& job, const CompilerInfo& compiler, const std::string& includes_digest,
                          ContentHashes& contents);

// Toolchain::probe for a C++ or CUDA compiler.
Binary compile_trivial_kernel(Toolchain& toolchain, const CompileJob& job);

// A plan's parameters: every arg that is passed, in order.
Json plan_parameters(const Invocation& invocation);

}  // namespace kassay
