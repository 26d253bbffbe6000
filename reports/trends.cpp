#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "harness/results/findings.h"
#include "reports/digest.h"

namespace kassay {
namespace {

using TrendKey = std::tuple<Topic, std::string, std::string, std::string>;  // With the suite, headline and signature.
using Trends = std::map<TrendKey, DigestItem>;

void gather_losses(const RunResults& run, Trends& trends) {
  std::unordered_map<std::string_view, const VariantResult*> present;
  for (const auto& variant : run.variants) {
    present[variant.id] = &variant;
  }
  for (const auto& lost : run.lost) {
    auto& item = trends[{Topic::kLost, lost.suite, fmt::format("was {}, now {}", name_of(lost.was), lost.now), ""}];
    if (const auto found = present.find(lost.id); found != present.end()) {
      item.variants.push_back(found->second);
    } else {
      item.missing.push_back(lost.id);
    }
  }
}

void gather_trends(const VariantResult& variant, Trends& trends) {
  const auto add = [&](Topic topic, const std::string& headline, const std::string& signature) {
    trends[{topic, variant.suite, headline, signature}].variants.push_back(&variant);
  };
  if (variant.change == "fixed" && variant.was) {
    add(Topic::kFixed, fmt::format("was {}, now {}", name_of(*variant.was), name_of(variant.verdict)),
        variant.was_signature);
  }
  if (variant.unsteady) {
    add(Topic::kUnsteady, "passes in some runs and fails in others", "");
  }
  if (!variant.was_precision.empty()) {
    add(Topic::kLooser, fmt::format("met {}, now only {}", variant.was_precision, variant.precision_met), "");
  }
  if (variant.crept_from && variant.error_ratio) {
    add(Topic::kCreeping, "still passes, with a growing error", "");
  }
}

}  // namespace

std::vector<DigestItem> trend_items(const RunResults& run) {
  Trends trends;
  if (!run.lost.empty()) {
    gather_losses(run, trends);
  }
  for (const auto& variant : run.variants) {
    gather_trends(variant, trends);
  }
  std::vector<DigestItem> items;
  for (auto& [key, item] : trends) {
    std::tie(item.topic, item.suite, item.headline, item.signature) = key;
    item.run = &run;
    if (item.topic == Topic::kCreeping) {
      std::ranges::stable_sort(item.variants, std::greater(), &VariantResult::error_ratio);
      const VariantResult& worst = *item.variants.front();
      item.facts.push_back(
          fmt::format("from {:.0f}% of the bound to {:.0f}%", 100 * *worst.crept_from, 100 * *worst.error_ratio));
    }
    if (!item.variants.empty()) {
      item.detail = item.variants.front()->detail;
      item.rerun = rerun_command(run, *item.variants.front());
    }
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace kassay
