#include "harness/generator/families/families.h"

namespace kassay::generator {
namespace {

constexpr int kTriesOfFamily = 6;
constexpr int kTriesOfStep = 4;

const Family& some_family(Builder& builder) {
  std::vector<const Family*> lots;
  for (const Family& family : all_families()) {
    if (const auto weight = builder.dialect().weights.find(family.name); weight != builder.dialect().weights.end()) {
      lots.insert(lots.end(), weight->second, &family);
    }
  }
  return *builder.choose(lots);
}

// A tile with one value in it would hide most faults before it.
void require_variety(const Builder& builder) {
  const int last = builder.program().size() - 1;
  const Statement& statement = builder.program()[last];
  const bool is_watched = has_value(statement) && builder.depth() == 0 && element_count(statement.type.shape) > 4;
  require(!is_watched || builder.range(last).least != builder.range(last).most, "all elements are equal");
}

}  // namespace

const std::vector<Family>& all_families() {
  static const std::vector<Family> kFamilies{
      elementwise_family(), cast_family(), index_family(),  memory_family(),  layout_family(),    reduction_family(),
      order_family(),       dot_family(),  atomic_family(), control_family(), recurrence_family()};
  return kFamilies;
}

void add_random_step(Builder& builder) {
  for (int turn = 0; turn < kTriesOfStep; ++turn) {
    const Family& family = some_family(builder);
    for (int tries = 0; tries < kTriesOfFamily; ++tries) {
      const Construct construct = builder.choose(family.constructs);
      const DType dtype = tries < kTriesOfFamily / 2 ? builder.some_dtype() : builder.choose(builder.dialect().dtypes);
      if (builder.attempt([&] {
            construct(builder, dtype);
            require_variety(builder);
          })) {
        return;
      }
    }
  }
}

}  // namespace kassay::generator
