#include "harness/sweep/schedule.h"

#include <unistd.h>

#include <numeric>
#include <thread>
#include <unordered_map>

#include "harness/support/interrupt.h"
#include "harness/sweep/user_functions.h"

namespace kassay {
namespace {

constexpr std::size_t kLargestIdleStage = 64U << 20U;
// Compiling ahead keeps cores busy, but each binary waits on disk until it is used.
constexpr std::size_t kMostVariantsAhead = 4096;
// A large reference fills the cores by itself. A few at once cover its serial steps, and more only need fresh memory.
constexpr std::uint64_t kLargeWorkingBytes = std::uint64_t{2} << 30U;
constexpr std::size_t kMostLargeKindsAtOnce = 3;
// One variant runs while another is judged and a third waits, which keeps a GPU busy.
constexpr std::size_t kLaunchersPerGpu = 3;
constexpr std::uint64_t kMostGroupBytes = 256U << 20U;

std::uint64_t memory_limit(const SweepOptions& options) {
  return options.memory_bytes > 0 ? options.memory_bytes
                                  : static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGE_SIZE) / 2;
}

std::uint64_t stage_bytes(const Invocation& invocation, int threads) {
  return std::uint64_t{4} * invocation.image_bytes * threads;
}

// Deals problems into groups that are small enough to be alive together. A larger one is a group by itself.
class ProblemGroups {
 public:
  ProblemGroups(const SweepOptions& options, std::uint64_t most_bytes)
      : inputs_(options.settings.inputs), jobs_(job_count(options)), most_bytes_(most_bytes) {}

  std::size_t add(const Invocation& invocation) {
    const std::size_t kinds = input_kinds(invocation, inputs_).size();
    const auto [kept, working] = estimate_size(invocation, kinds);
    const std::uint64_t admitted = kept + stage_bytes(invocation, jobs_) + kinds * working;
    if (kept_ + kept > kMostGroupBytes || admitted_ + admitted > most_bytes_ / 2) {
      ++group_;
      kept_ = admitted_ = 0;
    }
    kept_ += kept;
    admitted_ += admitted;
    return group_;
  }

 private:
  const std::vector<std::string>& inputs_;
  int jobs_;
  std::uint64_t most_bytes_;
  std::size_t group_ = 0;
  std::uint64_t kept_ = 0;
  std::uint64_t admitted_ = 0;  // At least what try_admit counts, or a group could wait for itself.
};

}  // namespace

Schedule::Schedule(const std::vector<Variant>& variants, const SweepOptions& options, Compile compile)
    : options_(options),
      compile_(std::move(compile)),
      call_(make_function_caller(options)),
      most_bytes_(memory_limit(options)),
      order_(variants.size()) {
  std::unordered_map<std::string, std::size_t> binary_numbers;
  std::unordered_map<std::string, std::size_t> problem_numbers;
  ProblemGroups groups(options, most_bytes_);
  std::vector<std::size_t> group_of_problem;
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const Invocation invocation = resolve(variants[i], options.settings.target);
    // Callers may sweep altered copies of a suite together, under one name.
    const std::string suite = std::to_string(reinterpret_cast<std::uintptr_t>(variants[i].suite.get()));
    const std::string label =
        options.settings.bundle.empty() ? "" : dump_json(invocation.params.value(kLabelAxis, Json()));
    binary_of_.push_back(
        binary_numbers.try_emplace(invocation.binary_key().append(suite).append(label), binary_numbers.size())
            .first->second);
    problem_of_.push_back(
        problem_numbers.try_emplace(invocation.data_key() + suite, problem_numbers.size()).first->second);
    binaries_.resize(binary_numbers.size(), {.variant = i});
    problems_.resize(problem_numbers.size());
    ++binaries_[binary_of_[i]].users;
    if (++problems_[problem_of_[i]].users == 1) {
      group_of_problem.push_back(groups.add(invocation));
    }
  }
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](std::size_t variant) {
    return std::pair(group_of_problem[problem_of_[variant]], binary_of_[variant]);
  });
}

void Schedule::run(const std::function<void(std::size_t, SharedMemory&)>& work) {
  const auto serve = [&] {
    SharedMemory stage;
    try {
      while (const auto variant = next_variant()) {
        work(*variant, stage);
        release(*variant);
        if (stage.size() > kLargestIdleStage) {
          stage = SharedMemory();
        }
      }
      // The last variants may still be waiting for their references.
      help_until_done();
    } catch (...) {
      const Lock lock(mutex_);
      failure_ = failure_ ? failure_ : std::current_exception();
      changed_.notify_all();
    }
  };
  {
    std::vector<std::jthread> threads(job_count(options_));
    std::ranges::generate(threads, [&] { return std::jthread(serve); });
  }
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

std::optional<std::size_t> Schedule::next_variant() {
  throw_if_interrupted();
  const Lock lock(mutex_);
  return next_ < order_.size() && !failure_ ? std::optional(order_[next_++]) : std::nullopt;
}

void Schedule::release(std::size_t variant) {
  // These are freed after the lock is.
  std::shared_ptr<const StoredBinary> binary;
  std::shared_ptr<TestData> data;
  Lock lock(mutex_);
  if (BinarySlot& slot = binaries_[binary_of_[variant]]; --slot.users == 0) {
    binary = std::move(slot.binary);
  }
  if (ProblemSlot& slot = problems_[problem_of_[variant]]; --slot.users == 0) {
    data = std::move(slot.data);
    used_bytes_ -= slot.bytes;
  }
  if (++finished_ == order_.size() || data) {
    changed_.notify_all();
  }
  lock.unlock();
  if (std::exchange(data, nullptr)) {
    release_idle_arrays();
  }
}

void Schedule::compile_slot(BinarySlot& slot, Lock& lock) {
  slot.claimed = true;
  lock.unlock();
  auto binary = compile_(slot.variant);
  lock.lock();
  slot.binary = std::move(binary);
  slot.ready = true;
  changed_.notify_all();
}

bool Schedule::try_prepare(ProblemSlot& slot, Lock& lock) {
  const std::shared_ptr<TestData> data = slot.data;
  if (!data || slot.claimed_kinds == data->kind_count() ||
      slot.claimed_kinds - slot.prepared_kinds >= slot.most_preparing) {
    return false;
  }
  const std::size_t kind = slot.claimed_kinds++;
  lock.unlock();
  data->prepare(kind);
  lock.lock();
  if (++slot.prepared_kinds == data->kind_count()) {
    lock.unlock();
    data->finish();
    lock.lock();
    slot.ready = true;
    std::erase(preparing_, &slot);
  }
  changed_.notify_all();
  return true;
}

void Schedule::help_or_wait(Lock& lock) {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  throw_if_interrupted();
  for (ProblemSlot* slot : preparing_) {
    if (try_prepare(*slot, lock)) {
      return;
    }
  }
  if (!try_compile_ahead(lock)) {
    changed_.wait_for(lock, std::chrono::milliseconds(50));
  }
}

bool Schedule::try_compile_ahead(Lock& lock) {
  next_to_compile_ = std::max(next_to_compile_, next_);
  while (!options_.resume && next_to_compile_ < std::min(order_.size(), next_ + kMostVariantsAhead)) {
    if (BinarySlot& slot = binaries_[binary_of_[order_[next_to_compile_++]]]; !slot.claimed) {
      compile_slot(slot, lock);
      return true;
    }
  }
  return false;
}

void Schedule::on_gpus(std::size_t gpus, const std::function<void()>& launches) {
  Lock lock(mutex_);
  while (launching_ >= kLaunchersPerGpu * gpus && try_compile_ahead(lock)) {
    throw_if_interrupted();
  }
  ++launching_;
  lock.unlock();
  const auto leave = [this](void* /*unused*/) { --launching_; };
  const std::unique_ptr<void, decltype(leave)> counted(this, leave);
  launches();
}

void Schedule::help_until_done() {
  for (Lock lock(mutex_); finished_ < order_.size();) {
    help_or_wait(lock);
  }
}

std::shared_ptr<const StoredBinary> Schedule::binary_for(std::size_t variant) {
  Lock lock(mutex_);
  BinarySlot& slot = binaries_[binary_of_[variant]];
  if (!slot.claimed) {
    compile_slot(slot, lock);
  }
  while (!slot.ready) {
    help_or_wait(lock);
  }
  return slot.binary;
}

// A problem that is too large by itself runs alone, one kind at a time.
bool Schedule::try_admit(ProblemSlot& slot, const Invocation& invocation) {
  const std::size_t kinds = input_kinds(invocation, options_.settings.inputs).size();
  const auto [kept, working] = estimate_size(invocation, kinds);
  const std::uint64_t stages = stage_bytes(invocation, std::min(slot.users, job_count(options_)));
  const std::uint64_t spare = most_bytes_ - std::min(most_bytes_, kept + stages);
  const std::uint64_t worthwhile = working < kLargeWorkingBytes ? kinds : std::min(kinds, kMostLargeKindsAtOnce);
  slot.most_preparing = std::clamp<std::uint64_t>(spare / std::max<std::uint64_t>(working, 1), 1,
                                                  std::min<std::uint64_t>(worthwhile, job_count(options_)));
  const std::uint64_t bytes = kept + stages + slot.most_preparing * working;
  if (used_bytes_ > 0 && used_bytes_ + bytes > most_bytes_) {
    return false;
  }
  used_bytes_ += slot.bytes = bytes;
  slot.data = std::make_shared<TestData>(invocation, options_.settings.inputs, options_.settings.seed, call_);
  preparing_.push_back(&slot);
  changed_.notify_all();
  return true;
}

std::shared_ptr<TestData> Schedule::problem_for(std::size_t variant, const Invocation& invocation) {
  Lock lock(mutex_);
  ProblemSlot& slot = problems_[problem_of_[variant]];
  while (!slot.ready) {
    const bool admitted = slot.data || try_admit(slot, invocation);
    if (!admitted || !try_prepare(slot, lock)) {
      help_or_wait(lock);
    }
    throw_if_interrupted();
  }
  return slot.data;
}

}  // namespace kassay
