#include "harness/repro/cpp_driver.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/repro/cpp_memory.h"
#include "harness/repro/cpp_reference.h"
#include "harness/repro/listing.h"
#include "harness/suite/spelling.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr const char* kCppAllocate = R"(template <class T> T* allocate(long count, int poison) {
  void* block = nullptr;
  if (posix_memalign(&block, 256, count * sizeof(T) + 2 * GUARD) != 0) std::exit(2);
  return (T*)((char*)std::memset(block, poison, count * sizeof(T) + 2 * GUARD) + GUARD);
}
struct Pointer { void* address; template <class T> operator T*() const { return (T*)address; } };
)";

constexpr const char* kCudaCopies = R"(void must(cudaError_t error, const char* label = "CANNOT RUN", int status = 2) {
  if (error != cudaSuccess) std::printf("%s: %s\n", label, cudaGetErrorString(error)), std::exit(status);
}
template <class T> T* transfer(T* from, long count, T* to = nullptr) {  // By default, to new memory on the GPU.
  if (!to) must(cudaMalloc(&to, count * sizeof(T) + 2 * GUARD)), to += GUARD / sizeof(T);
  must(cudaMemcpy((char*)to - GUARD, (char*)from - GUARD, count * sizeof(T) + 2 * GUARD, cudaMemcpyDefault));
  return to;
}
)";

constexpr const char* kCudaContention = R"(__device__ float sink;
__global__ void starve_each_scheduler_in_turn() {  // Warps beside it fall out of step, as they are free to.
  unsigned warp;
  asm volatile("mov.u32 %0, %%warpid;" : "=r"(warp));
  float f[8] = {sink, 1, 2, 3, 4, 5, 6, 7};
  for (const long long began = clock64(); clock64() - began < 1 << 21;)
    if (clock64() / 8192 % 4 != warp % 4) __nanosleep(200);
    else for (int i = 0; i < 512; ++i) for (float& x : f) x = x * x + x;
  for (float x : f) sink += x;
}
void contend(cudaStream_t stream = nullptr, int blocks = 0) {
  must(cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0));
  must(cudaFuncSetAttribute(starve_each_scheduler_in_turn, cudaFuncAttributePreferredSharedMemoryCarveout, 100));
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)), must(cudaDeviceSynchronize());
  starve_each_scheduler_in_turn<<<blocks, 512, 0, stream>>>();
}
)";

constexpr const char* kCppLoad = R"(template <class T> T* load(const char* name, long count) {
  T* values = allocate<T>(count, 0);
  std::FILE* file = std::fopen(name, "rb");
  if (!file || (long)std::fread(values, sizeof(T), count, file) != count) std::perror(name), std::exit(2);
  return std::fclose(file), values;
}
)";

constexpr const char* kCppSum = R"(template <class Term> double sum(long count, Term term) {
  volatile double total = 0;  // Keeps the optimiser out of the reference.
  for (long i = 0; i < count; ++i) total = total + term(i);
  return total;
}
)";

// Comma-separated. A long list goes on lines of its own.
std::string wrapped_list(const std::vector<std::string>& items) {
  if (auto one_line = fmt::format("{}", fmt::join(items, ", ")); one_line.size() <= 70) {
    return one_line;
  }
  std::string text;
  std::size_t width = 0;
  for (const auto& item : items) {
    if (text.empty() || width + item.size() > 105) {
      text += "\n    ";
      width = 0;
    } else {
      text += ' ';
    }
    text += item + ",";
    width += item.size() + 2;
  }
  return text + "\n  ";
}

// The body of launch_and_check(), for one variant.
class LaunchAndCheck {
 public:
  explicit LaunchAndCheck(const ProgramSpec& spec)
      : spec_(spec), language_(spec.invocation->suite->kernel.descriptor->language) {}

  Listing write() {
    for (const auto& allocation : spec_.allocations) {
      allocate(allocation);
    }
    for (const auto& arg : spec_.invocation->args) {
      if (const auto input = spec_.inputs.find(arg.name()); input != spec_.inputs.end()) {
        const auto value = element_of(input->second, arg.name() + "_values");
        out_.add("  for (long i = 0; i < {}; ++i) {} = {};", input->second.count, cpp_element(arg, "i"),
                 stored(arg, value));
      }
    }
    out_.append(computed_references());
    launch();
    std::ranges::for_each(spec_.checks, [&](const TensorCheck& check) { compare(check); });
    for (const auto& allocation : spec_.allocations) {
      if (spec_.symptom.kind == Symptom::Kind::kGuardBand && is_watched(allocation)) {
        compare_guard_bands(allocation);
      }
    }
    return out_;
  }

 private:
  [[nodiscard]] bool on_gpu() const { return language_ == Language::kCudaCpp; }
  [[nodiscard]] bool is_watched(const Allocation& allocation) const {
    return spec_.symptom.arg.empty() || allocation.holds(spec_.symptom.arg);
  }

  // A poisoned byte is no bool.
  [[nodiscard]] std::string type_of(DType dtype) const {
    return dtype == DType::kBool ? "unsigned char" : spell_dtype(dtype, language_);
  }

  [[nodiscard]] std::string stored(const Arg& arg, const std::string& value) const {
    return is_narrow_float(arg.dtype) ? fmt::format("{}(float({}))", type_of(arg.dtype), value) : value;
  }

  static std::string variable_of(const Allocation& allocation) {
    return allocation.is_plain() ? variable_name(allocation.members.front()->name())
                                 : allocation.members.front()->name() + "_memory";
  }

  static std::int64_t count_of(const Allocation& allocation) {
    return allocation.is_plain() ? allocation.bytes / bytes_of(allocation.members.front()->dtype) : allocation.bytes;
  }

  void allocate(const Allocation& allocation) {
    const auto name = variable_of(allocation);
    const std::string type = allocation.is_plain() ? type_of(allocation.members.front()->dtype) : "char";
    if (allocation.page_edge) {
      out_.add("  auto* {} = reserve_addresses<{}>({}, {});", name, type, allocation.bytes, *allocation.page_edge);
    } else {
      out_.add("  auto* {} = allocate<{}>({}, {:#x});", name, type, count_of(allocation), allocation.poison);
    }
    if (allocation.page_edge && !allocation.sparse) {
      out_.add("  map_pages({}, {}, {:#x});", name, allocation.bytes, allocation.poison);
    }
    for (const Arg* arg : allocation.members) {
      if (!allocation.is_plain()) {
        out_.add("  auto* {} = ({}*)({} + {});", variable_name(arg->name()), type_of(arg->dtype), name,
                 arg->at - allocation.start);
      }
      if (allocation.sparse) {
        out_.add("  for (long i = 0; i < {}; ++i) map_pages(&{}, {}, {:#x});", element_count(arg->shape),
                 cpp_element(*arg, "i"), bytes_of(arg->dtype), allocation.poison);
      }
    }
  }

  // An expression of `i`, after any declaration that it needs.
  std::string element_of(const NumberList& values, const std::string& name) {
    if (values.form == NumberList::Form::kConstant) {
      return cpp_literal(values.numbers.front(), values.carrier);
    }
    if (values.form == NumberList::Form::kPattern) {
      return values.pattern.formula();
    }
    const auto type = spell_dtype(values.carrier, language_);
    if (values.form == NumberList::Form::kListed) {
      std::vector<std::string> literals;
      literals.reserve(values.numbers.size());
      for (const auto& number : values.numbers) {
        literals.push_back(cpp_literal(number, values.carrier));
      }
      out_.add("  const {} {}[] = {{{}}};", type, name, wrapped_list(literals));
    } else {
      out_.add("  const {0}* {1} = load<{0}>(\"{2}\", {3});", type, name, values.file, values.count);
    }
    return name + "[i]";
  }

  // Before the launch, which may change the inputs.
  [[nodiscard]] Listing computed_references() const {
    Listing references;
    for (const auto& check : spec_.checks) {
      if (check.computed) {
        references.add("  auto* {}_expected = allocate<double>({}, 0);", check.arg->name(), check.count);
        references.add("  for (long i = 0; i < {}; ++i)\n    {}_expected[i] = {};", check.count, check.arg->name(),
                       *cpp_reference(*spec_.invocation, *check.arg));
      }
    }
    return references;
  }

  [[nodiscard]] std::string argument(const Arg& arg) const {
    if (arg.absent) {
      return fmt::format("/*{}=*/{}", arg.name(), arg.spec->shape ? "nullptr" : stored(arg, "0"));
    }
    if (arg.scalar) {
      const auto literal = cpp_literal(decimal_text(*arg.scalar, 0), arg.scalar->dtype);
      return fmt::format("/*{}=*/{}", arg.name(), stored(arg, literal));
    }
    if (!on_gpu()) {
      return fmt::format("Pointer{{{}}}", variable_name(arg.name()));
    }
    const auto& allocation =
        *std::ranges::find_if(spec_.allocations, [&](const Allocation& each) { return each.holds(arg.name()); });
    return fmt::format("Pointer{{{}_gpu{}}}", variable_of(allocation),
                       allocation.is_plain() ? "" : fmt::format(" + {}", arg.at - allocation.start));
  }

  void launch() {
    std::vector<std::string> arguments;
    for (const auto& arg : spec_.invocation->args) {
      if (arg.spec->role != Role::kHidden) {
        arguments.push_back(argument(arg));
      }
    }
    for (const auto& allocation : spec_.allocations) {
      if (on_gpu() && allocation.page_edge) {
        out_.add("  auto* {0}_gpu = same_pages_on_gpu({0}, {1}, {2});", variable_of(allocation), allocation.bytes,
                 *allocation.page_edge);
      } else if (on_gpu()) {
        out_.add("  auto* {0}_gpu = transfer({0}, {1});", variable_of(allocation), count_of(allocation));
      }
    }
    if (!spec_.symptom.compares()) {
      out_.add(R"(  if (first) std::puts("launching; expected: it returns"), std::fflush(stdout);)");
    }
    if (spec_.symptom.kind == Symptom::Kind::kHang) {
      out_.add("  alarm({});  // Ends the program if the kernel does not.", std::ceil(spec_.symptom.seconds));
    }
    if (on_gpu()) {
      launch_on_gpu(arguments);
    } else {
      out_.add("  auto* volatile kernel = &::{};  // So that it is not inlined, or folded with these inputs.",
               spec_.invocation->kernel.entry);
      out_.add("  kernel({});", fmt::join(arguments, ", "));
    }
  }

  // The buffers hold zeros until `stream` gets to them.
  void delay_inputs() {
    for (const auto& allocation : spec_.allocations) {
      out_.add("  auto* {0}_late = transfer({0}, {1});", variable_of(allocation), count_of(allocation));
      out_.add("  must(cudaMemset({}_gpu, 0, {}));", variable_of(allocation), allocation.bytes);
    }
    out_.add("  const cudaStream_t stream = busy_stream();");
    for (const auto& allocation : spec_.allocations) {
      out_.add("  must(cudaMemcpyAsync({0}_gpu, {0}_late, {1}, cudaMemcpyDefault, stream));", variable_of(allocation),
               allocation.bytes);
    }
  }

  void launch_on_gpu(std::vector<std::string> arguments) {
    const auto& kernel = spec_.invocation->kernel;
    if (spec_.symptom.needs_late_inputs) {
      delay_inputs();
    }
    if (const auto& word = spec_.symptom.shared_poison) {
      out_.add("  poison_shared_memory({:#x});", *word);
    }
    if (spec_.symptom.needs_contention) {
      out_.add("  contend();");
    }
    if (!kernel.launcher.empty()) {
      arguments.emplace_back(spec_.symptom.needs_late_inputs ? "stream" : "/*stream=*/nullptr");
      out_.add(
          "  if (int status = ::{}({}))\n    std::printf(\"\\nFAIL: the kernel's launcher returned %d\\n\", status), "
          "std::exit(1);",
          kernel.launcher, fmt::join(arguments, ", "));
    } else {
      if (kernel.shared_bytes > 48 << 10) {
        out_.add("  must(cudaFuncSetAttribute(::{}, cudaFuncAttributeMaxDynamicSharedMemorySize, {}));", kernel.entry,
                 kernel.shared_bytes);
      }
      out_.add("  ::{}<<<dim3({}), dim3({}), {}>>>({});", kernel.entry, fmt::join(kernel.grid, ", "),
               fmt::join(kernel.block, ", "), kernel.shared_bytes, fmt::join(arguments, ", "));
      out_.add("  must(cudaPeekAtLastError());");
    }
    out_.add(R"(  must(cudaDeviceSynchronize(), "\nFAIL: the kernel did not finish", 1);)");
    for (const auto& allocation : spec_.allocations) {
      if (!spec_.symptom.compares() || !is_watched(allocation)) {
        continue;
      }
      if (allocation.page_edge) {
        out_.add("  copy_pages({0}, {0}_gpu, {1}, cudaMemcpyDeviceToHost);", variable_of(allocation), allocation.bytes);
      } else {
        out_.add("  transfer({0}_gpu, {1}, {0});", variable_of(allocation), count_of(allocation));
      }
    }
  }

  // Returns sum `i`.
  std::string add_up(const TensorCheck& check, const std::string& element) {
    const WeightedSums& sums = *check.sums;
    const auto& name = check.arg->name();
    std::string line = "0";
    if (sums.line != Bias::Line::kWhole) {
      line = fmt::format("i {} {}", sums.line == Bias::Line::kRow ? '/' : '%', sums.columns);
    }
    const auto weight = element_of(sums.weights, name + "_weights");
    out_.add("  auto* {}_sums = allocate<double>({}, 0);  // A bias that hides in each element shows in these.", name,
             check.count);
    out_.add("  for (long i = 0; i < {0}; ++i) if ({1} != 0) {2}_sums[{3}] += {1} * double({4});", sums.weights.count,
             weight, name, line, element);
    return name + "_sums[i]";
  }

  void compare(const TensorCheck& check) {
    const Arg& arg = *check.arg;
    auto actual = cpp_number(
        arg, cpp_element(arg, check.positions ? element_of(*check.positions, arg.name() + "_defined") : "i"));
    if (check.sums) {
      actual = add_up(check, actual);
    } else if (check.unordered) {
      out_.add("  auto* {}_sorted = allocate<long double>({}, 0);  // Any order will do.", arg.name(), check.count);
      out_.add("  for (long i = 0; i < {}; ++i) {}_sorted[i] = {};", check.count, arg.name(), actual);
      out_.add(
          "  for (auto* run = {0}_sorted; run < {0}_sorted + {1}; run += {2})\n"
          "    std::sort(run, run + {2}, [](auto x, auto y) {{ return x < y || (x == x && y != y); }});",
          arg.name(), check.count, check.sorted_run);
      actual = arg.name() + "_sorted[i]";
    }
    std::string expected;
    if (check.high) {
      expected = element_of(check.low, arg.name() + "_low");
      expected += ", " + element_of(*check.high, arg.name() + "_high");
    } else if (!check.computed) {
      expected = element_of(check.low, arg.name() + "_expected");
    } else if (check.tolerance > 0) {
      expected = fmt::format("{0}_expected[i] - {1:.2g}, {0}_expected[i] + {1:.2g}", arg.name(), check.tolerance);
    } else {
      expected = arg.name() + "_expected[i]";
      expected = arg.dtype == DType::kF32 ? fmt::format("float({})", expected) : cpp_number(arg, stored(arg, expected));
    }
    const auto& name = check.sums ? check.sums->name : arg.name();
    out_.add("  for (long i = 0; i < {}; ++i) expect(\"{}\", i, {}, {});", check.count, name, actual, expected);
  }

  void compare_guard_bands(const Allocation& allocation) {
    for (const Arg* arg : allocation.members) {
      out_.add("  for (long i = 0; i < {}; ++i) std::memset((void*)&{}, {:#x}, {});  // Only these may be written.",
               element_count(arg->shape), cpp_element(*arg, "i"), allocation.poison, bytes_of(arg->dtype));
    }
    out_.add(
        "  for (long i = -GUARD; i < {0} + GUARD; ++i) expect(\"guard band of {1}: byte \", i, ((unsigned "
        "char*){1})[i], {2:#x});",
        allocation.bytes, variable_of(allocation), allocation.poison);
  }

  const ProgramSpec& spec_;
  Language language_;
  Listing out_;
};

std::string cpp_expect(const std::vector<TensorCheck>& checks) {
  const auto any = [&](const auto& test) { return std::ranges::any_of(checks, test); };
  const bool ranged = any([](const TensorCheck& check) { return check.high || check.tolerance > 0; });
  const bool is_wide =
      any([](const TensorCheck& check) { return bytes_of(check.arg->dtype) == 8 || !is_float(check.arg->dtype); });
  const int digits = is_wide ? 19 : 9;
  const char* high = ranged ? "high" : "expected";
  const char* low = ranged ? "low" : "expected";
  Listing out;
  out.add("long wrong = 0;");
  out.add("void expect(const char* name, long i, long double actual, long double {}) {{",
          ranged ? "low, long double high" : "expected");
  out.add("  bool right = {};", ranged ? "low <= actual && actual <= high" : "actual == expected");
  if (any([](const TensorCheck& check) { return check.signed_zeros; })) {
    out.add(
        "  if (actual == 0 && {0} == {1} && std::signbit({0}) == std::signbit({1}))\n"
        "    right = right && std::signbit(actual) == std::signbit({0});",
        low, high);
  }
  if (any([](const TensorCheck& check) { return check.special; })) {
    out.add("  if (std::isnan(actual)) right = std::isnan({}){};", low,
            ranged ? " || (low == -INFINITY && high == INFINITY)" : "");
  }
  const auto number = fmt::format("%.{}Lg", digits);
  const auto wanted = ranged ? number + " to " + number : number;
  out.add(R"(  if (!right && ++wrong <= 5) std::printf("%s[%ld]: expected {}, actual {}\n", name, i, {}, actual);)",
          wanted, number, ranged ? "low, high" : "expected");
  out.add("}");
  if (ranged && any([](const TensorCheck& check) { return !check.high && check.tolerance == 0; })) {
    out.add(
        "void expect(const char* name, long i, long double actual, long double exact) { expect(name, i, actual, exact, "
        "exact); }");
  }
  return out.text();
}

// run.sh looks for these very lines. Each starts afresh, in case the kernel left a line unfinished.
std::string cpp_main(const ProgramSpec& spec) {
  Listing out;
  out.add("int main() {");
  const int launches = spec.style.launches;
  if (!spec.symptom.compares()) {
    if (launches > 1) {
      out.add("  for (int launch = 0; launch < {}; ++launch) repro::launch_and_check(launch == 0);", launches);
    } else {
      out.add("  repro::launch_and_check(true);");
    }
    out.add(R"(  std::puts("\nPASS: the kernel returned");)");
  } else if (launches > 1) {
    out.add("  int failed = 0;");
    out.add("  for (int launch = 0; launch < {}; ++launch) {{", launches);
    out.add(
        "    const long before = repro::wrong;\n    repro::launch_and_check();\n    failed += repro::wrong > before;\n "
        " }");
    out.add(R"(  std::printf("\n%s: %d of {} launches were wrong\n", failed ? "FAIL" : "PASS", failed);)", launches);
    out.add("  return failed > 0;");
  } else {
    out.add("  repro::launch_and_check();");
    out.add(R"(  std::printf("\n%s: %ld wrong\n", repro::wrong ? "FAIL" : "PASS", repro::wrong);)");
    out.add("  return repro::wrong > 0;");
  }
  out.add("}");
  return out.text();
}

}  // namespace

std::string cpp_driver(const ProgramSpec& fault, const ProgramSpec& control) {
  const auto body = merged_listing(LaunchAndCheck(fault).write(), LaunchAndCheck(control).write());
  auto checks = fault.checks;
  checks.insert(checks.end(), control.checks.begin(), control.checks.end());
  const auto if_used = [&](const char* use, const std::string& helper) { return contains(body, use) ? helper : ""; };
  const auto helpers = kCppAllocate + if_used("must(", kCudaCopies) + cpp_memory_helpers(body) +
                       if_used("contend(", kCudaContention) + if_used(" load<", kCppLoad) + if_used("sum(", kCppSum) +
                       if_used("expect(", cpp_expect(checks));

  Listing head;
  head.add("\n// The rest only calls the kernel and checks what it did.");
  for (const auto& param : fault.invocation->kernel.params.items()) {
    // Only a name that the code below, or a header, might use.
    if (param.key().size() < 3 || identifiers_in(helpers + body).contains(param.key()) ||
        std::ranges::any_of(param.key(), [](char letter) { return letter >= 'a' && letter <= 'z'; })) {
      head.add("#undef {}", param.key());
    }
  }
  const auto names = identifiers_in(helpers + body);
  for (const auto& [header, uses] :
       {std::pair{"algorithm", "sort"},
        {"cmath", "NAN INFINITY isnan signbit fabs fmax fmin exp sqrt log tanh"},
        {"cstdint", "INT64_MIN int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t"},
        {"cstdio", "allocate"},
        {"cstdlib", "allocate"},
        {"cstring", "allocate"},
        {"cuda.h", "cuMemMap"},
        {"set", "reserve_addresses"},
        {"sys/mman.h", "reserve_addresses"},
        {"unistd.h", "alarm reserve_addresses"}}) {
    if (std::ranges::any_of(identifiers_in(uses), [&](const std::string& use) { return names.contains(use); })) {
      head.add("#include <{}>", header);
    }
  }
  head.add("#ifndef GUARD\n#define GUARD {}  // Bytes of poison on each side of a buffer. A sanitizer wants 0.\n#endif",
           fault.guard_bytes);
  return fmt::format("{}\nnamespace repro {{\n{}\nvoid launch_and_check({}) {{\n{}}}\n}}  // namespace repro\n\n{}",
                     head.text(), helpers, fault.symptom.compares() ? "" : "bool first", body, cpp_main(fault));
}

}  // namespace kassay
