#include "harness/sweep/bundled_variants.h"

#include <fmt/format.h>

#include "harness/explore/derive.h"
#include "harness/support/error.h"
#include "harness/support/text.h"
#include "harness/toolchains/bundle.h"
#include "references/suggest.h"

namespace kassay {
namespace {

void add_label_axis(Suite& suite, const std::vector<Bundle::Part>& parts) {
  if (std::ranges::count(suite.axis_names(), kLabelAxis) > 0) {
    throw UsageError(fmt::format("{}: it has an axis named '{}' already, so choose one label with --label",
                                 suite.file.string(), kLabelAxis));
  }
  Axis axis{kLabelAxis, {}};
  for (const auto& part : parts) {
    if (part.suite == suite.name) {
      axis.points.push_back({{kLabelAxis, part.compiler.label}});
    }
  }
  if (axis.points.empty()) {
    throw UsageError(fmt::format("{}: the bundle holds nothing of this suite", suite.file.string()));
  }
  suite.axes.insert(suite.axes.begin(), std::move(axis));
}

void check_bundle_label(const std::string& label, const std::vector<Bundle::Part>& parts) {
  std::set<std::string> labels;
  for (const auto& part : parts) {
    labels.insert(part.compiler.label);
  }
  if (!label.empty() && !labels.contains(label)) {
    throw UsageError("--label: " + unknown_name("label", label, {labels.begin(), labels.end()}));
  }
}

// A bundle may hold only part of a suite. What it lacks for any other reason stays, and becomes an `error`: a label
// whose kernel was then changed, or a value that only --set asks for.
void drop_unbundled(std::vector<Variant>& variants, const Bundle& bundle, const std::string& label,
                    const std::string& target, const Selection& selection) {
  const TemporaryFolder memory;
  ContentHashes contents(memory.path());
  const auto parts = bundle.parts();
  const auto label_of = [&](const Variant& variant) {
    return label.empty() ? variant.params[kLabelAxis].get<std::string>() : label;
  };
  const auto asked_for = [&](const Variant& variant) {
    std::set<std::string> values;
    for (const auto& assignment : selection.overrides) {
      const std::string axis(trimmed(assignment.substr(0, assignment.find('='))));
      values.insert(axis + dump_json(variant.params.value(axis, Json())));
    }
    return values;
  };
  std::set<std::string> bundled;
  std::set<std::string> bundled_values;
  for (const auto& variant : variants) {
    if (bundle.lists(bundle.file_for(label_of(variant), *variant.suite, keys_on(variant, target), contents))) {
      bundled.insert(variant.id);
      bundled_values.merge(asked_for(variant));
    }
  }
  std::erase_if(variants, [&](const Variant& variant) {
    const bool outdated = std::ranges::any_of(parts, [&](const Bundle::Part& part) {
      return part.suite == variant.suite->name && part.compiler.label == label_of(variant) &&
             changed_source(part.sources, *variant.suite, contents);
    });
    const bool only_asked_for = !bundled.empty() && !std::ranges::includes(bundled_values, asked_for(variant));
    return !bundled.contains(variant.id) && !outdated && !only_asked_for;
  });
}

}  // namespace

std::vector<Variant> bundled_variants(const fs::path& folder, std::vector<Suite> suites, const std::string& label,
                                      const std::string& target, const Selection& selection) {
  const Bundle bundle = Bundle::open(folder);
  const auto parts = bundle.parts();
  check_bundle_label(label, parts);
  const bool whole_bundle = suites.empty();
  for (const auto& part : parts) {
    if (whole_bundle && (label.empty() || part.compiler.label == label) &&
        std::ranges::count(suites, part.suite, &Suite::name) == 0) {
      suites.push_back(load_suite(part.suite_file));
    }
  }
  for (auto& suite : suites) {
    if (label.empty()) {
      add_label_axis(suite, parts);
    }
  }
  std::vector<Variant> variants = select_and_derive(std::move(suites), selection, label.empty() ? kLabelAxis : "");
  if (whole_bundle) {
    drop_unbundled(variants, bundle, label, target, selection);
  }
  if (variants.empty()) {
    throw UsageError(
        folder.string() +
        ": nothing selected: the bundle holds none of these variants; was it made with --set or --target?");
  }
  return variants;
}

}  // namespace kassay
