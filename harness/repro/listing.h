#pragma once

#include <fmt/format.h>

#include <set>
#include <string>
#include <vector>

namespace kassay {

// Statements of a C++ program or a script, each with its indentation. One may span several lines.
struct Listing {
  std::vector<std::string> statements;

  void add(std::string statement) { statements.push_back(std::move(statement)); }
  template <typename First, typename... Rest>
  void add(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
    add(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...));
  }
  void append(const Listing& more) {
    statements.insert(statements.end(), more.statements.begin(), more.statements.end());
  }
  [[nodiscard]] std::string text() const;
};

// One text for both variants: what they share stands once, and the rest depends on CONTROL.
std::string merged_listing(const Listing& fault, const Listing& control);

// An arg's name as a variable that hides no keyword, and none of the program's own names.
std::string variable_name(const std::string& name);
std::set<std::string> identifiers_in(const std::string& code);
// One line that is safe in a comment of any of the languages.
std::string comment_text(const std::string& text);

}  // namespace kassay
