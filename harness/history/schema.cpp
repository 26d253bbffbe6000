#include "harness/history/schema.h"

#include <fmt/format.h>

#include <array>

#include "harness/support/error.h"
#include "harness/support/interrupt.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr int kApplicationId = 0x6b617379;  // "kasy"

// Entry N takes a file from schema N to schema N + 1. Add entries; never edit one that has been released.
// The journal stays SQLite's default: write-ahead logging fails on network file systems and leaves side files.
constexpr std::array kMigrations{R"sql(
CREATE TABLE runs (
  id INTEGER PRIMARY KEY,
  series TEXT NOT NULL,
  started TEXT NOT NULL,
  revision TEXT NOT NULL,
  compilers TEXT NOT NULL,
  gpus TEXT NOT NULL,
  seed TEXT NOT NULL,
  compile_only INTEGER NOT NULL,
  selection TEXT NOT NULL
);
CREATE TABLE run_suites (run INTEGER NOT NULL REFERENCES runs, suite TEXT NOT NULL, PRIMARY KEY (run, suite));
CREATE TABLE variants (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, suite TEXT NOT NULL);
CREATE TABLE results (
  run INTEGER NOT NULL REFERENCES runs,
  variant INTEGER NOT NULL REFERENCES variants,
  verdict TEXT NOT NULL,
  signature TEXT NOT NULL,
  device TEXT NOT NULL,
  fingerprint INTEGER NOT NULL,
  error_ratio REAL,
  kernel_seconds REAL,
  since TEXT NOT NULL,
  fine_revision TEXT NOT NULL,
  PRIMARY KEY (run, variant)
) WITHOUT ROWID;
CREATE TABLE investigations (key TEXT PRIMARY KEY, json TEXT NOT NULL);
)sql",
                                 R"sql(
ALTER TABLE results ADD COLUMN other_signatures TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN precision_met TEXT NOT NULL DEFAULT '';
ALTER TABLE results ADD COLUMN precision_rank INTEGER NOT NULL DEFAULT 0;
)sql",
                                 R"sql(
ALTER TABLE results ADD COLUMN derived INTEGER NOT NULL DEFAULT 0;
)sql"};

// 0 for an empty file.
std::size_t checked_schema(const Database& database, const fs::path& file) {
  const std::string owner = database.ask("PRAGMA application_id");
  const int schema = std::stoi(database.ask("PRAGMA user_version"));
  if (schema > std::ssize(kMigrations)) {
    throw std::runtime_error(fmt::format("it has schema {}, and this kassay reads schema {}: use a newer release",
                                         schema, kMigrations.size()));
  }
  const bool empty = owner == "0" && schema == 0 && database.ask("SELECT count(*) FROM sqlite_master") == "0";
  if (!empty && (owner != std::to_string(kApplicationId) || schema < 1)) {
    throw std::runtime_error("it is a database, but not a kassay history");
  }
  // SQLite takes a file of one byte for an empty one, and pads a last page that was cut short.
  if (fs::file_size(file) % std::stoul(database.ask("PRAGMA page_size")) != 0) {
    throw std::runtime_error("it is damaged: it ends in the middle of a page");
  }
  const std::string health = database.ask("PRAGMA quick_check(1)");
  if (health != "ok") {
    throw std::runtime_error("it is damaged: " + replace_all(health, "\n", " "));
  }
  return schema;
}

}  // namespace

Database open_history_database(const fs::path& file) {
  try {
    fs::create_directories(fs::absolute(file).parent_path());
    Database database(file);
    database.in_transaction([&] {
      for (auto schema = checked_schema(database, file); schema < kMigrations.size(); ++schema) {
        database.execute(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}", kMigrations.at(schema),
                                     kApplicationId, schema + 1));
      }
    });
    return database;
  } catch (const std::exception& error) {
    throw_if_interrupted();
    throw UsageError(
        fmt::format("{}: cannot use this history, which was left as it is: {}", file.string(), error.what()));
  }
}

}  // namespace kassay
