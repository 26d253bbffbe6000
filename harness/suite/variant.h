#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/suite/suite.h"

namespace kassay {

inline constexpr std::int64_t kMostVariants = 10'000'000;

// Which variants can share work.
struct VariantKeys {
  std::string binary;
  std::string launch;  // What a user's adapter is told beyond that; else empty.
  std::string data;
};

struct Derivation;

// Small, since a sweep may hold millions. All else is worked out when it is dispatched.
struct Variant {
  SuitePtr suite;
  Json params;       // Axis values by name; a dtype is its short name.
  std::string id;    // "gemm/dtype=f16,threads=128": the names are sorted, so that reordering axes keeps it.
  VariantKeys keys;  // On the suite's own target.
  std::shared_ptr<const Derivation> derivation;  // Null unless exploring added it.
};

struct Selection {
  std::vector<std::string> only;       // Expressions over the axes, `suite`, `id` and `derived`; all must hold.
  std::vector<std::string> overrides;  // AXIS=V1,V2
  bool explore = false;
  std::uint64_t seed = 0;  // For exploring.
};

// Gives the variants that a suite has beyond those that it lists.
using Deriver = std::function<std::vector<Variant>(const SuitePtr&)>;

// The product of each suite's axes, less what `where` and the selection exclude. The shapes in each variant's
// reference are checked, and nothing is computed. Throws UsageError, also if nothing is left.
std::vector<Variant> select_variants(std::vector<Suite> suites, const Selection& selection, const Deriver& derive = {});

// Visits the params of each variant that a suite lists and `where` allows. Throws UsageError.
void for_each_listed(const SuitePtr& suite, const std::function<void(Json params)>& visit);
std::string variant_id(const Suite& suite, const Json& params);

// A variant at any axis values, listed in the suite or not. Nothing if `where` excludes them or they do not resolve.
std::optional<Variant> variant_at(const SuitePtr& suite, const Json& params);

// `target`, if given, replaces the suite's.
VariantKeys keys_on(const Variant& variant, const std::string& target);

// Shard `index` (from 1) of `count`. Whole binaries are dealt out in turn.
std::vector<Variant> shard_of(const std::vector<Variant>& variants, int index, int count);

}  // namespace kassay
