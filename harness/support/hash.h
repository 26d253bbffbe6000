#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace kassay {

// XXH3 in 128 bits, as 32 hex digits.
std::string hash_text(std::string_view bytes);
std::string hash_file(const std::filesystem::path& file);
std::uint64_t hash_number(std::string_view bytes, std::uint64_t seed);

// Hashes a sequence of fields, so that ("ab", "c") and ("a", "bc") differ.
class Hasher {
 public:
  Hasher& add(std::string_view field);
  [[nodiscard]] std::string digest() const { return hash_text(fields_); }

 private:
  std::string fields_;
};

}  // namespace kassay
