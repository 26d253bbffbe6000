#include "harness/explore/earlier_calls.h"

#include <re2/re2.h>

#include <ranges>

#include "harness/explore/axis_roles.h"
#include "harness/support/hash.h"

namespace kassay {
namespace {

constexpr std::size_t kMostEarlierCalls = 3;
constexpr std::size_t kMostPointsOfAnAxis = 4;
// An earlier call needs inputs and a reference of its own.
constexpr double kMostElementsInFirstCall = 1 << 22;
constexpr double kMostElementsInFurtherCalls = 1 << 17;
// How many variants are looked at, for each that is sampled.
constexpr std::size_t kMostPassedOver = 8;

std::set<std::string> names_in_args(const Suite& suite) {
  std::set<std::string> names;
  for (const ArgSpec& arg : suite.args) {
    names.merge(arg.dtype.expression().names());
    for (const auto* formula : {&arg.shape, &arg.strides, &arg.when}) {
      if (*formula) {
        names.merge((*formula)->expression().names());
      }
    }
  }
  return names;
}

// The params with one axis at another of its values, and with all the axes of sizes so.
std::vector<Json> neighbours_of(const Suite& suite, const Json& params, std::uint64_t seed) {
  Json start = Json::object();
  for (const auto& name : suite.axis_names()) {
    start[name] = params.at(name);
  }
  const std::set<std::string> in_args = names_in_args(suite);
  const std::vector<Slot> sizes = sizes_in(suite, start);
  std::vector<Json> neighbours;
  Json all_sizes = start;
  for (const Axis& axis : suite.axes) {
    const Json& names = axis.points.front();
    if (std::ranges::none_of(in_args, [&](const std::string& name) { return names.contains(name); })) {
      continue;
    }
    const bool has_size = std::ranges::any_of(sizes, [&](const Slot& size) { return names.contains(size.axis); });
    const std::uint64_t turn = hash_number(axis.name + dump_json(start), seed) % axis.points.size();
    for (std::size_t i = 0; i < std::min(axis.points.size(), kMostPointsOfAnAxis); ++i) {
      const Json& point = axis.points[(turn + i) % axis.points.size()];
      Json& neighbour = neighbours.emplace_back(start);
      neighbour.update(point);
      if (neighbour == start) {
        neighbours.pop_back();
      } else if (has_size) {
        all_sizes.update(point);
      }
    }
  }
  if (all_sizes != start && std::ranges::count(neighbours, all_sizes) == 0) {
    neighbours.push_back(all_sizes);
  }
  return neighbours;
}

bool has_same_kernel(const KernelRequest& one, const KernelRequest& other) {
  const auto parts = [](const KernelRequest& kernel) {
    return std::tie(kernel.entry, kernel.launcher, kernel.params, kernel.options, kernel.flags);
  };
  return parts(one) == parts(other);
}

bool differ_in_storage(const Invocation& one, const Invocation& other) {
  return !std::ranges::equal(one.args, other.args, [](const Arg& mine, const Arg& theirs) {
    return mine.dtype == theirs.dtype && mine.strides == theirs.strides;
  });
}

int count_differing_extents(const Invocation& one, const Invocation& other) {
  int count = 0;
  for (std::size_t i = 0; i < one.args.size(); ++i) {
    const Shape& mine = one.args[i].shape;
    const Shape& theirs = other.args[i].shape;
    for (std::size_t dimension = 0; dimension < std::max(mine.size(), theirs.size()); ++dimension) {
      count += mine.size() != theirs.size() || mine[dimension] != theirs[dimension] ? 1 : 0;
    }
  }
  return count;
}

}  // namespace

std::vector<Variant> earlier_calls_for(const Invocation& invocation, std::uint64_t seed) {
  const Suite& suite = *invocation.suite;
  const double own_elements = count_elements(suite, invocation.params);
  // The most different first.
  std::multimap<std::pair<int, std::uint64_t>, Variant> ranked;
  for (const Json& params : neighbours_of(suite, invocation.params, seed)) {
    auto variant = variant_at(invocation.suite, params);
    if (!variant || count_elements(suite, params) > std::max(kMostElementsInFirstCall, 4 * own_elements)) {
      continue;
    }
    const Invocation other = resolve(*variant, invocation.kernel.target);
    const int differing = count_differing_extents(invocation, other);
    // To Python, params are only more arguments.
    const bool is_served =
        has_same_kernel(invocation.kernel, other.kernel) || (!suite.kernel.is_native() && differing > 0);
    if (is_served && (differing > 0 || differ_in_storage(invocation, other))) {
      ranked.emplace(std::pair(-differing, hash_number(variant->id, seed)), std::move(*variant));
    }
  }
  // What is kept from the first call shows after a very different one. A cache with too small a key shows after one
  // that is nearly the same.
  std::vector<Variant> calls;
  for (auto& [rank, variant] : ranked) {
    if (calls.empty() || count_elements(suite, variant.params) <= kMostElementsInFurtherCalls) {
      calls.push_back(std::move(variant));
    }
  }
  if (calls.size() > kMostEarlierCalls) {
    calls.erase(calls.begin() + 1, calls.end() - (kMostEarlierCalls - 1));
  }
  return calls;
}

bool is_costly_to_call_again(const Suite& suite) {
  static const RE2 kCompiles(R"(torch\.compile|autotune|import (helion|tilelang))", RE2::Latin1);
  static const RE2 kKeeps(
      R"((?m)^\s*(global|nonlocal)\s|@(functools\.)?(lru_)?cache\b|^\w+(:.*)? = (\{\}|\[\]|None|\w*[dD]ict\()|)"
      R"(static_shapes\s*=\s*False|dynamic\s*=\s*True)",
      RE2::Latin1);
  if (suite.kernel.is_native()) {
    return false;
  }
  std::string text;
  for (const auto& file : suite.kernel_files()) {
    text += read_file_if_present(file).value_or("") + "\n";
  }
  return (suite.kernel.descriptor->compiles_per_shape || RE2::PartialMatch(text, kCompiles)) &&
         !RE2::PartialMatch(text, kKeeps);
}

std::vector<std::size_t> varied_sample(const std::vector<Variant>& variants, std::vector<std::size_t> group,
                                       std::size_t count, std::uint64_t seed) {
  if (group.size() <= count) {
    return group;
  }
  std::ranges::sort(group, {}, [&](std::size_t i) { return hash_number(variants[i].id, seed); });
  group.resize(std::min(group.size(), count * kMostPassedOver));
  std::set<std::string> seen;
  std::vector<std::size_t> sample;
  std::vector<std::size_t> passed_over;
  for (const std::size_t i : group) {
    const std::size_t known = seen.size();
    for (const auto& item : variants[i].params.items()) {
      seen.insert(item.key() + dump_json(item.value()));
    }
    (seen.size() > known ? sample : passed_over).push_back(i);
  }
  std::ranges::copy(passed_over, std::back_inserter(sample));
  sample.resize(count);
  return sample;
}

}  // namespace kassay
