#include "harness/bisect/code_diff.h"

#include <algorithm>
#include <map>

#include "harness/git/text_diff.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostDiffBytes = 256U << 10U;

std::string diff_of(const VariantResult& before, const VariantResult& after, const fs::path& out) {
  std::map<std::string, std::pair<std::string, std::string>> files;
  for (const auto& name : before.code) {
    files[name].first = read_file_if_present(out / before.artifacts / name).value_or("");
  }
  for (const auto& name : after.code) {
    files[name].second = read_file_if_present(out / after.artifacts / name).value_or("");
  }
  std::string diff;
  for (const auto& [name, texts] : files) {
    // A stage that one side never reached would only repeat the other side's file.
    if (!texts.first.empty() && !texts.second.empty()) {
      diff += unified_diff(name, texts.first, texts.second);
    }
  }
  return printable(abridged(diff, kMostDiffBytes));
}

}  // namespace

void add_code_diff(Transition& transition, const fs::path& out) {
  bool compared = false;
  for (std::size_t i = 0; i < transition.variants.size() && transition.diff.empty(); ++i) {
    const auto& before = transition.before.results[i];
    const auto& after = transition.after.results[i];
    compared |= std::ranges::find_first_of(before.code, after.code) != before.code.end();
    transition.diff = diff_of(before, after, out);
    if (!transition.diff.empty()) {
      transition.diff_variant = after.id;
    }
  }
  if (transition.diff.empty() && transition.confirmed && !out.empty()) {
    transition.notes.emplace_back(compared ? "The generated code that was kept is the same on both sides."
                                           : "There is no diff: one side left no generated code.");
  }
}

}  // namespace kassay
