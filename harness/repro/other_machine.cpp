#include "harness/repro/other_machine.h"

#include <algorithm>

#include "harness/dependencies/contents.h"
#include "harness/sweep/test_files.h"
#include "harness/toolchains/bundle.h"

namespace kassay {
namespace {

bool is_file_here(const fs::path& path) {
  std::error_code unreadable;
  return fs::is_regular_file(path, unreadable);
}

std::optional<fs::path> chosen_suite(const SuiteInfo& suite, const std::vector<std::string>& chosen) {
  for (const fs::path path : chosen) {
    if (Bundle::is_bundle(path)) {
      const auto parts = Bundle::open(path).parts();
      if (const auto part = std::ranges::find(parts, suite.name, &Bundle::Part::suite); part != parts.end()) {
        return part->suite_file;
      }
    } else if (is_test_file(path)) {
      if (path.filename() == fs::path(suite.file).filename()) {
        return fs::absolute(path);
      }
    } else {
      const auto suites = load_suites({path});
      if (const auto found = std::ranges::find(suites, suite.name, &Suite::name); found != suites.end()) {
        return found->file;
      }
    }
  }
  return std::nullopt;
}

// A bundle keeps its copy as BUNDLE/files/ABSOLUTE/PATH.
std::optional<fs::path> original_of_bundled(const std::string& copy) {
  const std::string folder = "/files";
  for (auto at = copy.find(folder + "/"); at != std::string::npos; at = copy.find(folder + "/", at + 1)) {
    if (fs::path original = copy.substr(at + folder.size()); is_file_here(original)) {
      return original;
    }
  }
  return std::nullopt;
}

std::optional<std::string> changed_since_run(const SuiteInfo& suite, const fs::path& file) {
  const TemporaryFolder memory;
  ContentHashes contents(memory.path());
  const fs::path folder = file.parent_path();
  return suite.sources.conflict_with(suite.sources.found_from(folder).now(contents).relative_to(folder));
}

}  // namespace

void find_suite_here(RecordedFault& recorded, const SuiteInfo& suite, const std::vector<std::string>& chosen,
                     bool is_bundled) {
  recorded.suite_file = suite.file;
  std::optional<fs::path> found = chosen_suite(suite, chosen);
  if (!found && is_bundled) {
    // The original has its headers and helpers beside it, which the bundle's copy lacks.
    found = original_of_bundled(suite.file);
    if (found && is_file_here(suite.file) && changed_since_run(suite, *found)) {
      return;
    }
  }
  if (found) {
    recorded.suite_file = *found;
    if (const auto changed = changed_since_run(suite, *found)) {
      recorded.report.notes.push_back(fs::path(*changed).filename().string() +
                                      " has changed since the fault was found.");
    }
  }
}

std::optional<CompilerInfo> keep_one_label(RecordedFault& recorded, const std::vector<CompilerInfo>& compilers) {
  const auto label_of = [](const VariantResult& variant) { return variant.params.value(kLabelAxis, Json()); };
  const auto compiler_of = [&](const VariantResult& variant) {
    const auto found = std::ranges::find(compilers, plain_text(label_of(variant)), &CompilerInfo::label);
    return found == compilers.end() ? CompilerInfo() : *found;
  };
  const Json label = label_of(recorded.failures.back());
  const auto has_other_label = [&](const VariantResult& variant) { return label_of(variant) != label; };
  recorded.compiler = compiler_of(recorded.failures.back());
  std::erase_if(recorded.failures, has_other_label);
  std::optional<CompilerInfo> good;
  for (const auto& other : recorded.others) {
    Json params = other.params;
    params[kLabelAxis] = label;
    if (other.verdict == Verdict::kPass && params == recorded.failures.front().params) {
      good = compiler_of(other);
    }
  }
  std::erase_if(recorded.others, has_other_label);
  for (auto* variants : {&recorded.failures, &recorded.others}) {
    for (auto& variant : *variants) {
      variant.params.erase(kLabelAxis);
    }
  }
  return good;
}

ReproOptions::Compiler choice_of_bundled(const CompilerInfo& compiler) {
  if (!is_file_here(compiler.path)) {
    return {};
  }
  return {.paths = {{compiler.toolchain, compiler.path}}};
}

}  // namespace kassay
