#include <fmt/format.h>

#include <unordered_set>

#include "harness/results/faults.h"
#include "harness/results/json_fields.h"
#include "harness/support/text.h"
#include "reports/page_data.h"
#include "reports/strength.h"

namespace kassay {
namespace {

// Logs, long messages and error maps get this much for the examples of the digest's items, and as much for the rest.
constexpr std::size_t kPageBulkBytes = 6U << 20U;
constexpr std::size_t kPageTextBytes = 16000;
constexpr std::size_t kPageBriefBytes = 160;

std::string brief_number(double value) { return value < 0 ? "" : fmt::format("{:.3g}", value); }

// "0,0,0.25,1.2e-05;1,2,,": the run, verdict, error ratio and kernel seconds of each earlier result.
std::string packed_past(const VariantResult& variant) {
  std::string text;
  for (const auto& past : variant.past) {
    text += fmt::format("{}{},{},{},{}", text.empty() ? "" : ";", past.run, static_cast<int>(past.verdict),
                        brief_number(past.error_ratio), brief_number(past.kernel_seconds));
  }
  return text;
}

Json page_detail(const VariantResult& variant) {
  Json json = Json::object();
  const FieldWriter field{json};
  field.optional("signature", all_signatures(variant));
  field.optional("detail", abridged(variant.detail, kPageBriefBytes));
  field.optional("change", variant.change == "same" ? "" : variant.change);
  field.optional("since", variant.since);
  field.optional("known", variant.known);
  field.optional("derived", variant.derived);
  field.optional("trait", variant.trait);
  field.optional("notes", variant.notes);
  field.optional("device", variant.device);
  field.optional("kind", variant.input_kind);
  field.optional("artifacts", variant.artifacts);
  field.optional("ratio", brief_number(variant.error_ratio.value_or(-1)));
  field.optional("seconds", brief_number(variant.kernel_seconds.value_or(-1)));
  field.optional("past", packed_past(variant));
  field.optional("precision", variant.precision_met);
  for (const auto& [name, output] : variant.outputs) {
    if (output.smallest_error) {
      json["seen"][name] = smallest_error_text(*output.smallest_error);
    }
  }
  if (variant.failed_launches > 0) {
    field("launches", fmt::format("{} of {} failed", variant.failed_launches, variant.launches));
  }
  return json;
}

std::size_t bulk_of(const VariantResult& variant) {
  const std::size_t detail = variant.detail.size() > kPageBriefBytes ? variant.detail.size() : 0;
  std::size_t bytes = std::min(detail, kPageTextBytes) + std::min(variant.log.size(), kPageTextBytes);
  if (variant.error_map) {
    bytes += 3 * variant.error_map->percent_wrong.size();
  }
  for (const auto& signature : other_signatures(variant)) {
    bytes += std::min(find_fault(variant, signature)->detail.size(), kPageTextBytes);
  }
  return bytes;
}

void add_bulk(const VariantResult& variant, Json& json) {
  const FieldWriter field{json};
  field.optional("detail", abridged(variant.detail, kPageTextBytes));
  field.optional("log", abridged(variant.log, kPageTextBytes));
  field.optional("code", variant.code);
  for (const auto& signature : other_signatures(variant)) {
    json["others"][signature] = abridged(find_fault(variant, signature)->detail, kPageTextBytes);
  }
  if (const auto& map = variant.error_map) {
    json["map"] = {{"output", map->output},
                   {"rows", map->rows},
                   {"columns", map->columns},
                   {"grid_rows", map->grid_rows},
                   {"grid_columns", map->grid_columns},
                   {"percent_wrong", map->percent_wrong}};
  }
}

}  // namespace

void append_page_details(const Digest& digest, std::string& page) {
  std::unordered_set<const VariantResult*> examples;
  for (const auto& item : digest.items) {
    if (!item.variants.empty()) {
      examples.insert(item.variants.front());
    }
  }
  std::size_t room_for_examples = kPageBulkBytes;
  std::size_t room_for_others = kPageBulkBytes;
  for (const auto& run : digest.runs) {
    for (const auto& variant : run.variants) {
      Json json = page_detail(variant);
      std::size_t& room = examples.contains(&variant) ? room_for_examples : room_for_others;
      if (const std::size_t bulk = bulk_of(variant); bulk <= room) {
        room -= bulk;
        add_bulk(variant, json);
      } else {
        json["abridged"] = true;
      }
      page += script_json(std::move(json)) + "\n";
    }
  }
}

}  // namespace kassay
