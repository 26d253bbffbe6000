#pragma once

#include "harness/results/results.h"

namespace kassay {

// The keys of Coverage::traits.
inline constexpr const char* kTriedPadded = "padded";
inline constexpr const char* kTriedTransposed = "transposed";
inline constexpr const char* kTriedMisaligned = "misaligned";
inline constexpr const char* kTriedFar = "past_2_31";
inline constexpr const char* kTriedEmpty = "empty";
inline constexpr const char* kTriedNan = "nan";
inline constexpr const char* kTriedInfinity = "inf";
// Before one of VariantResult::inputs_left_out. Unlike the others, it is true of what was not tried.
inline constexpr const char* kTooFewDrawsFor = "too few draws for ";

void to_json(Json& json, const SizesTried& sizes);
void from_json(const Json& json, SizesTried& sizes);
void to_json(Json& json, const Coverage& coverage);
void from_json(const Json& json, Coverage& coverage);

void add_coverage(Coverage& whole, const Coverage& part);
// "every n is a multiple of 4, from 64 to 100; dense only; no NaN or infinity". Empty if no variant was judged.
std::string describe_not_tried(const Coverage& coverage);

}  // namespace kassay
