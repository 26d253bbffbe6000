#include "harness/repro/cross_checks.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/repro/compilers.h"
#include "harness/repro/run_script.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostSanitizerLines = 14;

class CrossChecker {
 public:
  explicit CrossChecker(const CrossCheckRequest& request) : request_(request) {}

  void host() {
    // The sanitizers run unoptimised, and on another compiler first, so that what they find is the kernel's own.
    std::vector<std::string> compilers{request_.environment.at("CXX")};
    const auto second = second_host_compiler(compilers.front());
    if (second) {
      compilers.insert(compilers.begin(), second->path);
    }
    if (request_.symptom.launches()) {
      // Neither sees an index past the end of a std::array that is a member, or of a vector with room to spare.
      sanitize_host("ASan and UBSan", "-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS",
                    compilers);
    }
    if (request_.may_race) {
      sanitize_host("ThreadSanitizer", "-fsanitize=thread", compilers);
    }
    compare("Unoptimised (-O0)", {{"EXTRA_FLAGS", "-O0"}}, false);
    if (second) {
      compare(fmt::format("{}: {}", kSecondCompiler, second->version), {{"CXX", second->path}}, true);
    } else {
      found.push_back({kSecondCompiler, "not tried: there is none on the PATH"});
    }
  }

  void cuda() {
    if (request_.symptom.launches()) {
      sanitize_gpu({{"EXTRA_FLAGS", "-G -DGUARD=0"}}, true);
    }
    compare("Unoptimised (-G)", {{"EXTRA_FLAGS", "-G"}}, false);
  }

  // What compute-sanitizer finds here is in code that the compiler generated, and so blames neither side.
  void python() {
    for (const auto& check : request_.toolchain->repro.value("cross_checks", Json::array())) {
      if (request_.symptom.compares() && has_time(check.at("name"))) {
        compare(check.at("name"), check.at("environment"), check.value("no_compiler", false));
      }
    }
    if (request_.on_gpu && request_.symptom.launches() && has_time("compute-sanitizer")) {
      sanitize_gpu({{"PYTORCH_NO_CUDA_MEMORY_CACHING", "1"}}, false);
    }
  }

  std::vector<CrossCheck> found;

 private:
  bool has_time(const std::string& check) {
    const bool left = Clock::now() < request_.deadline;
    if (!left) {
      found.push_back({check, "not tried: the time budget ran out"});
    }
    return left;
  }

  [[nodiscard]] ScriptRun run(Environment changes) const {
    changes.insert(request_.environment.begin(), request_.environment.end());
    return run_script(request_.folder, changes, true, request_.timeout);
  }

  void compare(const std::string& check, const Environment& changes, bool without_compiler) {
    const int status = run(changes).status;
    if (status == 0) {
      found.push_back({check, kPasses});
    } else if (status == 1) {
      found.push_back({.check = check, .outcome = kFailsToo, .fails_without_compiler = without_compiler});
    } else {
      found.push_back({check, "could not tell"});
    }
  }

  // The sanitizer's report, or nothing.
  static std::string report_in(const std::string& output) {
    static const RE2 kReport(
        "ERROR: AddressSanitizer|runtime error:|WARNING: ThreadSanitizer|"
        R"(std::.*: Assertion '.*' failed|)"
        "=== (?:Invalid |Error: (?:Potential|Race)|Misaligned|Out-of-range|Uninitialized|Barrier error)");
    std::string report;
    std::size_t lines = 0;
    for (const auto& line : split(output, '\n')) {
      if ((lines > 0 || RE2::PartialMatch(line, kReport)) && ++lines <= kMostSanitizerLines) {
        report += line + "\n";
      }
    }
    return report;
  }

  void sanitize_host(const std::string& check, const std::string& flags, const std::vector<std::string>& compilers) {
    for (const auto& compiler : compilers) {
      const auto result = run({{"CXX", compiler},
                               {"EXTRA_FLAGS", "-O0 -g -DGUARD=0 " + flags},
                               {"ASAN_OPTIONS", "detect_leaks=0:print_legend=0"},
                               {"TSAN_OPTIONS", "halt_on_error=1"}});
      if (const auto report = report_in(result.output); !report.empty()) {
        found.push_back({check, "found a fault in the kernel", report, true});
        return;
      }
      if (result.status != 2) {
        found.push_back({check, kFoundNothing});
        return;
      }
    }
    found.push_back({check, "could not be run"});
  }

  void sanitize_gpu(Environment changes, bool blames_kernel) {
    const auto search =
        find_nvcc("").value_or("").parent_path().string() + ":" + environment_value("PATH").value_or("");
    const auto tool = find_program("compute-sanitizer", search);
    if (!tool) {
      found.push_back({"compute-sanitizer", "not tried: it is not installed"});
      return;
    }
    for (const char* name : {"memcheck", "racecheck"}) {
      const auto check = fmt::format("compute-sanitizer --tool {}", name);
      if (!blames_kernel && !has_time(check)) {
        return;
      }
      changes["RUNNER"] = fmt::format("{} --tool {} --print-limit 2 --show-backtrace no", tool->string(), name);
      const auto result = run(changes);
      if (const auto report = report_in(result.output); !report.empty()) {
        found.push_back({check, blames_kernel ? "found a fault in the kernel" : "found a fault in the generated code",
                         report, blames_kernel});
        return;
      }
      const bool clean = contains(result.output, "SUMMARY: 0 ") && result.reached_verdict;
      found.push_back({check, clean ? kFoundNothing : "could not tell"});
    }
  }

  const CrossCheckRequest& request_;
};

}  // namespace

std::vector<CrossCheck> run_cross_checks(const CrossCheckRequest& request) {
  CrossChecker checker(request);
  switch (request.toolchain->language) {
    case Language::kHostCpp:
      checker.host();
      break;
    case Language::kCudaCpp:
      checker.cuda();
      break;
    case Language::kPython:
      checker.python();
      break;
  }
  return checker.found;
}

}  // namespace kassay
