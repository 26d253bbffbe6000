#include "harness/sweep/memory_plan.h"

#include "harness/inputs/data_size.h"

namespace kassay {
namespace {

// A large reference fills the cores by itself. A few at once cover its serial steps, and more only need fresh memory.
constexpr std::uint64_t kLargeWorkingBytes = std::uint64_t{2} << 30U;
constexpr std::size_t kMostLargeKindsAtOnce = 4;
// A smaller kind is mostly arrays that cannot be spilled.
constexpr std::uint64_t kSmallestSpilledKind = 8 * kSmallestLargeArray;
// The slots of a launch, and the worker's own copy.
constexpr std::uint64_t kImagesInLaunch = 4;

std::size_t how_many_fit(std::uint64_t bytes_each, std::uint64_t room, std::size_t most) {
  return std::clamp<std::uint64_t>(room / std::max<std::uint64_t>(bytes_each, 1), 1, most);
}

}  // namespace

MemoryPlan plan_memory(const Invocation& invocation, std::size_t kinds, int variants, int jobs,
                       std::uint64_t most_bytes) {
  const std::uint64_t kind = kept_bytes_of_kind(invocation);
  const std::uint64_t working = working_bytes_of_kind(invocation);
  const std::uint64_t stage = kImagesInLaunch * invocation.image_bytes;
  MemoryPlan plan{.spills = kind >= kSmallestSpilledKind && kinds * kind + std::max(working, stage) > most_bytes};
  const std::uint64_t kept = plan.spills ? 0 : kinds * kind;
  const std::uint64_t launching = stage + (plan.spills ? kind : 0);
  const std::uint64_t room = most_bytes - std::min(most_bytes, kept);
  const std::size_t worthwhile = working < kLargeWorkingBytes ? kinds : std::min(kinds, kMostLargeKindsAtOnce);
  plan.most_preparing = how_many_fit(working, room, std::min<std::size_t>(worthwhile, jobs));
  plan.most_launching = how_many_fit(launching, room, std::min(variants, jobs));
  // No variant is launched until every kind is ready.
  plan.bytes = kept + std::max(plan.most_preparing * working, plan.most_launching * launching);
  const std::uint64_t explaining = working + kinds * (kind + plan.most_launching * invocation.image_bytes);
  plan.has_room_to_spare = plan.most_launching * launching + explaining <= room;
  return plan;
}

}  // namespace kassay
