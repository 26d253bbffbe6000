#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "harness/results/findings.h"
#include "harness/results/results_json.h"
#include "harness/support/text.h"
#include "reports/issue_markdown.h"
#include "reports/page_data.h"
#include "reports/strength.h"

namespace kassay {
namespace {

constexpr std::size_t kMissingIdsShown = 100;
constexpr std::size_t kItemDetailBytes = 2000;

// Numbers the distinct suites and axis values, so that a variant's row is a few small integers.
class PageTables {
 public:
  std::size_t suite_number(const RunResults& run, std::size_t run_number, const std::string& name) {
    const auto [entry, added] = suite_numbers_.try_emplace({run_number, name}, suites.size());
    if (added) {
      const auto info = std::ranges::find(run.suites, name, &SuiteInfo::name);
      const std::string command = shell_join({"kassay", "run", info == run.suites.end() ? name : info->file});
      suites.push_back({{"name", name}, {"run", run_number}, {"command", command}});
    }
    return entry->second;
  }

  std::size_t value_number(const std::string& axis, const Json& value) {
    const auto [entry, added] = value_numbers_.try_emplace(axis + "=" + dump_json(value), values.size());
    if (added) {
      values.push_back(Json::array({axis, plain_text(value), selector_for(Json::object({{axis, value}}))}));
    }
    return entry->second;
  }

  Json suites = Json::array();
  Json values = Json::array();

 private:
  std::map<std::pair<std::size_t, std::string>, std::size_t> suite_numbers_;
  std::unordered_map<std::string, std::size_t> value_numbers_;
};

void append_page_rows(const Digest& digest, PageTables& tables, std::string& page) {
  const char* separator = "";
  for (std::size_t number = 0; number < digest.runs.size(); ++number) {
    const RunResults& run = digest.runs[number];
    for (const auto& variant : run.variants) {
      page += fmt::format("{}[{},{}", std::exchange(separator, ","), tables.suite_number(run, number, variant.suite),
                          static_cast<int>(variant.verdict));
      for (const auto& param : variant.params.items()) {
        page += fmt::format(",{}", tables.value_number(param.key(), param.value()));
      }
      page += ']';
    }
  }
}

Json page_run(const RunResults& run, RunFolders folders) {
  Json earlier = Json::array();
  for (const auto& past : run.earlier) {
    earlier.push_back({{"started", past.started}, {"revision", past.revision}});
  }
  return {{"series", run.series},
          {"description", describe_run(run)},
          {"started", run.started},
          {"revision", run.revision},
          {"earlier", earlier},
          {"compile_only", run.settings.compile_only},
          {"folder", folders == RunFolders::kNamedAfterSeries ? run.series : ""},
          {"options", shell_join(settings_arguments(run.settings))}};
}

Json page_item(const Digest& digest, const DigestItem& item) {
  std::ptrdiff_t first_number = 0;
  for (const auto* run = digest.runs.data(); run != item.run; ++run) {
    first_number += std::ssize(run->variants);
  }
  Json numbers = Json::array();
  for (const auto* variant : item.variants) {
    numbers.push_back(first_number + (variant - item.run->variants.data()));
  }
  Json json{{"topic", static_cast<int>(item.topic)},
            {"suite", qualified_suite(*item.run, item.suite)},
            {"headline", item.headline},
            {"signature", item.readable.empty() ? item.signature : item.readable},
            {"facts", item.facts},
            {"size", item.size()},
            {"variants", std::move(numbers)},
            {"missing", std::vector(item.missing.begin(),
                                    item.missing.begin() + std::min(item.missing.size(), kMissingIdsShown))}};
  // The page has each variant's own detail already.
  if (!item.variants.empty() && item.detail != item.variants.front()->detail) {
    json["detail"] = abridged(item.detail, kItemDetailBytes);
  }
  if (!item.where.empty()) {
    json["where"] = item.where;
  }
  if (item.investigation != nullptr) {
    json["investigation"] = *item.investigation;
    json["investigation"]["heading"] =
        has_warning(item.investigation->issue) ? "Draft report, not to be sent as it is" : "Report, ready to send";
  }
  return json;
}

const char* standing_name(Standing standing) {
  switch (standing) {
    case Standing::kFine:
      return "fine";
    case Standing::kFinding:
      return "finding";
    case Standing::kUntold:
      break;
  }
  return "untold";
}

Json page_not_tried(const Digest& digest) {
  Json rows = Json::array();
  for (const auto& run : digest.runs) {
    for (const auto& [suite, line] : not_tried_in(run)) {
      rows.push_back({{"suite", qualified_suite(run, suite)}, {"line", line}});
    }
  }
  return rows;
}

Json page_strengths(const Digest& digest) {
  Json rows = Json::array();
  for (const auto& run : digest.runs) {
    for (const auto& strength : strengths_of(run)) {
      rows.push_back({{"suite", qualified_suite(run, strength.suite)},
                      {"smallest_error", describe_smallest_errors(strength)},
                      {"precision", strength.precision_met}});
    }
  }
  return rows;
}

Json page_head(const Digest& digest, RunFolders folders) {
  Json head{{"status", digest.status},   {"headline", digest.headline}, {"gaps", digest.gaps},
            {"notices", digest.notices}, {"topics", kTopicTitles},      {"runs", Json::array()}};
  for (const auto& info : kVerdicts) {
    head["verdicts"].push_back({{"name", info.name}, {"standing", standing_name(info.standing)}});
  }
  for (const auto& run : digest.runs) {
    head["runs"].push_back(page_run(run, folders));
  }
  head["strengths"] = page_strengths(digest);
  head["not_tried"] = page_not_tried(digest);
  return head;
}

}  // namespace

// Written piece by piece: as one JSON tree, a large run would take several times its own memory.
void append_page_index(const Digest& digest, RunFolders folders, std::string& page) {
  page += R"({"head":)" + script_json(page_head(digest, folders)) + R"(,"items":[)";
  const char* separator = "";
  for (const auto& item : digest.items) {
    page += std::exchange(separator, ",") + script_json(page_item(digest, item));
  }
  page += R"(],"rows":[)";
  PageTables tables;
  append_page_rows(digest, tables, page);
  page += fmt::format(R"(],"suites":{},"values":{}}})", script_json(std::move(tables.suites)),
                      script_json(std::move(tables.values)));
}

}  // namespace kassay
