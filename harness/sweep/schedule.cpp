#include "harness/sweep/schedule.h"

#include <fmt/format.h>

#include <future>
#include <numeric>

#include "harness/inputs/data_size.h"
#include "harness/support/interrupt.h"
#include "harness/toolchains/bundle.h"

namespace kassay {
namespace {

constexpr std::size_t kLargestIdleStage = 64U << 20U;
// Compiling ahead keeps cores busy, but each binary waits on disk until it is used.
constexpr std::size_t kMostVariantsAhead = 4096;
// One variant runs while another is judged and a third waits, which keeps a GPU busy.
constexpr std::size_t kLaunchersPerGpu = 3;
constexpr std::uint64_t kMostGroupBytes = 256U << 20U;
constexpr std::chrono::seconds kNoticeInterval{10};

// Deals test data into groups that are small enough to be alive together. A larger set is a group by itself.
class DataGroups {
 public:
  DataGroups(const SweepOptions& options, std::uint64_t most_bytes)
      : inputs_(options.settings.inputs), jobs_(job_count(options)), most_bytes_(most_bytes) {}

  std::size_t add(const Invocation& invocation) {
    const std::size_t kinds = input_kinds(invocation, inputs_).size();
    const std::uint64_t kept = kinds * kept_bytes_of_kind(invocation);
    const std::uint64_t admitted = plan_memory(invocation, kinds, jobs_, jobs_, UINT64_MAX).bytes;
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

Schedule::Schedule(const std::vector<Variant>& variants, const SweepOptions& options, std::uint64_t most_bytes,
                   JobSteps& steps)
    : variants_(variants), options_(options), most_bytes_(most_bytes), steps_(steps), order_(variants.size()) {
  const RunSettings& settings = options.settings;
  std::unordered_map<std::string, std::size_t> binary_numbers;
  std::unordered_map<std::string, std::size_t> data_numbers;
  DataGroups groups(options, most_bytes_);
  std::vector<std::size_t> group_of_data;
  for (const auto& variant : variants) {
    const VariantKeys keys = keys_on(variant, settings.target);
    // Callers may sweep altered copies of a suite together, under one name.
    const std::string suite = std::to_string(reinterpret_cast<std::uintptr_t>(variant.suite.get()));
    const std::string label = settings.bundle.empty() ? "" : dump_json(variant.params.value(kLabelAxis, Json()));
    const std::string binary_key = fmt::format("{} {} {} {}", keys.binary, keys.launch, suite, label);
    binary_of_.push_back(binary_numbers.try_emplace(binary_key, binary_numbers.size()).first->second);
    data_of_.push_back(data_numbers.try_emplace(keys.data + suite, data_numbers.size()).first->second);
    binaries_.resize(binary_numbers.size());
    data_.resize(data_numbers.size());
    ++binaries_[binary_of_.back()].users;
    if (++data_[data_of_.back()].users == 1) {
      group_of_data.push_back(settings.compile_only ? 0 : groups.add(resolve(variant, settings.target)));
    }
  }
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::stable_sort(order_, {}, [&](std::size_t variant) {
    return std::pair(group_of_data[data_of_[variant]], binary_of_[variant]);
  });
}

void Schedule::run() {
  {
    std::vector<std::future<void>> threads(job_count(options_));
    std::ranges::generate(threads, [this] {
      return std::async(std::launch::async, [this] {
        SharedMemory stage;
        serve(stage);
      });
    });
    for (const auto& thread : threads) {
      while (thread.wait_for(kNoticeInterval) == std::future_status::timeout) {
        tell_of_slow_references();
      }
    }
  }
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

void Schedule::run_here(SharedMemory& stage) {
  serve(stage);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

void Schedule::tell_of_slow_references() {
  const Lock lock(mutex_);
  for (const DataSlot* slot : preparing_) {
    if (options_.on_notice && Clock::now() - slot->admitted >= kNoticeInterval / 2) {
      options_.on_notice(fmt::format("{}: the reference is ready for {} of {} kinds of input, after {:.0f} s",
                                     slot->first_user, slot->prepared_kinds, slot->data->kind_count(),
                                     seconds_since(slot->admitted)));
    }
  }
}

// Said again only of larger data, since a sweep may have many sets of one size.
void Schedule::tell_of_excess(const DataSlot& slot) {
  if (options_.on_notice && slot.memory.bytes > std::max({most_bytes_, options_.memory_bytes, largest_told_})) {
    largest_told_ = slot.memory.bytes;
    options_.on_notice(
        fmt::format("{}: its inputs and references will take about {} MB, more than --memory allows. It runs alone",
                    slot.first_user, (slot.memory.bytes >> 20U) + 1));
  }
}

void Schedule::serve(SharedMemory& stage) {
  try {
    while (const auto variant = next_variant()) {
      take_through_steps(*variant, stage);
      release(*variant);
    }
    // The last variants may still be waiting for their references.
    for (Lock lock(mutex_); finished_ < order_.size();) {
      help_or_wait(lock);
    }
  } catch (...) {
    const Lock lock(mutex_);
    if (!failure_) {
      failure_ = std::current_exception();
    }
    changed_.notify_all();
  }
}

std::optional<std::size_t> Schedule::next_variant() {
  throw_if_interrupted();
  const Lock lock(mutex_);
  if (next_ == order_.size() || failure_) {
    return std::nullopt;
  }
  return order_[next_++];
}

// A thread that compiles ahead may come to a job before the thread that will launch it. Releases the lock.
std::shared_ptr<const Job> Schedule::job_for(std::size_t variant, Lock& lock) {
  const std::shared_ptr<JobSlot> slot = jobs_.try_emplace(variant, std::make_shared<JobSlot>()).first->second;
  lock.unlock();
  const std::lock_guard making(slot->mutex);
  if (!slot->job) {
    slot->job = steps_.make_job(variants_[variant], variant);
  }
  return {slot, &*slot->job};
}

void Schedule::take_through_steps(std::size_t variant, SharedMemory& stage) {
  Lock lock(mutex_);
  const auto job = job_for(variant, lock);
  if (steps_.finish_before_compile(*job)) {
    return;
  }
  const BinaryPtr binary = binary_for(*job);
  if (steps_.finish_before_launch(*job, binary)) {
    return;
  }
  const auto data = data_for(*job);
  const bool shares_gpus = binary && runs_on_gpu(*job, binary.get());
  if (shares_gpus) {
    join_gpu_queue();
  }
  steps_.launch(*job, binary, data, stage);
  if (stage.size() > kLargestIdleStage) {
    stage = SharedMemory();
  }
  lock.lock();
  on_gpus_ -= shares_gpus ? 1 : 0;
  if (DataSlot& slot = data_[data_of_[variant]]; slot.launching-- == slot.memory.most_launching) {
    changed_.notify_all();
  }
}

void Schedule::release(std::size_t variant) {
  // These are freed after the lock is.
  BinaryPtr binary;
  std::shared_ptr<TestData> data;
  Lock lock(mutex_);
  const auto job = jobs_.extract(variant);
  if (BinarySlot& slot = binaries_[binary_of_[variant]]; --slot.users == 0) {
    binary = std::move(slot.binary);
  }
  if (DataSlot& slot = data_[data_of_[variant]]; --slot.users == 0) {
    data = std::move(slot.data);
    used_bytes_ -= slot.memory.bytes;
  }
  if (++finished_ == order_.size() || data) {
    changed_.notify_all();
  }
  lock.unlock();
  if (std::exchange(data, nullptr)) {
    release_idle_arrays();
  }
}

BinaryPtr Schedule::binary_for(const Job& job) {
  Lock lock(mutex_);
  BinarySlot& slot = binaries_[binary_of_[job.index]];
  if (!slot.claimed) {
    compile_slot(job.index, lock);
  }
  while (!slot.ready) {
    help_or_wait(lock);
  }
  return slot.binary;
}

void Schedule::compile_slot(std::size_t variant, Lock& lock) {
  BinarySlot& slot = binaries_[binary_of_[variant]];
  slot.claimed = true;
  BinaryPtr binary = steps_.compile(*job_for(variant, lock));
  lock.lock();
  // All who were to use it may have finished without it.
  if (slot.users > 0) {
    slot.binary = std::move(binary);
  }
  slot.ready = true;
  changed_.notify_all();
}

bool Schedule::try_compile_ahead(Lock& lock) {
  next_to_compile_ = std::max(next_to_compile_, next_);
  while (!options_.resume && next_to_compile_ < std::min(order_.size(), next_ + kMostVariantsAhead)) {
    if (const std::size_t variant = order_[next_to_compile_++]; !binaries_[binary_of_[variant]].claimed) {
      compile_slot(variant, lock);
      return true;
    }
  }
  return false;
}

// While the GPUs have a queue and there is something to compile, that comes first.
void Schedule::join_gpu_queue() {
  const std::size_t gpus = steps_.gpu_count();
  Lock lock(mutex_);
  while (on_gpus_ >= kLaunchersPerGpu * gpus && try_compile_ahead(lock)) {
    throw_if_interrupted();
  }
  ++on_gpus_;
}

std::shared_ptr<TestData> Schedule::data_for(const Job& job) {
  Lock lock(mutex_);
  DataSlot& slot = data_[data_of_[job.index]];
  while (!slot.ready) {
    const bool admitted = slot.data || try_admit(slot, job);
    if (!slot.ready && !(admitted && try_prepare(slot, lock))) {
      help_or_wait(lock);
    }
    throw_if_interrupted();
  }
  while (slot.launching == slot.memory.most_launching) {
    help_or_wait(lock);
  }
  ++slot.launching;
  return slot.data;
}

// Test data that is too large by itself runs alone.
bool Schedule::try_admit(DataSlot& slot, const Job& job) {
  const std::size_t kinds = input_kinds(job.invocation, options_.settings.inputs).size();
  const MemoryPlan memory = plan_memory(job.invocation, kinds, slot.users, job_count(options_), most_bytes_);
  if (used_bytes_ > 0 && used_bytes_ + memory.bytes > most_bytes_) {
    return false;
  }
  slot.memory = memory;
  slot.first_user = job.id;
  slot.admitted = Clock::now();
  tell_of_excess(slot);
  used_bytes_ += memory.bytes;
  slot.data = steps_.test_data(job);
  slot.ready = slot.data->is_finished();
  if (!slot.ready) {
    if (memory.spills) {
      slot.data->spill_kinds();
    }
    if (!memory.has_room_to_spare) {
      slot.data->keep_to_least_memory();
    }
    preparing_.push_back(&slot);
  }
  changed_.notify_all();
  return true;
}

bool Schedule::try_prepare(DataSlot& slot, Lock& lock) {
  const std::shared_ptr<TestData> data = slot.data;
  if (!data || slot.claimed_kinds == data->kind_count() ||
      slot.claimed_kinds - slot.prepared_kinds >= slot.memory.most_preparing) {
    return false;
  }
  const std::size_t kind = slot.claimed_kinds++;
  lock.unlock();
  data->prepare(kind);
  lock.lock();
  if (++slot.prepared_kinds == data->kind_count()) {
    lock.unlock();
    data->finish();
    release_idle_arrays();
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
  for (DataSlot* slot : preparing_) {
    if (try_prepare(*slot, lock)) {
      return;
    }
  }
  if (!try_compile_ahead(lock)) {
    changed_.wait_for(lock, std::chrono::milliseconds(50));
  }
}

}  // namespace kassay
