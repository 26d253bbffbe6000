#include "harness/blame/rules.h"

namespace kassay {
namespace {

constexpr const char* kStaticAssertion = "static assertion failed|static_assert failed";

BlameRules host_rules() {
  return {
      .layer = "host",
      .switches = {{.flags = {"-O1"}}, {.flags = {"-O0"}}},
      .promises = R"(\b(asm|__asm|__asm__)\b|(\(\(|gnu::)_*(const|pure|malloc)|assume|unreachable|ivdep|omp\s+simd)",
      .failures = {{R"(during (?:GIMPLE|RTL|IPA) pass: (\S+))", "host"},
                   {R"((?s).*Running pass ['"]([^'"]+)['"])", "host"},
                   {"internal compiler error|PLEASE submit a bug report", "host"},
                   {kStaticAssertion, "kernel"}}};
}

BlameRules cuda_rules() {
  return {.switches = {{.layer = "ptxas", .flags = {"-Xptxas=-O0"}}, {.layer = "nvvm", .flags = {"-G"}}},
          .kernel_warnings = "is used before its value is set",
          .failures = {{R"(ptxas.* died due to signal|ptxas fatal.*(?:[Ii]nternal|C\d{4}))", "ptxas"},
                       {"cicc.* died due to signal|LLVM ERROR|Internal Compiler Error", "nvvm"},
                       {kStaticAssertion, "kernel"}}};
}

CompilerSwitch switch_from(const Json& json) {
  return {json.value("layer", ""), json.value("flags", std::vector<std::string>()),
          json.value("environment", Environment()), json.value("workaround", ""), json.value("pass", "")};
}

BlameRules rules_from(const Json& json) {
  BlameRules rules{.layer = json.at("layer"),
                   .name = json.at("name"),
                   .package = json.value("package", ""),
                   .other_ptxas = switch_from(json.value("other_ptxas", Json::object())),
                   .other_target = json.value("other_target", ""),
                   .kernel_warnings = json.value("kernel_warnings", ""),
                   .promises = json.value("promises", ""),
                   .own_threads = json.value("own_threads", "")};
  for (const auto& each : json.value("switches", Json::array())) {
    rules.switches.push_back(switch_from(each));
  }
  for (const auto& rule : json.value("failures", Json::array())) {
    rules.failures.push_back({rule.at("pattern"), rule.at("layer"), rule.value("may_be_refusal", false)});
  }
  return rules;
}

}  // namespace

std::vector<BlameRules> blame_rules_of(const ToolchainDescriptor& toolchain) {
  if (toolchain.language != Language::kPython) {
    return {toolchain.language == Language::kHostCpp ? host_rules() : cuda_rules()};
  }
  std::vector<BlameRules> all;
  for (const ToolchainDescriptor* next = &toolchain; next != nullptr && next->repro.contains("blame");) {
    const Json& json = next->repro.at("blame");
    if (json.contains("layer")) {
      all.push_back(rules_from(json));
    }
    next = find_descriptor(json.value("compiles_with", ""));
  }
  return all;
}

}  // namespace kassay
