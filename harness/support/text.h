#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kassay {

std::string_view trimmed(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string first_line(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

// Valid UTF-8 with no control codes but newline and tab. Colour codes are dropped; other bytes show as \xNN.
std::string printable(std::string_view text);
// At most about `limit` bytes: the start and the end, with a mark between them.
std::string abridged(std::string_view text, std::size_t limit);

std::string shell_quote(std::string_view word);
std::string shell_join(const std::vector<std::string>& words);

// "1 variant", "2 variants".
std::string counted(std::int64_t count, std::string_view noun);
// The present time as 2026-01-31T23:59:59Z.
std::string utc_now();

}  // namespace kassay
