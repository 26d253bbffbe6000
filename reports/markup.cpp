#include "reports/markup.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "harness/support/text.h"

namespace kassay {
namespace {

std::string printable_line(std::string_view text) { return replace_all(printable(trimmed(text)), "\n", " "); }

std::string fence_for(std::string_view text, std::size_t shortest) {
  std::size_t length = shortest;
  std::size_t streak = 0;
  for (const char letter : text) {
    streak = letter == '`' ? streak + 1 : 0;
    length = std::max(length, streak + 1);
  }
  std::string fence(length, '`');
  return fence;
}

}  // namespace

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

namespace {

std::string markdown_escaped(const std::string& line) {
  const auto in_word = [&](std::size_t at) {
    return at < line.size() && std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  std::string escaped;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool joins_words = line[at] == '_' && in_word(at - 1) && in_word(at + 1);
    if (!joins_words && contains("\\`*_[]|~#$", {&line[at], 1})) {
      escaped += '\\';
    }
    escaped += line[at];
  }
  return xml_text(escaped);
}

}  // namespace

std::string markdown_text(std::string_view text) { return markdown_escaped(printable_line(text)); }

std::string markdown_with_code(std::string_view text) {
  if (std::ranges::count(text, '`') % 2 != 0 || contains(text, "``")) {
    return markdown_text(text);
  }
  std::string marked;
  bool is_code = false;
  for (const auto& piece : split(printable_line(text), '`')) {
    marked += is_code ? markdown_code(piece) : markdown_escaped(piece);
    is_code = !is_code;
  }
  return marked;
}

std::string markdown_code(std::string_view text) {
  const std::string line = printable_line(text);
  if (line.empty()) {
    return "";
  }
  const std::string fence = fence_for(line, 1);
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", line);
}

std::string markdown_block(std::string_view text, std::string_view language) {
  const std::string body = printable(text);
  return fmt::format("{0}{1}\n{2}{3}{0}\n", fence_for(body, 3), language, body, body.ends_with('\n') ? "" : "\n");
}

}  // namespace kassay
