#include "harness/history/history_file.h"

#include <algorithm>

#include "harness/history/schema.h"
#include "harness/results/results_json.h"

namespace kassay {
namespace {

std::set<std::string> suite_names(const RunResults& run) {
  std::set<std::string> names;
  for (const auto& variant : run.variants) {
    names.insert(variant.suite);
  }
  return names;
}

}  // namespace

HistoryFile::HistoryFile(const fs::path& file) : database_(open_history_database(file)) {}

// A run without a GPU matches every GPU, or the night on which one vanished would have nothing to be compared with.
std::vector<std::int64_t> HistoryFile::recent_run_ids(const RunResults& run) const {
  auto query = database_.prepare(R"sql(
      SELECT id, selection FROM runs
      WHERE series = ?1 AND (gpus = ?2 OR gpus = '' OR ?2 = '')
        AND EXISTS (SELECT 1 FROM run_suites WHERE run = id AND suite IN (SELECT value FROM json_each(?3)))
      ORDER BY id DESC)sql");
  query.with(run.series, gpus_of(run), dump_json(suite_names(run)));
  std::vector<std::int64_t> ids;
  // However many reruns of a few variants came since, the last run with this selection counts.
  bool has_peer = false;
  while ((ids.size() < kRecentRuns || !has_peer) && query.step()) {
    const bool peer = query.text(1) == run.selection;
    if (ids.size() < kRecentRuns || peer) {
      ids.push_back(query.integer(0));
    }
    has_peer = has_peer || peer;
  }
  std::ranges::reverse(ids);
  return ids;
}

void HistoryFile::load_run(std::int64_t id, const std::string& selection, Past& past) const {
  auto head = database_.prepare("SELECT started, revision, compile_only, selection FROM runs WHERE id = ?");
  head.with(id).step();
  past.add_run({head.text(0), head.text(1)}, head.integer(2) != 0, head.text(3) == selection);
  auto rows = database_.prepare(R"sql(
      SELECT name, suite, verdict, signature, device, error_ratio, kernel_seconds, since, fine_revision, fingerprint,
             other_signatures, precision_met, precision_rank, derived
      FROM results JOIN variants ON variants.id = variant WHERE run = ?)sql");
  for (rows.with(id); rows.step();) {
    const auto verdict = parse_verdict(rows.text(2));
    if (!verdict) {
      throw std::runtime_error("it is damaged: unknown verdict " + rows.text(2));
    }
    VariantResult variant;
    variant.id = rows.text(0);
    variant.suite = rows.text(1);
    variant.verdict = *verdict;
    variant.signature = rows.text(3);
    variant.device = rows.text(4);
    variant.error_ratio = rows.number(5);
    variant.kernel_seconds = rows.number(6);
    variant.since = rows.text(7);
    variant.fine_revision = rows.text(8);
    variant.precision_met = rows.text(11);
    variant.precision_rank = static_cast<int>(rows.integer(12));
    variant.derived = rows.integer(13) != 0;
    past.add_variant(variant, static_cast<std::uint64_t>(rows.integer(9)), rows.text(10));
  }
}

Past HistoryFile::recent(const RunResults& run) const {
  Past past;
  for (const std::int64_t id : recent_run_ids(run)) {
    load_run(id, run.selection, past);
  }
  return past;
}

std::int64_t HistoryFile::insert_run(const RunResults& run) const {
  database_.prepare("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")
      .with(run.series, run.started, run.revision, dump_json(run.compilers), gpus_of(run),
            std::to_string(run.settings.seed), std::int64_t{run.settings.compile_only}, run.selection)
      .step();
  const std::int64_t id = database_.last_row_id();
  auto insert_suite = database_.prepare("INSERT INTO run_suites VALUES (?, ?)");
  for (const auto& suite : suite_names(run)) {
    insert_suite.with(id, suite).step();
  }
  return id;
}

void HistoryFile::record(const RunResults& run) const {
  database_.in_transaction([&] {
    const std::int64_t id = insert_run(run);
    auto insert_variant = database_.prepare("INSERT OR IGNORE INTO variants VALUES (NULL, ?, ?)");
    auto insert_result = database_.prepare(R"sql(
        INSERT OR REPLACE INTO results
        VALUES (?, (SELECT id FROM variants WHERE name = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?))sql");
    for (const auto& variant : run.variants) {
      insert_variant.with(variant.id, variant.suite).step();
      insert_result
          .with(id, variant.id, name_of(variant.verdict), variant.signature, variant.device,
                static_cast<std::int64_t>(short_fingerprint(variant)), variant.error_ratio, variant.kernel_seconds,
                variant.since, variant.fine_revision, stored_other_signatures(variant), variant.precision_met,
                std::int64_t{variant.precision_rank}, std::int64_t{variant.derived})
          .step();
    }
  });
}

std::optional<std::string> HistoryFile::recall(const std::string& key) const {
  auto query = database_.prepare("SELECT json FROM investigations WHERE key = ?");
  return query.with(key).step() ? std::optional(query.text(0)) : std::nullopt;
}

void HistoryFile::remember(const std::string& key, const std::string& json) const {
  database_.in_transaction(
      [&] { database_.prepare("INSERT OR REPLACE INTO investigations VALUES (?, ?)").with(key, json).step(); });
}

}  // namespace kassay
