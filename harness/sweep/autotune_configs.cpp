#include "harness/sweep/autotune_configs.h"

#include <set>

#include "harness/explore/search_space.h"

namespace kassay {
namespace {

constexpr const char* kAllConfigs = "all";

Json autotune_config_of(const Variant& variant) {
  return resolve(variant).kernel.params.value("autotune_config", Json());
}

std::vector<std::string> config_names(const Variant& variant, BinarySource& source, const std::string& target) {
  try {
    Job job{.invocation = resolve(variant, target)};
    job.route = source.route_for(job.invocation);
    if (job.route.toolchain == nullptr) {
      return {};
    }
    return job.route.toolchain->autotune_configs(source.compile_job(job), source.runtime_gpus(job));
  } catch (const std::runtime_error&) {
    return {};
  }
}

// Another axis may have the same value, for its own reasons.
std::optional<Variant> with_config(const Variant& variant, const std::string& name) {
  for (const auto& axis : variant.params.items()) {
    if (axis.value() != kAllConfigs) {
      continue;
    }
    Json params = variant.params;
    params[axis.key()] = name;
    if (auto named = variant_at(variant.suite, params); named && autotune_config_of(*named) == name) {
      if (variant.derivation) {
        Derivation derivation = *variant.derivation;
        derivation.origin[axis.key()] = name;
        named->derivation = std::make_shared<const Derivation>(std::move(derivation));
      }
      return named;
    }
  }
  return std::nullopt;
}

}  // namespace

bool may_stand_for_all_configs(const Variant& variant) {
  return !variant.suite->kernel.is_native() &&
         std::find(variant.params.begin(), variant.params.end(), kAllConfigs) != variant.params.end();
}

std::vector<Variant> expand_autotune_configs(std::vector<Variant> variants, BinarySource& source,
                                             const std::string& target) {
  std::vector<Variant> expanded;
  std::set<std::string> ids;
  for (const auto& variant : variants) {
    ids.insert(variant.id);
  }
  for (auto& variant : variants) {
    bool replaced = false;
    if (may_stand_for_all_configs(variant) && autotune_config_of(variant) == kAllConfigs) {
      for (const auto& name : config_names(variant, source, target)) {
        auto named = with_config(variant, name);
        replaced = replaced || named.has_value();
        if (named && ids.insert(named->id).second) {
          expanded.push_back(std::move(*named));
        }
      }
    }
    if (!replaced) {
      expanded.push_back(std::move(variant));
    }
  }
  return expanded;
}

}  // namespace kassay
