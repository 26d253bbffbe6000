#pragma once

#include "harness/suite/suite.h"

namespace kassay {

// A place in a variant's params: an axis, or one element of an axis whose values are lists.
struct Slot {
  std::string axis;
  int element = -1;

  // "n" or "shape[1]", as an expression has it.
  [[nodiscard]] std::string text() const;
  // Null if the params lack it.
  [[nodiscard]] Json in(const Json& params) const;
  [[nodiscard]] std::optional<std::int64_t> integer_in(const Json& params) const;
  [[nodiscard]] Json with(Json params, const Json& value) const;

  auto operator<=>(const Slot&) const = default;
};

// What a suite's axes are for, as far as its expressions show.
struct AxisRoles {
  std::vector<Slot> sizes;    // Those that may move: the kernel learns of them, or they have a range.
  std::vector<Slot> strides;  // Likewise, the innermost first.
  std::vector<Slot> ranged;   // The others that have a range.
  std::vector<Slot> tiles;    // Other whole numbers that the kernel is built or launched with.
};

// `listed` holds the params of some of its variants.
AxisRoles infer_roles(const Suite& suite, const std::vector<Json>& listed);
// The slots with which its tensors grow, whether or not they may move.
std::vector<Slot> sizes_in(const Suite& suite, const Json& params);

struct TensorLayout {
  Shape shape;
  Shape strides;
};

// In all the tensors but scratch.
double count_elements(const Suite& suite, const Json& params);
// Of the tensors whose `strides` name the axis.
std::vector<TensorLayout> layouts_under(const Suite& suite, const std::string& axis, const Json& params);
// The offset of the last element in any of them.
double last_offset(const std::vector<TensorLayout>& layouts);

}  // namespace kassay
