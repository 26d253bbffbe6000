#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "harness/support/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace kassay {

// The little of SQLite that the history needs. Failures throw std::runtime_error with SQLite's message.
class Statement {
 public:
  Statement(sqlite3* database, const char* sql);

  // Starts afresh with these values for the parameters.
  template <typename... Values>
  Statement& with(const Values&... values) {
    reset();
    int position = 0;
    (bind(++position, values), ...);
    return *this;
  }
  // Runs to the next row; false if there is none.
  bool step();

  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::optional<double> number(int column) const;
  [[nodiscard]] std::string text(int column) const;

 private:
  void reset();
  void bind(int position, std::int64_t value);
  void bind(int position, const std::optional<double>& value);
  void bind(int position, std::string_view value);
  void require(int code) const;

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

class Database {
 public:
  // Makes the file if it is missing. Waits for other processes' locks, for some minutes at most.
  explicit Database(const fs::path& file);

  [[nodiscard]] Statement prepare(const char* sql) const { return {database_.get(), sql}; }
  void execute(const std::string& sql) const;
  [[nodiscard]] std::int64_t last_row_id() const;
  // The first column of the first row.
  [[nodiscard]] std::string ask(const char* sql) const;

  // All of `work`'s writes happen, or none does.
  template <typename Work>
  void in_transaction(const Work& work) const {
    execute("BEGIN IMMEDIATE");
    try {
      work();
      execute("COMMIT");
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  void roll_back() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace kassay
