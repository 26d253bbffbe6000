#include "harness/inputs/example.h"

#include <fmt/format.h>

#include "harness/suite/npy.h"
#include "references/operations/elementwise.h"

namespace kassay {
namespace {

ValuePtr load_example(const Arg& arg) {
  const ArgSpec& spec = *arg.spec;
  try {
    Context unbounded;
    return cast_to(share(parse_npy(read_file(spec.example), arg.dtype)), arg.dtype, unbounded);
  } catch (const std::runtime_error& error) {
    spec.place.fail(fmt::format("{}: {}", spec.example.string(), error.what()));
  }
}

ValuePtr repeated_to_fill(const Value& example, const Arg& arg) {
  Value value = make_value(arg.shape, arg.dtype);
  value.signed_zeros = true;
  const std::int64_t period = example.size();
  for_each_index(value.size(), [&](std::int64_t i) {
    if (value.is_real()) {
      value.reals[i] = example.reals[i % period];
    } else {
      value.integers[i] = example.integers[i % period];
    }
  });
  return share(std::move(value));
}

// Of the elements that are finite and not zero; 0 if there are none.
double root_mean_square_of(const Value& example) {
  long double squares = 0;  // Those of an f64 overflow it.
  std::int64_t count = 0;
  for (const long double x : example.reals) {
    if (std::isfinite(x) && x != 0) {
      squares += x * x;
      ++count;
    }
  }
  return count == 0 ? 0 : static_cast<double>(std::sqrt(squares / count));
}

bool has_its_own_scale(InputKind kind) {
  return kind == InputKind::kLarge || kind == InputKind::kSmall || kind == InputKind::kWide;
}

// `scale` is a power of two, so that whole numbers stay as exact as they were.
Value draw_at_scale(const Arg& arg, const Draw& draw, std::uint64_t seed, double scale) {
  Arg unscaled = arg;
  if (arg.min) {
    unscaled.min = *arg.min / scale;
  }
  if (arg.max) {
    unscaled.max = *arg.max / scale;
  }
  if (scale == 1 || !value_range(unscaled)) {
    return *draw_tensor(arg, draw, seed);
  }
  const Format format = format_of(arg.dtype);
  const ValueRange range = *value_range(arg);
  Value value = *draw_tensor(unscaled, draw, seed);
  for (double& x : value.reals) {
    if (std::isfinite(x) && x != 0) {
      const double normal = std::copysign(std::max(std::abs(x) * scale, format.smallest_normal()), x);
      x = format.round(std::clamp(normal, range.low, range.high));
    }
  }
  return value;
}

}  // namespace

bool has_examples(const Invocation& invocation) {
  return std::ranges::any_of(invocation.args,
                             [](const Arg& arg) { return holds_input(arg) && !arg.spec->example.empty(); });
}

ValuePtr draw_like_example(const Arg& arg, const Draw& draw, std::uint64_t seed) {
  const ValuePtr example = arg.spec->example.empty() ? nullptr : load_example(arg);
  if (!example || example->size() == 0) {
    return draw_tensor(arg, draw, seed);
  }
  if (draw.kind == InputKind::kGiven) {
    return repeated_to_fill(*example, arg);
  }
  if (!example->is_real()) {
    return draw_tensor(arg, draw, seed);
  }
  const double typical = root_mean_square_of(*example);
  const bool is_scaled = typical > 0 && !has_its_own_scale(draw.kind);
  Value value = draw_at_scale(arg, draw, seed, is_scaled ? std::exp2(std::round(std::log2(typical))) : 1);
  if (example->shape == arg.shape) {
    for_each_index(value.size(), [&](std::int64_t i) {
      if (const double x = example->reals[i]; !std::isfinite(x) || (x == 0 && typical > 0)) {
        value.reals[i] = x;
      }
    });
  }
  return share(std::move(value));
}

}  // namespace kassay
