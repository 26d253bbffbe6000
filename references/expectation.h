#pragma once

#include <cstddef>
#include <set>
#include <vector>

#include "references/expression/evaluate.h"
#include "references/gains.h"

namespace kassay {

// The bit patterns that one output may hold. Rounding is monotonic, so each element's are one interval: from its
// true value less the bound, rounded to the output's dtype, to its true value plus the bound, rounded likewise.
// An ensemble adds limits on the gains of its rows and columns, and for an index the answers that a near tie allows.
class Expectation {
 public:
  using Answers = std::map<std::int64_t, std::set<Integer>>;

  // `defined` is a mask or null. Both are broadcast to `shape`. If `unordered`, elements may move within runs of
  // `run` elements, or anywhere if that is zero.
  Expectation(const ValuePtr& reference, const Shape& shape, DType dtype, const ValuePtr& defined, bool unordered,
              Context& context, std::int64_t run = 0);

  // For storing one, and restoring it.
  Expectation() = default;
  template <typename Self, typename Visit>
  static void visit_fields(Self& self, Visit& visit) {
    visit(self.dtype_, self.size_, self.unordered_, self.sorted_run_, self.exact_, self.reference_, self.defined_,
          self.low_keys_, self.high_keys_, self.samples_, self.answers_, self.gains_);
  }

  // Lowers each interval to that of `lower` and raises it to that of `higher`. Inside it, an element that is in
  // `answers` must be one of its own.
  void widen(Expectation lower, Expectation higher, Answers answers);
  void set_gains(std::shared_ptr<const Gains> gains) { gains_ = std::move(gains); }
  // Null if only elements are judged.
  [[nodiscard]] const std::shared_ptr<const Gains>& gains() const { return gains_; }

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] const Shape& shape() const { return reference_.shape; }
  [[nodiscard]] std::int64_t size() const { return size_; }
  [[nodiscard]] bool unordered() const { return unordered_; }
  [[nodiscard]] std::int64_t sorted_run() const { return sorted_run_; }
  // True values, before the store rounds them; sorted if the comparison is unordered. It holds no `errors`.
  [[nodiscard]] const Value& reference() const { return reference_; }
  // Every element is checked, and has one right value.
  [[nodiscard]] bool is_exact() const { return exact_; }

  // `actual` is the dense output, in its own dtype.
  [[nodiscard]] bool accepts(const std::byte* actual) const;
  // What `actual` is compared as: itself, or with its defined elements sorted.
  [[nodiscard]] Array<std::byte> arranged(const std::byte* actual) const;
  [[nodiscard]] bool accepts_at(std::int64_t i, std::uint64_t bits) const;
  // The checked elements whose interval holds what `actual` has there, as it lies.
  [[nodiscard]] std::vector<std::int64_t> right_elements(const std::byte* actual) const;
  [[nodiscard]] bool is_defined(std::int64_t i) const { return defined_.empty() || defined_[i] != 0; }
  // False where any bits would do.
  [[nodiscard]] bool is_checked(std::int64_t i) const;
  // The ends of element i's interval.
  [[nodiscard]] double lowest(std::int64_t i) const { return value_of_key(low_keys_, i); }
  [[nodiscard]] double highest(std::int64_t i) const { return value_of_key(high_keys_, i); }

  // The largest share of its bound that an element uses, over an even sample of them.
  [[nodiscard]] double error_ratio(const std::byte* actual) const;

 private:
  struct Sample {
    std::int64_t index;
    double bound;
  };

  void set_intervals(const Value& stored, Context& context);
  [[nodiscard]] double value_of_key(const Array<std::byte>& keys, std::int64_t i) const;
  void sort_intervals();

  // Each is also in visit_fields.
  DType dtype_ = DType::kF32;
  std::int64_t size_ = 0;
  bool unordered_ = false;
  std::int64_t sorted_run_ = 0;
  bool exact_ = true;
  Value reference_;
  Array<std::uint8_t> defined_;
  // Keys as wide as the dtype, which order as the values do.
  Array<std::byte> low_keys_;
  Array<std::byte> high_keys_;
  std::vector<Sample> samples_;
  Answers answers_;
  std::shared_ptr<const Gains> gains_;
};

}  // namespace kassay
