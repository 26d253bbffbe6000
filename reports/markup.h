#pragma once

#include <string>
#include <string_view>

namespace kassay {

// Each takes any bytes, and gives markup that shows them as text.

// For an element's contents or a quoted attribute, in XML or HTML.
std::string xml_text(std::string_view text);
// On one line, and safe in a table's cell.
std::string markdown_text(std::string_view text);
// A code span, on one line.
std::string markdown_code(std::string_view text);
// As markdown_text, but what stands between `backticks` is code.
std::string markdown_with_code(std::string_view text);
// A fenced block, with the newline that ends it.
std::string markdown_block(std::string_view text, std::string_view language = "text");

}  // namespace kassay
