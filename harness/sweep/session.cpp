#include "harness/sweep/session.h"

#include <unistd.h>

#include "harness/explore/explain.h"
#include "harness/suite/reference.h"
#include "harness/support/interrupt.h"
#include "harness/support/janitor.h"
#include "harness/sweep/autotune_configs.h"
#include "harness/sweep/job_runner.h"

namespace kassay {
namespace {

// A reduction goes to and fro between the bad compiler, a good one and a workaround. More would only hold idle workers.
constexpr std::size_t kMostSetups = 3;
constexpr std::uint64_t kMostKeptDataBytes = 64U << 20U;

std::uint64_t memory_limit(const SweepOptions& options) {
  if (options.memory_bytes > 0) {
    return options.memory_bytes;
  }
  return static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGE_SIZE) / 2;
}

// False if there was no need.
bool warn_of_uncounted_memory(const std::vector<Variant>& variants, const SweepOptions& options) {
  const auto has_function = [](const Variant& variant) { return variant.suite->reference_function.has_value(); };
  const auto first = std::ranges::find_if(variants, has_function);
  if (first == variants.end() || options.memory_bytes == 0 || !options.on_notice || options.settings.compile_only) {
    return false;
  }
  options.on_notice(
      first->suite->name +
      ": --memory cannot limit what a reference function allocates. With lower --jobs, fewer run at once");
  return true;
}

bool will_replay_on_gpu(const std::vector<Variant>& variants, const SweepOptions& options) {
  return !options.settings.compile_only && std::ranges::any_of(variants, [&](const Variant& variant) {
    const KernelSpec& kernel = variant.suite->kernel;
    const Language language = kernel.descriptor->language;
    return language == Language::kCudaCpp || (language == Language::kPython && options.settings.replay) ||
           may_prove_replay(kernel, options);
  });
}

void explain(Session& session, const std::vector<Variant>& variants, SweepOptions options, RunResults& run) {
  const auto start = Clock::now();
  options.out.clear();
  options.into_bundle.clear();
  options.resume = options.time = options.explain_derived = false;
  options.dump = Keep::kNothing;
  options.on_result = nullptr;
  options.earlier_calls =
      std::ranges::any_of(run.variants, [](const VariantResult& result) { return !result.earlier_calls.empty(); });
  try {
    explain_findings(variants, run.variants, [&](const std::vector<Variant>& trials) {
      RunResults tried = session.sweep(trials, options);
      if (tried.interrupted) {
        throw Interrupted{};
      }
      run.compiles += tried.compiles;
      return std::move(tried.variants);
    });
  } catch (const Interrupted&) {
    run.interrupted = true;
  }
  run.seconds += seconds_since(start);
}

}  // namespace

struct Session::State {
  // The compilers and function workers for one choice of --compiler and --env.
  struct Setup {
    std::string key;
    std::shared_ptr<Compilers> compilers;
    std::shared_ptr<UserFunctions> functions;
  };

  Setup& setup_for(const SweepOptions& options) {
    series_key.clear();
    const std::string key = Compilers::key_for(options);
    if (const auto found = std::ranges::find(setups, key, &Setup::key); found != setups.end()) {
      setups.splice(setups.begin(), setups, found);
    } else {
      setups.push_front({key, std::make_shared<Compilers>(options)});
    }
    if (setups.size() > kMostSetups) {
      setups.pop_back();
    }
    Setup& setup = setups.front();
    setup.compilers->begin_sweep(options);
    if (!setup.functions || !setup.functions->is_current()) {
      setup.functions = std::make_shared<UserFunctions>(setup.compilers);
    }
    setup.functions->set_timeout(options.settings.timeout);
    return setup;
  }

  // One at a time, since a GPU may take only one process.
  Devices& devices_for(const SweepOptions& options) {
    const std::string key = dump_json({options.settings.environment, job_count(options), options.cache_salt});
    if (!devices || key != devices_key) {
      devices.emplace(options.settings.environment, job_count(options));
      devices_key = key;
    }
    return *devices;
  }

  void begin_sweep(const std::vector<Variant>& variants, const SweepOptions& options) {
    Devices& chosen = devices_for(options);
    // The driver is slow to start, so it does that while the compilers are identified.
    if (will_replay_on_gpu(variants, options)) {
      chosen.warm_up_gpu();
    }
    setup_for(options);
  }

  // With the setup and the devices that begin_sweep() chose.
  RunResults sweep(const std::vector<Variant>& variants, const SweepOptions& options, ResultCollector& results,
                   const std::function<void(Schedule&)>& run_schedule) {
    set_reference_threads(job_count(options));
    const std::uint64_t memory = memory_limit(options);
    const std::uint64_t kept_bytes = std::min(memory / 8, kMostKeptDataBytes);
    kept_data.set_limit(kept_bytes);
    const Setup& setup = setups.front();

    bool was_interrupted = false;
    try {
      JobRunner runner(variants, options, {*setup.compilers, *setup.functions, *devices, kept_data}, results);
      do {
        Schedule schedule(variants, options, memory - kept_bytes, runner);
        run_schedule(schedule);
      } while (runner.begin_another_round());
    } catch (const Interrupted&) {
      was_interrupted = true;
    }
    RunResults run = std::move(results).take(*devices, was_interrupted);
    run.compiles = setup.compilers->compiles();
    return run;
  }

  std::mutex mutex;
  std::string series_key;  // The compilers' that sweep_one() has been using. Any other call ends the series.
  bool has_warned_of_memory = false;
  std::list<Setup> setups;  // The latest first.
  std::optional<Devices> devices;
  std::string devices_key;
  KeptData kept_data;
};

Session::Session() : state_(std::make_unique<State>()) { Janitor::instance(); }

Session::~Session() = default;

RunResults Session::sweep(const std::vector<Variant>& variants, const SweepOptions& options) {
  if (!options.settings.compile_only) {
    require_references(variants);
  }
  if (!state_->has_warned_of_memory) {
    state_->has_warned_of_memory = warn_of_uncounted_memory(variants, options);
  }
  ResultCollector results(variants, options);
  state_->begin_sweep(variants, options);
  RunResults run = state_->sweep(variants, options, results, [](Schedule& schedule) { schedule.run(); });
  state_->setups.front().compilers->end_sweep();
  if (options.explain_derived && !run.interrupted) {
    explain(*this, variants, options, run);
  }
  return run;
}

RunResults Session::sweep_one(const Variant& variant, const SweepOptions& options, SharedMemory& stage) {
  const std::vector variants{variant};
  if (!options.settings.compile_only) {
    require_references(variants);
  }
  ResultCollector results(variants, options);
  if (const std::lock_guard lock(state_->mutex); state_->series_key != Compilers::key_for(options)) {
    state_->begin_sweep(variants, options);
    state_->series_key = Compilers::key_for(options);
  }
  return state_->sweep(variants, options, results, [&](Schedule& schedule) { schedule.run_here(stage); });
}

std::vector<Variant> Session::expand_configs(std::vector<Variant> variants, const SweepOptions& options) {
  if (std::ranges::none_of(variants, may_stand_for_all_configs)) {
    return variants;
  }
  Devices& devices = state_->devices_for(options);
  BinarySource source(options, *state_->setup_for(options).compilers, devices);
  return expand_autotune_configs(std::move(variants), source, options.settings.target);
}

std::shared_ptr<UserFunctions> Session::functions(const SweepOptions& options) {
  return state_->setup_for(options).functions;
}

bool Session::end_workers() {
  const bool has_swept = state_->devices.has_value();
  state_ = std::make_unique<State>();
  return has_swept;
}

}  // namespace kassay
