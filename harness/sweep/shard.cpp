#include "harness/sweep/shard.h"

#include "harness/support/hash.h"

namespace kassay {

Shard describe_shard(const std::vector<Variant>& variants, const RunSettings& settings, int index, int count) {
  Hasher all;
  all.add(dump_json({settings.seed, settings.inputs, settings.compile_only}));
  for (const auto& variant : variants) {
    all.add(std::to_string(hash_number(variant.id + variant.suite->hash, 0)));
  }
  return {index, count, all.digest(), std::ssize(variants)};
}

}  // namespace kassay
