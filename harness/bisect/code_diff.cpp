#include "harness/bisect/code_diff.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "harness/bisect/plain_code.h"
#include "harness/git/text_diff.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kMostDiffBytes = 256U << 10U;

// By file name.
std::map<std::string, std::string> code_of(const VariantResult& result, const fs::path& out) {
  std::map<std::string, std::string> files;
  for (const auto& name : result.code) {
    if (const auto text = read_file_if_present(out / result.artifacts / name); text && !text->empty()) {
      files[name] = plain_code(name, *text);
    }
  }
  return files;
}

std::string diff_of(const VariantResult& before, const VariantResult& after, const fs::path& out) {
  const auto new_files = code_of(after, out);
  std::string diff;
  for (const auto& [name, old_code] : code_of(before, out)) {
    // A stage that one side never reached would only repeat the other side's file.
    const auto new_file = new_files.find(name);
    if (new_file != new_files.end() &&
        with_numbered_values(name, old_code) != with_numbered_values(name, new_file->second)) {
      diff += unified_diff(name, old_code, new_file->second);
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

std::string hash_of_code(const VariantResult& result, const fs::path& out, const std::string& pattern) {
  const RE2 sought("(" + pattern + ")");
  Hasher hasher;
  for (const auto& [name, code] : code_of(result, out)) {
    if (pattern.empty()) {
      hasher.add(with_numbered_values(name, code));
      continue;
    }
    re2::StringPiece rest(code);
    for (std::string match; RE2::FindAndConsume(&rest, sought, &match) && !match.empty();) {
      hasher.add(match);
    }
  }
  return hasher.digest();
}

}  // namespace kassay
