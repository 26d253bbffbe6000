#pragma once

#include <numeric>

#include "references/dtype.h"

namespace kassay {

// splitmix64's finaliser: a random word for each counter, so that threads can draw in any order.
constexpr std::uint64_t mixed(std::uint64_t word) {
  word = (word ^ word >> 30U) * 0xbf58476d1ce4e5b9U;
  word = (word ^ word >> 27U) * 0x94d049bb133111ebU;
  return word ^ word >> 31U;
}

// Unlike the standard distributions, it gives the same numbers on every machine.
class Random {
 public:
  Random(std::uint64_t seed, std::int64_t element) : state_(mixed(seed + static_cast<std::uint64_t>(element))) {}

  std::uint64_t word() { return mixed(state_ += 0x9e3779b97f4a7c15U); }
  double uniform() { return static_cast<double>(word() >> 11U) * 0x1p-53; }
  bool one_in(std::uint64_t count) { return word() % count == 0; }
  Integer between(Integer low, Integer high) {
    return low + static_cast<Integer>(static_cast<UnsignedInteger>(high - low + 1) * word() >> 64U);
  }
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(between(0, count - 1)); }

  // The sum of nine uniform numbers, which is close to normal and needs no library function.
  double normal() {
    double sum = uniform();
    for (const std::uint64_t bits : {word(), word()}) {
      sum += static_cast<double>((bits & 0xffffU) + (bits >> 16U & 0xffffU) + (bits >> 32U & 0xffffU) + (bits >> 48U) +
                                 2) *
             0x1p-16;
    }
    return (sum - 4.5) * 1.1547005383792515;
  }

 private:
  std::uint64_t state_;
};

// The positions below `count`, each once, in a seeded order.
class Scatter {
 public:
  Scatter(std::int64_t count, std::uint64_t seed) : count_(count) {
    Random random(seed, -count);
    start_ = random.below(count);
    step_ = random.below(count) + 1;
    while (std::gcd(step_, count) != 1) {
      ++step_;
    }
  }

  std::int64_t operator[](std::int64_t turn) const {
    return static_cast<std::int64_t>((start_ + Integer{turn} * step_) % count_);
  }

 private:
  std::int64_t count_;
  std::int64_t start_;
  std::int64_t step_;
};

}  // namespace kassay
