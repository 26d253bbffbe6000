#include "references/expectation.h"

#include <atomic>
#include <mutex>

#include "references/encoding.h"
#include "references/operations/elementwise.h"

namespace kassay {
namespace {

constexpr std::int64_t kRatioSamples = 512;

// Maps bit patterns to signed integers that order as their values do, with every NaN at the top.
template <typename Word>
struct KeyOrder {
  static constexpr Word kLowest = std::numeric_limits<Word>::min();
  static constexpr Word kHighest = std::numeric_limits<Word>::max();

  explicit KeyOrder(const DTypeInfo& type) {
    if (is_float(type.dtype)) {
      negative_flip = kHighest;
      largest_number =
          static_cast<Word>(encode_real(type.dtype == DType::kE4M3 ? type.format.largest : kInfinity, type));
    } else if (is_unsigned(type.dtype)) {
      flip = kLowest;
    }
  }

  // Its own inverse, but for NaN.
  [[nodiscard]] Word reorder(Word bits) const { return bits ^ flip ^ (bits < 0 ? negative_flip : Word{0}); }
  [[nodiscard]] Word key(Word bits) const { return (bits & kHighest) > largest_number ? kHighest : reorder(bits); }

  Word flip = 0;
  Word negative_flip = 0;
  Word largest_number = kHighest;
};

template <typename Word>
Word word_at(const std::byte* words, std::int64_t i) {
  Word word = 0;
  std::memcpy(&word, words + i * sizeof word, sizeof word);
  return word;
}

// No branch, so that it runs at the speed of memory.
template <typename Word>
bool all_between(const std::byte* actual, const std::byte* low, const std::byte* high, std::int64_t begin,
                 std::int64_t end, const KeyOrder<Word> order) {
  Word outside = 0;
  for (auto i = begin; i < end; ++i) {
    const Word key = order.key(word_at<Word>(actual, i));
    outside |= static_cast<Word>(key < word_at<Word>(low, i)) | static_cast<Word>(key > word_at<Word>(high, i));
  }
  return outside == 0;
}

// In each run, sorts the words at the defined positions among themselves.
template <typename Word, typename Key>
void sort_defined(const Expectation& expectation, std::byte* words, const Key& key) {
  std::vector<Word> sorted;
  for (std::int64_t begin = 0; begin < expectation.size(); begin += expectation.sorted_run()) {
    const std::int64_t end = begin + expectation.sorted_run();
    sorted.clear();
    for (std::int64_t i = begin; i < end; ++i) {
      if (expectation.is_defined(i)) {
        sorted.push_back(word_at<Word>(words, i));
      }
    }
    std::ranges::sort(sorted, {}, key);
    for (std::int64_t i = begin, next = 0; i < end; ++i) {
      if (expectation.is_defined(i)) {
        store_bits(words, i, sizeof(Word), sorted[next++]);
      }
    }
  }
}

struct BitRange {
  std::uint64_t low;
  std::uint64_t high;
};

class IntervalRule {
 public:
  IntervalRule(const Value& stored, DType dtype, const Context& context)
      : stored_(stored),
        type_(info_of(dtype)),
        flushed_below_(context.precision.flush && dtype != DType::kF64 ? format_of(DType::kF32).smallest_normal() : 0),
        signed_zeros_(stored.signed_zeros && context.specials && !context.precision.flush) {}

  // Nothing if any bits would do.
  [[nodiscard]] std::optional<BitRange> at(std::int64_t i) const {
    const Bounded x = bounded_at(stored_, i);
    if (x.is_unknown()) {
      return std::nullopt;
    }
    return stored_.is_real() ? real_range(x) : integer_range(stored_.integers[i], x.error);
  }
  [[nodiscard]] double overflow_bits() const { return overflow_.value(); }

 private:
  [[nodiscard]] std::optional<BitRange> real_range(Bounded x) const {
    if (type_.format.saturates && std::isnan(x.value)) {
      return std::nullopt;
    }
    if (x.reach() > type_.format.largest && !type_.format.saturates) {
      overflow_.note(std::isfinite(x.value) ? std::log2(x.reach() / type_.format.largest) : 0);
      if (type_.bytes == 1) {
        return std::nullopt;  // A store to fp8 may saturate or not.
      }
    }
    x.error += std::abs(x.value) < flushed_below_ ? std::abs(x.value) : 0;
    if (x.error == 0 && (signed_zeros_ || std::isnan(x.value))) {
      const auto bits = encode_real(x.value, type_);
      return BitRange{bits, bits};
    }
    const std::uint64_t sign = std::uint64_t{1} << (8 * type_.bytes - 1);
    const auto low = encode_real(x.value - x.error, type_);
    const auto high = x.error == 0 ? low : encode_real(x.value + x.error, type_);
    return BitRange{low == 0 ? sign : low, high == sign ? 0 : high};
  }

  [[nodiscard]] std::optional<BitRange> integer_range(Integer value, double error) const {
    const Integer lowest = lowest_of(type_.dtype);
    const Integer highest = highest_of(type_.dtype);
    const Integer low = value - truncate_to_integer(error);
    const Integer high = value + truncate_to_integer(error);
    if (value >= lowest && value <= highest) {
      return BitRange{static_cast<std::uint64_t>(std::max(low, lowest)),
                      static_cast<std::uint64_t>(std::min(high, highest))};
    }
    overflow_.note(std::max(1.0, std::log2(std::abs(static_cast<double>(value)) / static_cast<double>(highest))));
    const auto wrapped = static_cast<std::uint64_t>(value);
    return low == high ? std::optional(BitRange{wrapped, wrapped}) : std::nullopt;
  }

  const Value& stored_;
  const DTypeInfo& type_;
  double flushed_below_;
  bool signed_zeros_;
  SharedMaximum overflow_;
};

// The reference as what the store takes: reals for a float dtype, and integers for the others.
ValuePtr as_stored(const ValuePtr& reference, DType dtype, Context& context) {
  if (!is_float(dtype)) {
    return reference->is_real() || dtype == DType::kBool ? cast_to(reference, dtype, context) : reference;
  }
  if (reference->is_real() && !reference->constant && !context.precision.intermediate) {
    return reference;
  }
  const Value like_output{.dtype = dtype};
  return RealModel(context, {&like_output}).operand(reference);
}

}  // namespace

Expectation::Expectation(const ValuePtr& reference, const Shape& shape, DType dtype, const ValuePtr& defined,
                         bool unordered, Context& context, std::int64_t run)
    : dtype_(dtype), size_(element_count(shape)), unordered_(unordered), sorted_run_(run > 0 ? run : size_) {
  const ValuePtr stored = broadcast_to(as_stored(reference, dtype, context), shape);
  if (defined) {
    const ValuePtr mask = broadcast_to(cast_to(defined, DType::kBool, context), shape);
    defined_.resize(size_);
    for_each_index(size_, [&](std::int64_t i) { defined_[i] = mask->integers[i] != 0 && mask->error(i) == 0 ? 1 : 0; });
  }
  reference_ = make_value(shape, stored->dtype);
  for_each_index(std::ssize(stored->reals), [&](std::int64_t i) { reference_.reals[i] = stored->reals[i]; });
  reference_.integers = stored->integers;
  set_intervals(*stored, context);
  if (unordered) {
    sort_intervals();
    return;
  }
  // An odd step, so that the samples do not keep to a few columns.
  for (std::int64_t i = 0; i < std::ssize(stored->errors); i += size_ / kRatioSamples | 1) {
    if (stored->errors[i] > 0 && is_checked(i) && std::isfinite(reference_.number(i))) {
      samples_.push_back({i, stored->errors[i]});
    }
  }
}

void Expectation::set_intervals(const Value& stored, Context& context) {
  const DTypeInfo& type = info_of(dtype_);
  const IntervalRule rule(stored, dtype_, context);
  low_keys_.resize(size_ * type.bytes);
  high_keys_.resize(size_ * type.bytes);
  std::atomic<bool> exact{true};
  with_width(type.bytes, [&]<typename Word>(Word) {
    const KeyOrder<Word> order(type);
    for_each_index(size_, [&](std::int64_t i) {
      const auto range = is_defined(i) ? rule.at(i) : std::nullopt;
      store_bits(low_keys_.data(), i, sizeof(Word), range ? order.key(static_cast<Word>(range->low)) : order.kLowest);
      store_bits(high_keys_.data(), i, sizeof(Word),
                 range ? order.key(static_cast<Word>(range->high)) : order.kHighest);
      if (exact.load(std::memory_order_relaxed) && (!range || stored.error(i) > 0)) {
        exact = false;
      }
    });
  });
  exact_ = exact;
  context.note_overflow(rule.overflow_bits());
}

// If some pairing puts each value in its interval, then the nth value lies between the nth low and the nth high.
void Expectation::sort_intervals() {
  with_width(bytes_of(dtype_), [&]<typename Word>(Word) {
    sort_defined<Word>(*this, low_keys_.data(), std::identity());
    sort_defined<Word>(*this, high_keys_.data(), std::identity());
  });
  Array<std::byte> encoded(low_keys_.size());
  encode_tensor(reference_, dtype_, encoded.data());
  reference_ = decode_tensor(arranged(encoded.data()).data(), shape(), dtype_);
}

Array<std::byte> Expectation::arranged(const std::byte* actual) const {
  Array<std::byte> copy(actual, actual + low_keys_.size());
  if (unordered_) {
    with_width(bytes_of(dtype_), [&]<typename Word>(Word) {
      sort_defined<Word>(*this, copy.data(),
                         [order = KeyOrder<Word>(info_of(dtype_))](Word bits) { return order.key(bits); });
    });
  }
  return copy;
}

bool Expectation::accepts(const std::byte* actual) const {
  const Array<std::byte> sorted = unordered_ ? arranged(actual) : Array<std::byte>();
  const std::byte* compared = unordered_ ? sorted.data() : actual;
  std::atomic<bool> accepted{true};
  with_width(bytes_of(dtype_), [&]<typename Word>(Word) {
    in_ranges(size_, 4 * kElementsPerThread, [&](std::int64_t begin, std::int64_t end) {
      if (!all_between(compared, low_keys_.data(), high_keys_.data(), begin, end, KeyOrder<Word>(info_of(dtype_)))) {
        accepted = false;
      }
    });
  });
  const auto is_an_answer = [&](const auto& entry) {
    return accepts_at(entry.first, load_bits(actual, entry.first, bytes_of(dtype_)));
  };
  return accepted && std::ranges::all_of(answers_, is_an_answer) && !(gains_ && gains_->bias_in(actual));
}

void Expectation::widen(Expectation lower, Expectation higher, Answers answers) {
  low_keys_ = std::move(lower.low_keys_);
  high_keys_ = std::move(higher.high_keys_);
  answers_ = std::move(answers);
  exact_ = exact_ && low_keys_ == high_keys_;
}

bool Expectation::accepts_at(std::int64_t i, std::uint64_t bits) const {
  if (const auto answers = answers_.find(i); answers != answers_.end() && is_defined(i)) {
    return answers->second.contains(wrap_to(bits, dtype_));
  }
  return with_width(bytes_of(dtype_), [&]<typename Word>(Word) {
    const Word key = KeyOrder<Word>(info_of(dtype_)).key(static_cast<Word>(bits));
    return key >= word_at<Word>(low_keys_.data(), i) && key <= word_at<Word>(high_keys_.data(), i);
  });
}

std::vector<std::int64_t> Expectation::right_elements(const std::byte* actual) const {
  std::vector<std::int64_t> right;
  std::mutex mutex;
  with_width(bytes_of(dtype_), [&]<typename Word>(Word) {
    const KeyOrder<Word> order(info_of(dtype_));
    for_each_index(size_, [&](std::int64_t i) {
      if (all_between(actual, low_keys_.data(), high_keys_.data(), i, i + 1, order) && is_checked(i)) {
        const std::lock_guard lock(mutex);
        right.push_back(i);
      }
    });
  });
  return right;
}

bool Expectation::is_checked(std::int64_t i) const {
  return with_width(bytes_of(dtype_), [&]<typename Word>(Word) {
    return word_at<Word>(low_keys_.data(), i) != KeyOrder<Word>::kLowest ||
           word_at<Word>(high_keys_.data(), i) != KeyOrder<Word>::kHighest;
  });
}

double Expectation::value_of_key(const Array<std::byte>& keys, std::int64_t i) const {
  const DTypeInfo& type = info_of(dtype_);
  return with_width(type.bytes, [&]<typename Word>(Word) {
    const Word bits = KeyOrder<Word>(type).reorder(word_at<Word>(keys.data(), i));
    return decode_number(static_cast<std::make_unsigned_t<Word>>(bits), type);
  });
}

double Expectation::error_ratio(const std::byte* actual) const {
  const DTypeInfo& type = info_of(dtype_);
  double ratio = 0;
  for (const auto& [index, bound] : samples_) {
    const double value = decode_number(load_bits(actual, index, type.bytes), type);
    // What the store's own rounding explains is no use of the bound.
    const double rounding =
        is_float(dtype_) ? std::max(type.format.unit() * std::abs(value), type.format.smallest()) : 0;
    ratio = std::max(ratio, (std::abs(value - reference_.number(index)) - rounding) / bound);
  }
  return std::min(ratio, 1.0);
}

}  // namespace kassay
