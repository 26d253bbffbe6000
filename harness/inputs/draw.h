#pragma once

#include "harness/inputs/random.h"
#include "harness/suite/invocation.h"

namespace kassay {

// Changes a tensor that has just been drawn.
using TensorEdit = std::function<void(const Arg& arg, Value& value)>;

// How one kind of input is drawn. It starts wide and is narrowed until the reference neither overflows nor, for
// the kinds that aim at it, rounds.
struct Draw {
  InputKind kind = InputKind::kExact;
  bool has_floats = false;  // That can be scaled.
  int scale = 0;            // Floats are multiplied by 2^scale.
  int float_bits = 0;       // Where floats hold integers, those are at most 2^float_bits.
  int integer_bits = 64;    // Integers are below 2^integer_bits.
  int thinning = 0;         // Only one element in 2^thinning is not zero.
  bool narrowed = false;    // So an integer's min and max no longer mean "all of this range".
  bool non_zero = false;    // Of integers.
  bool positive = false;    // Of integers.
  // These two make a further draw.
  TensorEdit edit;
  int special_turn = 0;

  static Draw first(InputKind kind, const Invocation& invocation);
  // Whether its floats are far larger than a kernel usually meets. If so, avoid_noise() makes them less so.
  [[nodiscard]] bool is_magnified() const { return scale > 0 || float_bits > 2; }
  void avoid_noise();
  // Each of these is false if it can go no further.
  bool avoid_overflow(double bits);
  bool avoid_rounding(double bits);
  bool avoid_undefined();
  // What it has been cut down to, if that is so far that it is hardly of its kind; else empty.
  [[nodiscard]] std::string narrowing_since(const Draw& first) const;
};

// Whether the arg's contents before a launch come from a draw, a value, a fill or a file, and not from poison.
bool holds_input(const Arg& arg);
// Whether it has elements, and a draw has a say in them.
bool is_freely_drawn(const Arg& arg);

// The same seed gives the same tensor on every machine.
ValuePtr draw_tensor(const Arg& arg, const Draw& draw, std::uint64_t seed);

}  // namespace kassay
