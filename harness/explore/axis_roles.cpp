#include "harness/explore/axis_roles.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/suite/trait_axes.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

constexpr std::size_t kVariantsToInferFrom = 16;

bool mentions(const std::optional<Formula>& formula, const std::string& axis) {
  return formula && formula->expression().names().contains(axis);
}

// The names in what the compiler is given, and in the size of a block.
std::set<std::string> names_built_with(const KernelSpec& kernel) {
  std::vector<const Formula*> formulas = kernel.params.formulas();
  std::ranges::copy(kernel.options.formulas(), std::back_inserter(formulas));
  std::ranges::copy(kernel.entry.formulas(), std::back_inserter(formulas));
  for (const auto& flag : kernel.flags) {
    std::ranges::copy(flag.formulas(), std::back_inserter(formulas));
  }
  if (kernel.launcher) {
    std::ranges::copy(kernel.launcher->formulas(), std::back_inserter(formulas));
  }
  if (kernel.block) {
    formulas.push_back(&*kernel.block);
  }
  std::set<std::string> names;
  for (const Formula* formula : formulas) {
    names.merge(formula->expression().names());
  }
  return names;
}

bool kernel_is_told(const Suite& suite, const std::string& axis) {
  return names_built_with(suite.kernel).contains(axis) || mentions(suite.kernel.grid, axis) ||
         std::ranges::any_of(suite.args, [&](const ArgSpec& arg) {
           return !arg.shape && arg.role != Role::kHidden && mentions(arg.value, axis);
         });
}

// A Python kernel that has a grid gets only pointers.
bool kernel_sees_shapes(const KernelSpec& kernel) {
  return kernel.is_wrapper() || (!kernel.is_native() && !kernel.grid);
}

// In `shape: [blocks, block_size]`, only the names tell the size from the tile.
bool is_named_as_tile(const Suite& suite, const std::string& axis) {
  static const RE2 kTile(
      "(?i)(.*_)?(tile|block|chunk|group|vec|vector)(_?[mnkd]|_size|_rows|_cols|_columns|_width)?|"
      "(num_)?(threads|warps)|b[mnk]");
  return RE2::FullMatch(axis, kTile) && names_built_with(suite.kernel).contains(axis);
}

std::vector<Slot> numbers_in(const Json& params) {
  std::vector<Slot> slots;
  for (const auto& item : params.items()) {
    if (item.value().is_number()) {
      slots.push_back({item.key()});
    }
    for (int element = 0; item.value().is_array() && element < std::ssize(item.value()); ++element) {
      if (item.value()[element].is_number()) {
        slots.push_back({item.key(), element});
      }
    }
  }
  return slots;
}

// The params with the slot doubled, and doubled again. Two large values tell a number from a flag.
std::optional<std::pair<Json, Json>> grown_twice(const Slot& slot, const Json& params) {
  const auto value = slot.integer_in(params);
  if (!value || *value < 0) {
    return std::nullopt;
  }
  const std::int64_t start = std::max<std::int64_t>(*value, 1);
  return std::pair(slot.with(params, 2 * start), slot.with(params, 4 * start));
}

bool is_stride_in(const Suite& suite, const Slot& slot, const Json& params) {
  const auto grown = grown_twice(slot, params);
  if (!grown) {
    return false;
  }
  const auto smaller = layouts_under(suite, slot.axis, grown->first);
  const auto larger = layouts_under(suite, slot.axis, grown->second);
  bool grows = false;
  for (std::size_t i = 0; i < std::min(smaller.size(), larger.size()); ++i) {
    if (!std::ranges::equal(smaller[i].strides, larger[i].strides, std::less_equal())) {
      return false;
    }
    grows = grows || smaller[i].strides != larger[i].strides;
  }
  return grows;
}

bool stride_is_told(const Suite& suite, const std::string& axis) {
  return kernel_is_told(suite, axis) || std::ranges::any_of(suite.args, [&](const ArgSpec& arg) {
           return mentions(arg.strides, axis) && layout_may_move(suite, arg);
         });
}

void add_once(std::vector<Slot>& slots, const Slot& slot) {
  if (std::ranges::count(slots, slot) == 0) {
    slots.push_back(slot);
  }
}

}  // namespace

std::string Slot::text() const { return element < 0 ? axis : fmt::format("{}[{}]", axis, element); }

Json Slot::in(const Json& params) const {
  const auto found = params.find(axis);
  if (found == params.end()) {
    return {};
  }
  if (element < 0) {
    return *found;
  }
  return found->is_array() && element < std::ssize(*found) ? (*found)[element] : Json();
}

std::optional<std::int64_t> Slot::integer_in(const Json& params) const {
  const Json value = in(params);
  // There is room to multiply what is returned.
  if (!value.is_number_integer() || std::abs(value.get<double>()) > 0x1p48) {
    return std::nullopt;
  }
  return value.get<std::int64_t>();
}

Json Slot::with(Json params, const Json& value) const {
  (element < 0 ? params[axis] : params[axis][element]) = value;
  return params;
}

std::vector<Slot> sizes_in(const Suite& suite, const Json& params) {
  std::vector<Slot> sizes;
  for (const Slot& slot : numbers_in(params)) {
    const auto grown = grown_twice(slot, params);
    const auto in_shape = [&](const ArgSpec& arg) { return mentions(arg.shape, slot.axis); };
    if (grown && std::ranges::any_of(suite.args, in_shape) && !is_named_as_tile(suite, slot.axis) &&
        count_elements(suite, grown->second) > count_elements(suite, grown->first)) {
      sizes.push_back(slot);
    }
  }
  return sizes;
}

AxisRoles infer_roles(const Suite& suite, const std::vector<Json>& listed) {
  std::vector<Slot> numbers;
  std::vector<Slot> sizes;
  std::vector<Slot> strides;
  for (std::size_t i = 0; i < std::min(listed.size(), kVariantsToInferFrom); ++i) {
    for (const Slot& slot : sizes_in(suite, listed[i])) {
      add_once(sizes, slot);
    }
    for (const Slot& slot : numbers_in(listed[i])) {
      add_once(numbers, slot);
      if (is_stride_in(suite, slot, listed[i])) {
        add_once(strides, slot);
      }
    }
  }
  for (const auto& range : suite.ranges) {
    if (!listed.front().contains(range.first)) {
      numbers.push_back({range.first});
    }
  }
  AxisRoles roles;
  const std::set<std::string> built_with = names_built_with(suite.kernel);
  for (const Slot& slot : numbers) {
    const bool has_range = suite.ranges.contains(slot.axis);
    if (std::ranges::count(sizes, slot) > 0) {
      if (has_range || kernel_sees_shapes(suite.kernel) || kernel_is_told(suite, slot.axis)) {
        roles.sizes.push_back(slot);
      }
    } else if (std::ranges::count(strides, slot) > 0) {
      if (has_range || stride_is_told(suite, slot.axis)) {
        roles.strides.push_back(slot);
      }
    } else {
      if (has_range) {
        roles.ranged.push_back(slot);
      }
      if (built_with.contains(slot.axis) || mentions(suite.kernel.grid, slot.axis)) {
        roles.tiles.push_back(slot);
      }
    }
  }
  std::ranges::stable_sort(roles.strides, {}, [&](const Slot& slot) { return slot.integer_in(listed.front()); });
  return roles;
}

double count_elements(const Suite& suite, const Json& params) {
  const Scope scope = scope_of(params);
  double total = 0;
  for (const auto& arg : suite.args) {
    if (!arg.shape || arg.role == Role::kScratch) {
      continue;
    }
    try {
      double count = 1;
      for (const std::int64_t extent : arg.shape->evaluate(scope, &Object::integers)) {
        count *= static_cast<double>(std::max<std::int64_t>(extent, 1));
      }
      total += count;
    } catch (const UsageError&) {
      continue;  // An absent arg need have no shape.
    }
  }
  return total;
}

std::vector<TensorLayout> layouts_under(const Suite& suite, const std::string& axis, const Json& params) {
  std::vector<TensorLayout> layouts;
  for (const auto& arg : suite.args) {
    if (!mentions(arg.strides, axis)) {
      continue;
    }
    try {
      const Scope scope = scope_of(params);
      TensorLayout layout{arg.shape->evaluate(scope, &Object::integers),
                          arg.strides->evaluate(scope, &Object::integers)};
      if (layout.shape.size() == layout.strides.size()) {
        layouts.push_back(std::move(layout));
      }
    } catch (const UsageError&) {
      continue;  // It is absent, or follows another tensor's strides.
    }
  }
  return layouts;
}

double last_offset(const std::vector<TensorLayout>& layouts) {
  double largest = 0;
  for (const auto& [shape, strides] : layouts) {
    double last = 0;
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
      last += static_cast<double>(shape[dimension] - 1) * static_cast<double>(strides[dimension]);
    }
    largest = std::max(largest, last);
  }
  return largest;
}

}  // namespace kassay
