#include "harness/history/database.h"

#include <sqlite3.h>

#include <stdexcept>

#include "harness/support/interrupt.h"

namespace kassay {
namespace {

constexpr int kLockPollMilliseconds = 20;
constexpr int kMostLockPolls = 5 * 60 * 1000 / kLockPollMilliseconds;

int wait_for_lock(void* /*unused*/, int polls) {
  sqlite3_sleep(kLockPollMilliseconds);
  return polls < kMostLockPolls && !interrupted() ? 1 : 0;
}

}  // namespace

Statement::Statement(sqlite3* database, const char* sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(database, sql, -1, &prepared, nullptr) != SQLITE_OK) {
    throw std::runtime_error(sqlite3_errmsg(database));
  }
  statement_.reset(prepared);
}

void Statement::require(int code) const {
  if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE) {
    throw std::runtime_error(sqlite3_errmsg(sqlite3_db_handle(statement_.get())));
  }
}

bool Statement::step() {
  const int code = sqlite3_step(statement_.get());
  require(code);
  return code == SQLITE_ROW;
}

void Statement::reset() { sqlite3_reset(statement_.get()); }

void Statement::bind(int position, std::int64_t value) {
  require(sqlite3_bind_int64(statement_.get(), position, value));
}

void Statement::bind(int position, const std::optional<double>& value) {
  require(value ? sqlite3_bind_double(statement_.get(), position, *value)
                : sqlite3_bind_null(statement_.get(), position));
}

void Statement::bind(int position, std::string_view value) {
  // A null pointer would store NULL.
  const char* bytes = value.empty() ? "" : value.data();
  require(sqlite3_bind_text64(statement_.get(), position, bytes, value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(statement_.get(), column); }

std::optional<double> Statement::number(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL
             ? std::nullopt
             : std::optional(sqlite3_column_double(statement_.get(), column));
}

std::string Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return bytes == nullptr ? "" : std::string(bytes, sqlite3_column_bytes(statement_.get(), column));
}

Database::Database(const fs::path& file) : database_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  // Absolute, since SQLite gives some names, such as ":memory:", a meaning of their own.
  const int code = sqlite3_open(fs::absolute(file).c_str(), &opened);
  database_.reset(opened);
  if (code != SQLITE_OK) {
    throw std::runtime_error(sqlite3_errstr(code));
  }
  sqlite3_busy_handler(opened, wait_for_lock, nullptr);
}

void Database::execute(const std::string& sql) const {
  if (sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) {
    throw std::runtime_error(sqlite3_errmsg(database_.get()));
  }
}

std::int64_t Database::last_row_id() const { return sqlite3_last_insert_rowid(database_.get()); }

std::string Database::ask(const char* sql) const {
  auto query = prepare(sql);
  return query.step() ? query.text(0) : "";
}

void Database::roll_back() const { sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

}  // namespace kassay
