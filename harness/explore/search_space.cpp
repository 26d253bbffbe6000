#include "harness/explore/search_space.h"

#include <numeric>
#include <ranges>

#include "harness/suite/trait_axes.h"
#include "harness/support/error.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

constexpr std::size_t kMostSampled = 256;
constexpr double kFewElements = 1 << 16;
constexpr std::int64_t kMostFarRows = 8192;
constexpr std::int64_t kLargestStride = std::int64_t{1} << 34;

// The first value from 0 at which a test holds, given that it then goes on holding.
template <typename Test>
std::int64_t first_value_where(const Test& test) {
  const auto values = std::views::iota(std::int64_t{0}, kLargestStride);
  return *std::ranges::partition_point(values, std::not_fn(test));
}

// Whether each dimension whose stride is being sought clears whole rows of the one inside it. `wide` has those strides
// very large, and so shows which they are and how the dimensions nest.
bool is_nested(const TensorLayout& layout, const TensorLayout& wide) {
  std::vector<std::size_t> order(layout.shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t dimension) { return wide.strides[dimension]; });
  double inside = 1;
  for (const std::size_t dimension : order) {
    const auto stride = static_cast<double>(layout.strides[dimension]);
    if (layout.strides[dimension] != wide.strides[dimension] && stride < inside) {
      return false;
    }
    inside = std::max(inside, stride * static_cast<double>(layout.shape[dimension]));
  }
  return true;
}

// Strides that were written for the listed sizes may be too short for others. A stride of 0 is meant.
bool newly_overlaps(const Invocation& origin, const Invocation& derived) {
  for (std::size_t i = 0; i < derived.args.size(); ++i) {
    const Arg& before = origin.args[i];
    const Arg& after = derived.args[i];
    if (after.is_tensor() && std::ranges::count(after.strides, 0) == 0 &&
        elements_overlap(after.shape, after.strides) && !elements_overlap(before.shape, before.strides)) {
      return true;
    }
  }
  return false;
}

std::int64_t far_rows_of(const Invocation& invocation) {
  std::int64_t rows = 0;
  for (const Arg& arg : invocation.args) {
    for (std::size_t dimension = 0; dimension < arg.shape.size(); ++dimension) {
      if (static_cast<double>(arg.shape[dimension]) * static_cast<double>(arg.strides[dimension]) >= 0x1p31) {
        rows = std::max(rows, arg.shape[dimension]);
      }
    }
  }
  return rows;
}

}  // namespace

SearchSpace::SearchSpace(SuitePtr suite, const std::string& ignored_axis)
    : suite_(std::move(suite)), ignored_axis_(ignored_axis) {
  std::map<std::uint64_t, Json> by_hash;
  for_each_listed(suite_, [&](Json params) {
    params.erase(ignored_axis);
    by_hash.try_emplace(hash_number(variant_id(*suite_, params), 0), params);
    if (by_hash.size() > kMostSampled) {
      by_hash.erase(std::prev(by_hash.end()));
    }
  });
  std::ranges::move(by_hash | std::views::values, std::back_inserter(listed_));
  if (listed_.empty()) {
    return;
  }
  roles_ = infer_roles(*suite_, listed_);
  // A size of 1 would hide what another size does, and a large variant is slow.
  std::multimap<std::pair<bool, double>, Json> ranked;
  for (auto& params : listed_) {
    const double elements = count_elements(*suite_, params);
    most_listed_elements_ = std::max(most_listed_elements_, elements);
    const bool is_flat = std::ranges::any_of(roles_.sizes, [&](const Slot& size) { return size.in(params) <= 1; });
    ranked.emplace(std::pair(is_flat, std::max(elements, kFewElements)), std::move(params));
  }
  std::ranges::move(ranked | std::views::values, listed_.begin());
}

bool SearchSpace::is_listed(const Json& params) const {
  std::size_t names = 0;
  for (const Axis& axis : suite_->axes) {
    if (axis.name == ignored_axis_) {
      names += params.count(ignored_axis_);
      continue;
    }
    const auto is_part = [&](const Json& point) {
      Json updated = params;
      updated.update(point);
      return updated == params;
    };
    if (std::ranges::none_of(axis.points, is_part)) {
      return false;
    }
    names += axis.points.front().size();
  }
  return names == params.size();
}

std::vector<std::int64_t> SearchSpace::listed_integers(const Slot& slot) const {
  std::set<std::int64_t> values;
  for (const Axis& axis : suite_->axes) {
    for (const Json& point : axis.points) {
      if (const auto value = slot.integer_in(point)) {
        values.insert(*value);
      }
    }
  }
  return {values.begin(), values.end()};
}

std::pair<std::int64_t, std::int64_t> SearchSpace::limits_of(const Slot& slot) const {
  const auto range = suite_->ranges.find(slot.axis);
  if (range == suite_->ranges.end()) {
    return {1, listed_integers(slot).back() + 1};
  }
  const auto whole = [](const Json& end, double rounded) {
    return end.is_number_integer() ? end.get<std::int64_t>() : std::llround(std::clamp(rounded, -0x1p62, 0x1p62));
  };
  const auto& [low, high] = range->second;
  return {whole(low, std::ceil(low.get<double>())), whole(high, std::floor(high.get<double>()))};
}

std::int64_t SearchSpace::densest(const Slot& stride, Json params) const {
  // The strides outside it are put out of the way.
  std::int64_t far = kLargestStride << 12;
  for (auto outer = std::ranges::find(roles_.strides, stride) + 1; outer < roles_.strides.end(); ++outer) {
    params = outer->with(std::move(params), far);
    far = std::min(far, std::int64_t{1} << 54) << 8;
  }
  const auto wide = layouts_under(*suite_, stride.axis, stride.with(params, kLargestStride));
  return first_value_where([&](std::int64_t value) {
    return std::ranges::equal(layouts_under(*suite_, stride.axis, stride.with(params, value)), wide, is_nested);
  });
}

Json SearchSpace::stride_value(const Slot& stride, const Json& wanted, const Json& params) const {
  if (wanted.is_number()) {
    return wanted;
  }
  const std::int64_t dense = densest(stride, params);
  if (wanted == kDenseStride) {
    return dense;
  }
  if (wanted == name_of(Layout::kPadded)) {
    return dense + 16;
  }
  if (wanted == name_of(Layout::kPaddedOdd)) {
    return dense + 3;
  }
  const auto last_at = [&](std::int64_t value) {
    return last_offset(layouts_under(*suite_, stride.axis, stride.with(params, value)));
  };
  // With this margin the last row begins past the limit.
  const double limit = (wanted == name_of(Layout::kPast31) ? 0x1p31 : 0x1p32) + last_at(dense);
  const std::int64_t far = first_value_where([&](std::int64_t value) { return last_at(value) >= limit; });
  return far < kLargestStride ? Json(rounded_up(far, 256)) : Json();
}

Json SearchSpace::params_from(const Json& origin, const std::vector<SlotChange>& changes, bool keep_alignment) const {
  Json params = origin;
  for (const auto& [slot, value] : changes) {
    if (!is_stride(slot)) {
      params = slot.with(std::move(params), value);
    }
  }
  for (const Slot& stride : roles_.strides) {
    const auto listed = stride.integer_in(origin);
    if (const auto change = std::ranges::find(changes, stride, &SlotChange::slot); change != changes.end()) {
      params = stride.with(params, stride_value(stride, change->value, params));
    } else if (listed && params != origin) {
      // It follows the sizes, with the padding that it had. One that overlaps as listed is meant to.
      const std::int64_t padding = *listed - densest(stride, origin);
      const std::int64_t dense = densest(stride, params);
      if (padding == 0 || (padding > 0 && dense > *listed)) {
        const std::int64_t step = keep_alignment ? std::gcd(*listed, 256) : 1;
        params = stride.with(std::move(params), rounded_up(dense + padding, step));
      }
    }
  }
  return params;
}

bool SearchSpace::is_allowed(const Json& origin, const Variant& variant) const {
  const Invocation before = resolve({suite_, origin});
  const Invocation after = resolve(variant);
  for (const auto& [name, range] : suite_->ranges) {
    const Json was = origin.contains(name) ? origin.at(name) : from_object(before.constants().at(name));
    // As it was asked for: its dtype may round the end of a range to just outside it.
    const Json now = variant.params.contains(name) ? variant.params.at(name) : from_object(after.constants().at(name));
    if (now != was && now.is_number() && (now < range.low || now > range.high)) {
      return false;
    }
  }
  return !newly_overlaps(before, after) && far_rows_of(after) <= std::max(kMostFarRows, far_rows_of(before));
}

std::optional<Variant> SearchSpace::variant_from(const Json& origin, const std::vector<SlotChange>& changes) const {
  std::optional<Variant> variant = variant_at(suite_, params_from(origin, changes, false));
  if (!variant && !roles_.strides.empty()) {
    variant = variant_at(suite_, params_from(origin, changes, true));
  }
  try {
    return variant && is_allowed(origin, *variant) ? variant : std::nullopt;
  } catch (const UsageError&) {
    return std::nullopt;  // The listed variant is at fault, and is reported if it is selected.
  }
}

std::int64_t count_far_rows(const Variant& variant) { return far_rows_of(resolve(variant)); }

}  // namespace kassay
