#pragma once

#include <array>
#include <string_view>

namespace kassay {

enum class InputKind {
  kExact,
  kNormal,
  kShifted,
  kPositive,
  kNegative,
  kLarge,
  kSmall,
  kWide,
  kSparse,
  kSpikes,
  kSpecials,
};

inline constexpr std::array<std::string_view, 11> kInputKindNames{
    "exact", "normal", "shifted", "positive", "negative", "large", "small", "wide", "sparse", "spikes", "specials"};

constexpr std::string_view name_of(InputKind kind) { return kInputKindNames.at(static_cast<std::size_t>(kind)); }

// Throws UsageError.
InputKind parse_input_kind(std::string_view name);

}  // namespace kassay
