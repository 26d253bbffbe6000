#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/repro/cpp_driver.h"
#include "harness/repro/cpp_name_clashes.h"
#include "harness/repro/cpp_reference.h"
#include "harness/repro/headers.h"
#include "harness/repro/listing.h"
#include "harness/repro/paths.h"
#include "harness/repro/program.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/toolchains/cpp_kernel.h"

namespace kassay {
namespace {

// Enough of dtypes.h for most kernels, in a sixth of its length.
constexpr const char* kShortHalf =
    "struct half { _Float16 bits; half() = default; half(float x) : bits(x) {} operator float() const { return bits; } "
    "};\n";
constexpr const char* kShortBfloat = R"(struct bfloat16 {
  unsigned short bits;
  bfloat16() = default;
  bfloat16(float x) { auto u = __builtin_bit_cast(unsigned, x); bits = x != x ? 0x7fff : (u + 0x7fff + (u >> 16 & 1)) >> 16; }
  operator float() const { return __builtin_bit_cast(float, unsigned(bits) << 16); }
};
)";

// A variant's flags, less those for headers and sources, which come along in the program.
struct SortedFlags {
  std::vector<std::string> kept;
  std::vector<std::string> left_out;
};

SortedFlags sort_flags(const Invocation& invocation) {
  static const RE2 kSearch("(?:-I|-isystem|-iquote|--include-path)(.*)");
  const auto sources = kernel_sources(invocation);
  const auto comes_along = [&](const std::string& name) {
    return std::ranges::any_of(sources, [&](const fs::path& source) { return source.string().ends_with(name); });
  };
  const auto& flags = invocation.kernel.flags;
  SortedFlags sorted;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    const bool forces = (flags[i] == "-include" || flags[i] == "--pre-include") && i + 1 < flags.size();
    if (std::string folder; RE2::FullMatch(flags[i], kSearch, &folder)) {
      if (folder.empty()) {
        ++i;
      }
    } else if (forces && comes_along(flags[i + 1])) {
      ++i;
    } else if (!contains(flags[i], ".") || !comes_along(flags[i])) {
      auto& list = without_paths(flags[i]) == flags[i] ? sorted.kept : sorted.left_out;
      list.push_back(flags[i]);
    }
  }
  return sorted;
}

std::vector<std::string> compile_words(const ProgramRequest& request, const Invocation& invocation, Language language,
                                       bool needs_driver_library) {
  const bool launches = request.symptom.launches();
  const auto flags = sort_flags(invocation).kept;
  std::vector<std::string> words;
  if (language == Language::kHostCpp) {
    words = {"-std=c++20", "-fPIC", "-pthread"};
    if (std::ranges::none_of(flags, [](const std::string& flag) { return flag.starts_with("-O"); })) {
      words.emplace_back("-O2");
    }
    for (const auto& [name, value] : kernel_macros(invocation, language)) {
      words.push_back(fmt::format("-D{}={}", name, value));
    }
    if (contains(request.symptom.message, "undefined")) {
      words.emplace_back("-Wl,-z,defs");
    }
    if (!launches) {
      words.emplace_back("-shared");
    }
  } else {
    // -arch=sm_90a would also compile for plain sm_90, which lacks some instructions.
    words = {"-std=c++17", "-gencode",
             fmt::format("arch={},code={}", replace_all(request.arch, "sm_", "compute_"), request.arch)};
    if (!launches) {
      words.emplace_back(invocation.kernel.launcher.empty() ? "-cubin" : "-c");
    } else if (needs_driver_library) {
      words.emplace_back("-lcuda");
    }
  }
  // A warning about the code that calls the kernel must not stop the program.
  std::ranges::copy_if(flags, std::back_inserter(words),
                       [&](const std::string& flag) { return !launches || !flag.starts_with("-Werror"); });
  return words;
}

// In the file rather than on the command line, where a macro such as T would reach nvcc's own headers.
Listing cuda_macros(const Invocation& invocation) {
  Listing macros;
  for (const auto& [name, value] : kernel_macros(invocation, Language::kCudaCpp)) {
    macros.add("#define {} {}", name, value);
  }
  return macros;
}

// A template is compiled only if something asks for it.
Listing instance_of(const Invocation& invocation) {
  Listing instance;
  if (invocation.kernel.launcher.empty() && contains(invocation.kernel.entry, "<")) {
    instance.add("const void* repro_instance() {{ return (const void*)&{}; }}", invocation.kernel.entry);
  }
  return instance;
}

std::string cuda_type_headers(const std::string& uses) {
  std::string includes;
  for (const auto& [type, header] :
       {std::pair{"__half", "cuda_fp16.h"}, {"__nv_bfloat16", "cuda_bf16.h"}, {"__nv_fp8", "cuda_fp8.h"}}) {
    if (contains(uses, type)) {
      includes += fmt::format("#include <{}>\n", header);
    }
  }
  return includes;
}

std::string without_our_names(const std::string& text) {
  return replace_all(replace_all(replace_all(text, "kassay::", "narrow::"), "namespace kassay", "namespace narrow"),
                     "kassay_", "nf_");
}

// The kernel with its headers, after the narrow types that `uses` names.
std::string kernel_text(const ProgramRequest& request, const std::string& uses, ReproFiles& files) {
  const Invocation& invocation = request.fault.invocation;
  auto folders = include_folders(invocation);
  folders.push_back(data_folder() / "include");
  auto sources = kernel_sources(invocation);
  if (sources.empty()) {
    throw std::runtime_error("the kernel's source is gone");
  }
  std::ranges::rotate(sources, sources.begin() + 1);
  auto text = with_local_headers(sources, folders, request.style.copied, files);
  if (!contains(uses, "kassay::")) {
    return text;
  }
  if (request.style.faithful || contains(uses, "kassay::e") || contains(text, "kassay") ||
      files.contains("include/dtypes.h")) {
    sources.insert(sources.begin(), folders.back() / "kassay/dtypes.h");
    return with_local_headers(sources, folders, request.style.copied, files);
  }
  std::string types;
  if (contains(uses, "kassay::half")) {
    types += kShortHalf;
  }
  if (contains(uses, "kassay::bfloat16")) {
    types += kShortBfloat;
  }
  types += "template <class Narrow> Narrow& operator+=(Narrow& x, float y) { return x = x + y; }\n";
  return fmt::format("namespace narrow {{\n{}}}\n\n{}", types, text);
}

}  // namespace

Program write_cpp_program(const ProgramRequest& request) {
  const Invocation& fault = request.fault.invocation;
  const Invocation& control = (request.control != nullptr ? *request.control : request.fault).invocation;
  const Language language = fault.suite->kernel.descriptor->language;
  const bool cuda = language == Language::kCudaCpp;
  Program program{.name = cuda ? "repro.cu" : "repro.cpp", .needs_gpu = cuda && request.symptom.launches()};

  const auto spec_of = [&](const ProgramVariant& which) {
    const auto can_compute = [&](const Arg& arg) { return cpp_reference(which.invocation, arg).has_value(); };
    return make_program_spec(which.invocation, which.drawn ? &*which.drawn : nullptr, request.symptom, request.style,
                             can_compute, program.files);
  };
  const ProgramSpec fault_spec = spec_of(request.fault);
  const ProgramSpec control_spec = request.control != nullptr ? spec_of(*request.control) : fault_spec;
  program.exact = fault_spec.exact;
  const auto driver = request.symptom.launches() ? cpp_driver(fault_spec, control_spec)
                                                 : merged_listing(instance_of(fault), instance_of(control));
  const auto macros = cuda ? merged_listing(cuda_macros(fault), cuda_macros(control)) : "";

  const auto uses =
      fmt::format("{} {} {} {}", driver, macros, fmt::join(compile_words(request, fault, language, false), " "),
                  fmt::join(compile_words(request, control, language, false), " "));
  auto kernel = kernel_text(request, uses, program.files);
  if (request.symptom.launches()) {
    kernel = without_name_clashes(kernel, fault.kernel, driver);
  }

  const char* what_run_sh_does = request.symptom.launches() ? "builds and runs" : "builds";
  const auto includes = cuda ? cuda_type_headers(uses) : "";
  const auto text = fmt::format("// {}\n// run.sh {} this file.\n{}{}\n{}{}", comment_text(request.title),
                                what_run_sh_does, includes, macros, kernel, driver);
  const bool needs_driver_library = contains(driver, "cuMemMap") ||
                                    (contains(kernel, "cuTensorMapEncode") && !contains(kernel, "GetDriverEntryPoint"));
  program.fault_words = compile_words(request, fault, language, needs_driver_library);
  program.control_words = compile_words(request, control, language, needs_driver_library);
  if (contains(macros + driver, "#ifdef CONTROL")) {
    program.control_words.emplace_back("-DCONTROL");
  }
  for (auto* words : {&program.fault_words, &program.control_words}) {
    std::ranges::transform(*words, words->begin(), without_our_names);
  }
  program.files[program.name] = text;
  for (auto& [name, contents] : program.files) {
    if (!name.ends_with(".bin")) {
      contents = without_our_names(contents);
    }
  }
  for (const auto& flag : sort_flags(fault).left_out) {
    program.notes.push_back(fmt::format("The flag {} names a local file, and was left out.", without_paths(flag)));
  }
  return program;
}

}  // namespace kassay
