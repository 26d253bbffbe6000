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
  kGiven,  // The args' examples, as they are.
};

inline constexpr std::array<std::string_view, 12> kInputKindNames{"exact",    "normal", "shifted",  "positive",
                                                                  "negative", "large",  "small",    "wide",
                                                                  "sparse",   "spikes", "specials", "given"};
// All but `given`.
inline constexpr std::size_t kDrawnKinds = kInputKindNames.size() - 1;

constexpr std::string_view name_of(InputKind kind) { return kInputKindNames.at(static_cast<std::size_t>(kind)); }

// Throws UsageError.
InputKind parse_input_kind(std::string_view name);

}  // namespace kassay
