#include "harness/repro/control.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace kassay {
namespace {

constexpr std::size_t kMostNeighbours = 64;

Json differences(const Json& params, const Json& from) {
  Json changes = Json::object();
  for (const auto& item : params.items()) {
    if (from.contains(item.key()) && from.at(item.key()) != item.value()) {
      changes[item.key()] = item.value();
    }
  }
  return changes;
}

// Each changed axis counts one, and a number a little more the further it moves.
double distance_of(const Json& changes, const Json& from) {
  double distance = 0;
  for (const auto& item : changes.items()) {
    const Json& old = from.at(item.key());
    const bool numbers = old.is_number() && item.value().is_number();
    const double moved = numbers ? std::abs(old.get<double>() - item.value().get<double>()) : 0;
    distance += 1 + std::log2(1 + moved) / 1024;
  }
  return distance;
}

Json changed(Json params, const Json& changes) {
  params.update(changes);
  return params;
}

}  // namespace

EditedVariant Control::applied_to(EditedVariant edited) const {
  edited.candidate.params.update(changes);
  edited.added_flags = added_flags;
  return edited;
}

std::vector<Json> nearby_changes(const Json& failing, const std::vector<Json>& passing,
                                 const std::vector<Json>& failing_too) {
  const auto by_distance = [&](const Json& changes) { return distance_of(changes, failing); };
  std::vector<Json> neighbours;
  neighbours.reserve(passing.size());
  for (const auto& params : passing) {
    neighbours.push_back(differences(params, failing));
  }
  std::ranges::stable_sort(neighbours, {}, by_distance);
  neighbours.resize(std::min(neighbours.size(), kMostNeighbours));

  std::vector<Json> nearby;
  const auto add = [&](const Json& changes) {
    if (!changes.empty() && std::ranges::count(nearby, changes) == 0 &&
        std::ranges::count(failing_too, changed(failing, changes)) == 0) {
      nearby.push_back(changes);
    }
  };
  std::ranges::for_each(neighbours, add);
  // Of axes that move together, often only one matters.
  for (const auto& changes : neighbours) {
    for (const auto& item : changes.items()) {
      add(Json::object({{item.key(), item.value()}}));
    }
  }
  std::ranges::stable_sort(nearby, {}, [](const Json& changes) { return changes.size(); });
  return nearby;
}

std::vector<PossibleControl> possible_controls(const RecordedFault& recorded, const EditedVariant& fault,
                                               const VariantTester& tester) {
  std::vector<Json> passing;
  std::vector<Json> failing;
  for (const auto* results : {&recorded.others, &recorded.failures}) {
    for (const auto& result : *results) {
      auto& list = tester.is_fine(result) ? passing : failing;
      list.push_back(result.params);
    }
  }
  const Json& params = fault.candidate.params;
  const auto problem = resolve(*tester.variant_of(fault)).data_key();
  std::vector<PossibleControl> choices;
  for (const auto& changes : nearby_changes(params, passing, failing)) {
    Control control{.changes = changes, .description = describe_values(changes)};
    if (const auto variant = tester.variant_of(control.applied_to(fault))) {
      control.same_problem = resolve(*variant).data_key() == problem;
      choices.push_back({control, std::ranges::count(passing, variant->params) > 0});
    }
  }
  if (const auto& kernel = fault.suite->kernel; kernel.is_native()) {
    const std::string flag = kernel.descriptor->language == Language::kHostCpp ? "-O0" : "-G";
    choices.push_back({{.added_flags = {flag}, .description = fmt::format("no optimisation ({})", flag)}});
  }
  std::ranges::stable_partition(choices, [](const PossibleControl& choice) { return choice.control.same_problem; });
  return choices;
}

std::string describe_values(const Json& values) {
  std::vector<std::string> parts;
  for (const auto& item : values.items()) {
    parts.push_back(fmt::format("{} = {}", item.key(), plain_text(item.value())));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace kassay
