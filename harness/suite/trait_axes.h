#pragma once

#include <array>

#include "harness/suite/invocation.h"

// Axes that no suite lists. Exploring adds them to a variant's params, so that its id and its params still say all
// there is to it. `where` and --only can name them.
namespace kassay {

// The value of such an axis in a variant that lacks it.
inline constexpr const char* kAsListed = "listed";

inline constexpr const char* kLayoutAxisPrefix = "layout_of_";
inline constexpr const char* kSpecialValuesAxis = "special_values";
inline constexpr std::array<const char*, 3> kSpecialValues{"negative_zero", "inf", "nan"};

enum class Layout { kPadded, kTransposed, kPast31, kMisaligned, kPaddedOdd, kStepped, kPermuted, kPast32 };
inline constexpr std::array<const char*, 8> kLayoutNames{"padded",     "transposed", "past_2_31", "misaligned",
                                                         "padded_odd", "stepped",    "permuted",  "past_2_32"};

constexpr const char* name_of(Layout layout) { return kLayoutNames.at(static_cast<std::size_t>(layout)); }

// "layout_of_x"
std::string layout_axis_of(const ArgSpec& arg);
// All that a suite could have. A name that it uses itself is none.
std::set<std::string> trait_axes_of(const Suite& suite);
bool is_trait_value(const std::string& word);
// Throws UsageError if the condition compares one of these axes with a value that it never has.
void check_trait_values(const Formula& condition, const std::set<std::string>& axes);

// Whether the kernel could learn of another layout.
bool layout_may_move(const Suite& suite, const ArgSpec& arg);
// Whether it is drawn, and does not say itself which special values it takes.
bool may_gain_specials(const Arg& arg);

// Gives a tensor the layout and the special values that the params ask for. Throws UsageError if it has no such layout.
void apply_trait_axes(const Suite& suite, const Json& params, Arg& arg);

bool elements_overlap(const Shape& shape, const Shape& strides);

}  // namespace kassay
