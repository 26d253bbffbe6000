#include "harness/hunt/search.h"

namespace kassay {

Search::Search(const HuntOptions& options, ProgramRunner& runner) : options_(options), runner_(runner) {
  while (std::ssize(threads_) < runner.jobs()) {
    threads_.emplace_back([this] { serve(); });
  }
}

Search::~Search() {
  const std::lock_guard lock(mutex_);
  is_closed_ = true;
  queue_.clear();
  changed_.notify_all();
}

void Search::add(std::vector<DrawnProgram> programs) {
  const std::lock_guard lock(mutex_);
  for (DrawnProgram& drawn : programs) {
    // No stage means that the time is up.
    queue_.emplace_back([this, drawn = std::move(drawn)](SharedMemory* stage) mutable {
      return stage == nullptr ? std::nullopt : std::optional(try_program(std::move(drawn), *stage));
    });
    results_.push_back(queue_.back().get_future());
  }
  changed_.notify_all();
}

void Search::end_at(Clock::time_point time) {
  const std::lock_guard lock(mutex_);
  if (Clock::now() < end_) {
    end_ = time;
  }
}

std::optional<TriedProgram> Search::next() {
  if (results_.empty()) {
    return std::nullopt;
  }
  auto result = std::move(results_.front());
  results_.pop_front();
  return result.get();
}

bool Search::has_ended() {
  const std::lock_guard lock(mutex_);
  return Clock::now() >= end_;
}

bool Search::has_queue() {
  const std::lock_guard lock(mutex_);
  return !queue_.empty() && Clock::now() < end_;
}

void Search::wait_until_idle() {
  for (const auto& result : results_) {
    result.wait();
  }
}

void Search::serve() {
  SharedMemory stage;
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return is_closed_ || !queue_.empty(); });
    if (is_closed_) {
      return;
    }
    lock.unlock();
    const JobShare::Claim claim = runner_.share().wait_for_spare();
    lock.lock();
    if (queue_.empty()) {
      continue;
    }
    Task task = std::move(queue_.front());
    queue_.pop_front();
    SharedMemory* given = Clock::now() < end_ ? &stage : nullptr;
    lock.unlock();
    task(given);
  }
}

TriedProgram Search::try_program(DrawnProgram drawn, SharedMemory& stage) {
  TriedProgram tried{.drawn = std::move(drawn)};
  const generator::Program& program = tried.drawn.named.program;
  tried.run = runner_.run(tried.drawn.named, stage);
  const VariantResult& result = tried.run.variants.front();
  if (!options_.sweep.settings.bundle.empty()) {
    tried.parts = {{.result = result}};
    return tried;
  }
  tried.parts = parts_of(generator::dialect_for(options_.toolchain), runner_, program, result, stage);
  if (tried.drawn.is_watched && result.verdict != Verdict::kTimeout) {
    tried.passes = runner_.watch(program).passes;
  }
  return tried;
}

}  // namespace kassay
