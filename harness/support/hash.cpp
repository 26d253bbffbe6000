#include "harness/support/hash.h"

#include <fmt/format.h>
#include <xxhash.h>

#include <fstream>
#include <memory>
#include <vector>

#include "harness/support/files.h"

namespace kassay {
namespace {

std::string hex_digest(XXH128_hash_t hash) { return fmt::format("{:016x}{:016x}", hash.high64, hash.low64); }

}  // namespace

std::string hash_text(std::string_view bytes) { return hex_digest(XXH3_128bits(bytes.data(), bytes.size())); }

std::string hash_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    throw_errno("cannot read " + file.string());
  }
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_128bits_reset(state.get());
  std::vector<char> block(1U << 16U);
  while (stream.read(block.data(), std::ssize(block)) || stream.gcount() > 0) {
    XXH3_128bits_update(state.get(), block.data(), stream.gcount());
  }
  if (stream.bad()) {
    throw_errno("cannot read " + file.string());
  }
  return hex_digest(XXH3_128bits_digest(state.get()));
}

std::uint64_t hash_number(std::string_view bytes, std::uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

Hasher& Hasher::add(std::string_view field) {
  fields_ += fmt::format("{}:{}", field.size(), field);
  return *this;
}

}  // namespace kassay
