// Small tensors for the tests of the references, and the check that a kernel's output would meet.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "references/encoding.h"
#include "references/expectation.h"

namespace kassay::tensors {

using Floats = std::vector<float>;

template <typename Number>
Object tensor(const std::vector<Number>& elements, const Shape& shape, DType dtype = DType::kF32) {
  Value value = make_value(shape, dtype);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (value.is_real()) {
      value.reals.at(i) = static_cast<double>(elements[i]);
    } else {
      value.integers.at(i) = static_cast<Integer>(elements[i]);
    }
  }
  return {share(std::move(value))};
}

inline Object tensor(const Floats& elements) { return tensor(elements, {std::ssize(elements)}); }

inline ValuePtr value_of(std::string_view expression, const Scope& scope, const Precision& precision = {}) {
  Context context{.precision = precision};
  return evaluate(Expression(expression), scope, context).tensor();
}

inline Expectation expectation_of(const ValuePtr& reference, DType dtype = DType::kF32,
                                  const ValuePtr& defined = nullptr, bool unordered = false) {
  Context context;
  return {reference, reference->shape, dtype, defined, unordered, context};
}

inline Array<std::byte> stored(const Floats& elements, DType dtype = DType::kF32) {
  Array<std::byte> bytes(elements.size() * bytes_of(dtype));
  encode_tensor(*tensor(elements).tensor(), dtype, bytes.data());
  return bytes;
}

inline bool accepts(const Expectation& expectation, const Floats& output) {
  EXPECT_EQ(std::ssize(output), expectation.size());
  return std::ssize(output) == expectation.size() && expectation.accepts(stored(output, expectation.dtype()).data());
}

inline float narrowed(double x, DType dtype) { return static_cast<float>(format_of(dtype).round(x)); }

// Seeded, with no library distribution, so that every platform draws the same.
class Source {
 public:
  explicit Source(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  double uniform(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11U) * 0x1p-53;
  }

  Floats floats(std::size_t count, double low, double high, DType dtype = DType::kF32) {
    Floats elements(count);
    for (float& element : elements) {
      element = narrowed(uniform(low, high), dtype);
    }
    return elements;
  }

  // By turns: zero-mean, positive, far from zero, of very different sizes, and all alike.
  Floats varied(std::size_t count, int turn) {
    const double low = std::vector{-1.0, 0.0, 0.75, -1.0, -1.0}[turn % 5];
    Floats elements = turn % 5 == 4 ? Floats(count, floats(1, 0.1, 1)[0]) : floats(count, low, 1);
    for (float& element : elements) {
      element = std::ldexp(element, turn % 5 == 3 ? -static_cast<int>(below(20)) : 0);
    }
    return elements;
  }

  template <typename T>
  std::vector<T> shuffled(std::vector<T> items) {
    for (std::size_t i = items.size(); i > 1; --i) {
      std::swap(items[i - 1], items[below(i)]);
    }
    return items;
  }

  // In f32: some interleaved chains over a random order, joined by a random tree.
  float dot(const Floats& a, const Floats& b, bool fused, float start = 0) {
    std::vector<std::size_t> order(a.size());
    for (std::size_t i = 0; i < order.size(); ++i) {
      order[i] = i;
    }
    Floats chains(std::size_t{1} << below(7));
    chains[0] = start;
    for (const std::size_t i : shuffled(order)) {
      float& chain = chains[below(chains.size())];
      chain = fused ? std::fma(a[i], b[i], chain) : chain + a[i] * b[i];
    }
    for (; chains.size() > 1; chains.pop_back()) {
      chains[below(chains.size() - 1)] += chains.back();
    }
    return chains[0];
  }

  float sum(const Floats& terms) { return dot(terms, Floats(terms.size(), 1), false); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace kassay::tensors
