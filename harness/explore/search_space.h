#pragma once

#include "harness/explore/axis_roles.h"
#include "harness/suite/variant.h"

namespace kassay {

class SearchSpace;

// A stride's value may be the name of a layout, or kDenseStride: it is worked out once the sizes are known.
struct SlotChange {
  Slot slot;
  Json value;
};

inline constexpr const char* kDenseStride = "dense";

// How a derived variant comes from a listed one.
struct Derivation {
  std::shared_ptr<const SearchSpace> space;
  Json origin;  // The listed variant's params.
  std::vector<SlotChange> changes;
};

// The variants that exploring may make of one suite.
class SearchSpace {
 public:
  // `ignored_axis` is left out of listed().
  SearchSpace(SuitePtr suite, const std::string& ignored_axis);

  [[nodiscard]] const Suite& suite() const { return *suite_; }
  [[nodiscard]] const SuitePtr& suite_pointer() const { return suite_; }
  [[nodiscard]] const AxisRoles& roles() const { return roles_; }
  // A sample of the listed variants' params, which no seed changes. Those that are best to start from come first.
  [[nodiscard]] const std::vector<Json>& listed() const { return listed_; }
  [[nodiscard]] double most_listed_elements() const { return most_listed_elements_; }
  [[nodiscard]] bool is_listed(const Json& params) const;
  [[nodiscard]] bool is_size(const Slot& slot) const { return std::ranges::count(roles_.sizes, slot) > 0; }
  [[nodiscard]] bool is_stride(const Slot& slot) const { return std::ranges::count(roles_.strides, slot) > 0; }

  [[nodiscard]] std::vector<std::int64_t> listed_integers(const Slot& slot) const;
  // For a size, or a whole number with a range: inclusive.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> limits_of(const Slot& slot) const;
  // The smallest value of a stride that leaves room for all that is inside it.
  [[nodiscard]] std::int64_t densest(const Slot& stride, Json params) const;

  // Nothing if `where` or `ranges` rules it out, if it does not resolve, or if elements would newly overlap.
  [[nodiscard]] std::optional<Variant> variant_from(const Json& origin, const std::vector<SlotChange>& changes) const;

 private:
  [[nodiscard]] Json stride_value(const Slot& stride, const Json& wanted, const Json& params) const;
  [[nodiscard]] Json params_from(const Json& origin, const std::vector<SlotChange>& changes, bool keep_alignment) const;
  [[nodiscard]] bool is_allowed(const Json& origin, const Variant& variant) const;

  SuitePtr suite_;
  std::string ignored_axis_;
  std::vector<Json> listed_;
  double most_listed_elements_ = 0;
  AxisRoles roles_;
};

inline std::int64_t rounded_up(std::int64_t value, std::int64_t step) { return (value + step - 1) / step * step; }

// The most rows of one tensor that are spread over 2^31 elements or more. Each costs a page.
std::int64_t count_far_rows(const Variant& variant);

}  // namespace kassay
