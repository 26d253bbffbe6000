#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "references/value.h"

namespace kassay {

// A row, a column or a whole output that is too large or too small by more than rounding explains.
struct Bias {
  enum class Line { kWhole, kRow, kColumn };

  Line line = Line::kWhole;
  std::int64_t index = 0;
  double gain = 0;  // 0.02: it is 2% too large.
  double limit = 0;

  // "row 3 is 2% too large, where rounding explains 0.8%"
  [[nodiscard]] std::string description() const;
};

// The whole, the rows and the columns of an output.
std::int64_t count_lines(const Shape& shape);

// The gain of a line of elements is sum(weight * (actual - centre)) / sum(weight * centre). An error that hides in the
// rounding of each element stands out in that. Rows are all the leading axes, and columns the last.
class Gains {
 public:
  // `centres` are the true values as stored. An element whose weight is zero is left out.
  Gains(const Shape& shape, DType dtype, Array<double> centres, Array<double> weights);

  // For storing one, and restoring it.
  Gains() = default;
  template <typename Self, typename Visit>
  static void visit_fields(Self& self, Visit& visit) {
    visit(self.dtype_, self.columns_, self.rows_, self.centres_, self.weights_, self.runs_, self.squares_, self.missed_,
          self.norms_, self.limits_);
  }

  // Learning: runs of a correct kernel, as stored; then what they may have missed in each element; then the limits.
  void add_run(const Array<double>& stored);
  // The same for `runs` that were summed elsewhere, by line: the whole, then the rows, then the columns.
  void add_runs(int runs, const Array<double>& squares_of_lines);
  void add_variances(const Array<double>& variances);
  void leave_out(std::int64_t i) { weights_[i] = 0; }
  // Each of the three kinds of line raises a false alarm with at most this chance. No limit is below `least`.
  void set_limits(double chance, double least);

  // The line that is furthest past its limit, if any is. `actual` is dense, in the output's dtype.
  [[nodiscard]] std::optional<Bias> bias_in(const std::byte* actual) const;
  // The weight of element i. With the centres, that is all that it takes to work out a Bias's gain again.
  [[nodiscard]] double weight(std::int64_t i) const { return weights_[i]; }
  [[nodiscard]] const Array<double>& weights() const { return weights_; }
  // Infinite for a line that is not tested.
  [[nodiscard]] double limit(Bias::Line line, std::int64_t index) const;
  [[nodiscard]] double centre(std::int64_t i) const { return centres_[i]; }

 private:
  // By line: the whole, then the rows, then the columns.
  template <typename Term>
  [[nodiscard]] std::vector<double> sum_lines(const Term& term) const;
  [[nodiscard]] Bias line_at(std::int64_t line) const;

  // Each is also in visit_fields.
  DType dtype_ = DType::kF32;
  std::int64_t columns_ = 0;
  std::int64_t rows_ = 0;
  Array<double> centres_;
  Array<double> weights_;
  int runs_ = 0;
  std::vector<double> squares_;
  std::vector<double> missed_;
  std::vector<double> norms_;
  std::vector<double> limits_;
};

}  // namespace kassay
