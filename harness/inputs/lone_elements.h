#pragma once

#include "harness/inputs/drawn_case.h"

// A lone element differs from all the others of its line, which are equal. With one of the two values as the lone one
// or the other, it decides any maximum, minimum, `any` or `all`, whatever is done to the elements first.
namespace kassay {

// The values of a tensor's elements and of its lone ones. Args take turns with the two of each pair.
struct Contrast {
  std::array<int, 2> ground;
  std::array<int, 2> lone;

  bool operator==(const Contrast&) const = default;
};

// A reduction that a lone element decides.
struct Selecting {
  std::vector<std::size_t> axes;
  std::int64_t results = 0;
  Contrast contrast;

  bool operator==(const Selecting&) const = default;
};

// If so, a softmax's bound may hide one ordinary term, and there are too few lines for a spike at every edge.
bool has_few_long_lines(const Shape& shape);

// Makes the last element lone in the args of this shape: first the larger value, and then the smaller.
std::vector<TensorEdit> lone_last_elements(const Invocation& invocation, const Shape& shape);

// Learns what a reference makes of lone elements by running it on some.
class Prober {
 public:
  Prober(const Invocation& invocation, Draw draw, std::uint64_t seed, const FunctionCaller& call)
      : invocation_(invocation), draw_(std::move(draw)), seed_(seed), call_(call) {}

  // Whether an element of the args of this shape may meet another on its way to an output.
  [[nodiscard]] bool mixes_elements(const Shape& shape) const;
  // Edits that between them let each edge decide each reduction that one element can decide, the ends first.
  // Nothing if the reference refuses or ignores every lone element.
  [[nodiscard]] std::optional<std::vector<TensorEdit>> lone_elements_at_edges(const std::vector<Shape>& shapes) const;

 private:
  using Axes = std::vector<std::size_t>;

  // Empty if the reference is not defined and finite there.
  [[nodiscard]] Tensors outputs_with(const Shape& shape, const Contrast& contrast,
                                     std::vector<std::int64_t> places) const;
  // For each output that a lone element changes, the axes along which a second one then adds little.
  [[nodiscard]] std::map<std::string, Axes> selecting_axes(const Shape& shape, const Contrast& contrast) const;
  // Nothing if no lone element changes an output.
  [[nodiscard]] std::optional<std::vector<Selecting>> selections_in(const Shape& shape) const;

  const Invocation& invocation_;
  Draw draw_;
  std::uint64_t seed_;
  const FunctionCaller& call_;
};

}  // namespace kassay
