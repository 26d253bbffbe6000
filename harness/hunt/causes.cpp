#include "harness/hunt/causes.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include <algorithm>

#include "harness/results/signature.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

constexpr std::size_t kMostNumbers = 20;

// A message may name a value or an arg, and those are numbered anew with every edit.
std::string symptom_of(const VariantResult& result) {
  static const RE2 kName(R"(\b(?:[vxs]\d+\w*|out_\d+)\b)");
  std::string symptom = cause_key_in(result, "");
  RE2::GlobalReplace(&symptom, kName, "NAME");
  return symptom;
}

}  // namespace

bool is_same_symptom(const VariantResult& first, const VariantResult& second) {
  if (is_miscomputation(first.verdict) && is_miscomputation(second.verdict)) {
    return true;
  }
  // A crash's signature may name an arg, and those are numbered.
  return first.verdict == second.verdict &&
         (first.verdict == Verdict::kCrash || symptom_of(first) == symptom_of(second));
}

bool is_same_cause(const HuntCause& known, const HuntCause& later) {
  // An error in generated code quotes that code, so one cause has many wordings.
  if (known.result.verdict == Verdict::kCompileError && later.result.verdict == Verdict::kCompileError &&
      known.reduced && later.reduced && known.detailed_constructs == later.detailed_constructs) {
    return true;
  }
  if (!is_same_symptom(known.result, later.result)) {
    return false;
  }
  if (names_its_cause(known.result) || known.constructs == later.constructs) {
    return true;
  }
  if (known.constructs.empty() || later.constructs.empty()) {
    return false;
  }
  // "reduce" stands for "reduce max" too.
  const auto is_shared = [&](const std::string& construct) {
    return std::ranges::any_of(later.constructs, [&](const std::string& other) {
      return other == construct || other.starts_with(construct + " ");
    });
  };
  const bool has_one_pass = !known.pass.empty() && known.layer == later.layer && known.pass == later.pass;
  return std::ranges::all_of(known.constructs, is_shared) ||
         (has_one_pass && std::ranges::any_of(known.constructs, is_shared));
}

HuntCause* find_cause(std::vector<HuntCause>& causes, const HuntCause& later) {
  const auto found = std::ranges::find_if(causes, [&](const HuntCause& known) { return is_same_cause(known, later); });
  return found == causes.end() ? nullptr : &*found;
}

void add_programs(HuntCause& cause, std::int64_t count, const std::vector<std::int64_t>& numbers) {
  cause.programs += count;
  cause.numbers.insert(cause.numbers.end(), numbers.begin(), numbers.end());
  std::ranges::sort(cause.numbers);
  cause.numbers.resize(std::min(cause.numbers.size(), kMostNumbers));
}

std::string cause_name(const std::string& toolchain, const HuntCause& cause) {
  const Verdict verdict = is_miscomputation(cause.result.verdict) ? Verdict::kWrong : cause.result.verdict;
  const std::string key = names_its_cause(cause.result)
                              ? cause.result.signature
                              : fmt::format("{} {}", name_of(verdict), fmt::join(cause.constructs, " "));
  return fmt::format("{}_{}", toolchain, hash_text(key).substr(0, 8));
}

void move_cause(HuntCause& cause, const fs::path& from, const fs::path& out) {
  // People edit reports before they post them, so no folder is written twice.
  fs::path folder = fs::path("causes") / cause.name;
  for (int repeat = 2; fs::exists(fs::symlink_status(out / folder)); ++repeat) {
    folder = fs::path("causes") / fmt::format("{}-{}", cause.name, repeat);
  }
  const fs::path old_folder = fs::path(cause.suite).parent_path();
  fs::create_directories(out / folder);
  fs::copy(from / old_folder, out / folder, fs::copy_options::recursive);
  cause.suite = folder / fs::path(cause.suite).filename();
  if (!cause.report.empty()) {
    cause.report = folder / fs::path(cause.report).lexically_relative(old_folder);
  }
}

}  // namespace kassay
