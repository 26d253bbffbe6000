#include "harness/results/not_tried.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "harness/support/text.h"

namespace kassay {
namespace {

std::string describe_sizes(const std::string& name, const SizesTried& sizes) {
  if (sizes.least == sizes.most) {
    return fmt::format("{} is only {}", name, sizes.least);
  }
  if (sizes.divisor > 1) {
    return fmt::format("every {} is a multiple of {}, from {} to {}", name, sizes.divisor, sizes.least, sizes.most);
  }
  if (sizes.least <= 1) {
    return fmt::format("no {} above {}", name, sizes.most);
  }
  return fmt::format("no {} below {} or above {}", name, sizes.least, sizes.most);
}

}  // namespace

void add_coverage(Coverage& whole, const Coverage& part) {
  for (const auto& [name, sizes] : part.sizes) {
    SizesTried& all = whole.sizes.try_emplace(name, sizes).first->second;
    all = {std::min(all.least, sizes.least), std::max(all.most, sizes.most), std::gcd(all.divisor, sizes.divisor)};
  }
  for (const auto& [name, tried] : part.traits) {
    whole.traits[name] |= tried;
  }
  whole.unjudged += part.unjudged;
}

std::string describe_not_tried(const Coverage& coverage) {
  if (coverage.traits.empty()) {
    return "";
  }
  std::vector<std::string> parts;
  parts.reserve(coverage.sizes.size());
  for (const auto& [name, sizes] : coverage.sizes) {
    parts.push_back(describe_sizes(name, sizes));
  }
  if (parts.empty()) {
    parts.emplace_back("only the listed shapes");
  }
  const auto was_tried = [&](const char* trait) {
    return coverage.traits.contains(trait) && coverage.traits.at(trait);
  };
  const auto add_missing = [&](const char* prefix, std::initializer_list<std::pair<const char*, const char*>> traits) {
    std::vector<const char*> missing;
    for (const auto& [trait, words] : traits) {
      if (coverage.traits.contains(trait) && !was_tried(trait)) {
        missing.push_back(words);
      }
    }
    if (!missing.empty()) {
      parts.push_back(fmt::format("{} {}", prefix, fmt::join(missing, " or ")));
    }
  };
  if (was_tried(kTriedPadded) || was_tried(kTriedTransposed)) {
    add_missing("nothing", {{kTriedPadded, "padded"}, {kTriedTransposed, "transposed"}});
  } else {
    parts.emplace_back("dense only");
  }
  add_missing("nothing", {{kTriedMisaligned, "misaligned"}, {kTriedEmpty, "empty"}});
  add_missing("no", {{kTriedFar, "offset past 2^31"}});
  add_missing("no", {{kTriedNan, "NaN"}, {kTriedInfinity, "infinity"}});
  std::vector<std::string> left_out;
  for (const auto& trait : coverage.traits) {
    if (trait.first.starts_with(kTooFewDrawsFor)) {
      left_out.push_back(trait.first.substr(std::string_view(kTooFewDrawsFor).size()));
    }
  }
  if (!left_out.empty()) {
    parts.push_back(fmt::format("at some sizes, not all {}", fmt::join(left_out, " or ")));
  }
  if (coverage.unjudged > 0) {
    parts.push_back(counted(coverage.unjudged, "derived variant") + " unsupported");
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace kassay
