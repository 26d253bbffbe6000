#include "harness/sweep/job_runner.h"

#include "harness/explore/unjudged.h"
#include "harness/inputs/data_size.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/sweep/gpu_products.h"
#include "harness/sweep/targets.h"

namespace kassay {
namespace {

constexpr std::size_t kLongestResultLog = 4000;
constexpr std::size_t kLongestDetail = 2000;
constexpr std::int64_t kMostLaunchesAfterTiming = 1000;

bool keeps_state_in_args(const Invocation& invocation) {
  return std::ranges::any_of(invocation.args, [](const Arg& arg) {
    return arg.is_in_image() && arg.spec->role != Role::kIn && arg.spec->role != Role::kOut;
  });
}

}  // namespace

JobRunner::JobRunner(const std::vector<Variant>& variants, const SweepOptions& options, Resources resources,
                     ResultCollector& results)
    : options_(options),
      resources_(resources),
      results_(results),
      source_(options, resources.compilers, resources.devices),
      keys_(options, resources.compilers, resources.functions, source_),
      order_(variants, options) {
  if (!options.into_bundle.empty()) {
    bundle_writer_.emplace(variants, options, resources.compilers);
  }
  if (!options.out.empty()) {
    journal_.emplace(options.out, options.resume);
  }
}

Job JobRunner::make_job(const Variant& variant, std::size_t index) {
  const std::string& target = options_.settings.target;
  Job job{.index = index,
          .id = variant.id,
          .is_derived = variant.derivation != nullptr,
          .invocation = resolve(variant, target)};
  job.keys = target.empty() ? variant.keys : job.invocation.keys();
  try {
    job.route = source_.route_for(job.invocation);
    if (!job.invocation.precision_by_arch.empty() && !options_.settings.compile_only && source_.lack_of_gpu().empty()) {
      job.invocation.set_architecture(resources_.devices.gpus().all[0].arch);
      job.keys.data = job.invocation.data_key();
    }
  } catch (const std::exception& error) {
    job.error = error.what();
  }
  return job;
}

bool JobRunner::begin_another_round() {
  is_first_round_ = false;
  return order_.plan_repeats();
}

bool JobRunner::finish_before_compile(const Job& job) {
  if (!is_first_round_) {
    return !order_.is_repeated(job);
  }
  Finished finished = begin_result(job);
  if (!job.error.empty()) {
    finished.result.detail = job.error;
    conclude(job, std::move(finished));
    return true;
  }
  if (journal_ && options_.resume) {
    if (const auto earlier = journal_->find(keys_.for_journal(job), resources_.compilers.contents())) {
      report(job, *earlier, nullptr);
      return true;
    }
  }
  if (job.is_derived && options_.caller && job.invocation.layout->is_sparse()) {
    finished.result.verdict = Verdict::kUnsupported;
    finished.result.detail = "an offset that wraps would end the test's own process; `kassay run` tries this layout";
    conclude(job, std::move(finished));
    return true;
  }
  // A bundle is judged by the device that it meets.
  if (const auto reason = beyond_architecture(job.invocation, job.route.arch); reason && !bundle_writer_) {
    finished.result.verdict = Verdict::kUnsupported;
    finished.result.detail = *reason;
    conclude(job, std::move(finished));
    return true;
  }
  return false;
}

BinaryPtr JobRunner::compile(const Job& job) {
  if (job.route.in_runtime()) {
    return nullptr;
  }
  try {
    if (!job.error.empty()) {
      throw std::runtime_error(job.error);
    }
    Binary binary = source_.binary_for(job);
    if (bundle_writer_) {
      bundle_writer_->add(job, source_.compile_job(job), binary);
    }
    return store(job, std::move(binary));
  } catch (const std::exception& error) {
    return std::make_shared<const StoredBinary>(failed_binary(Verdict::kError, error.what()));
  }
}

bool JobRunner::finish_before_launch(const Job& job, const BinaryPtr& binary) {
  if (!binary) {
    return false;
  }
  Finished finished = begin_result(job, binary);
  VariantResult& result = finished.result;
  if (binary->binary.failure) {
    decide(binary->binary, job.invocation.suite->unsupported_if).copy_to(result);
    conclude(job, std::move(finished));
    return true;
  }
  if (!options_.settings.compile_only) {
    result.detail = job.route.cannot_run;
    if (result.detail.empty() && runs_on_gpu(job, binary.get())) {
      result.detail = source_.lack_of_gpu();
    }
    if (result.detail.empty() && binary->binary.plan.is_null()) {
      result.detail = "compiled, but not run: it cannot be replayed faithfully: " + binary->binary.no_plan;
    }
  }
  if (options_.settings.compile_only || !result.detail.empty()) {
    result.verdict = Verdict::kCompiled;
    conclude(job, std::move(finished));
    return true;
  }
  auto recalled = options_.recall ? options_.recall(keys_.fingerprint(job, *binary)) : std::nullopt;
  if (!recalled) {
    return false;
  }
  recalled->id = result.id;
  recalled->params = result.params;
  recalled->compiler = result.compiler;
  result = std::move(*recalled);
  conclude(job, std::move(finished));
  return true;
}

std::shared_ptr<TestData> JobRunner::test_data(const Job& job) {
  if (auto kept = resources_.kept_data.find(keys_.for_kept_data(job))) {
    return kept;
  }
  // A reference's workers and the kernel's each take seconds to import torch.
  const Suite& suite = *job.invocation.suite;
  if (job.route.in_runtime() && suite.reference_function && !options_.caller &&
      !may_prove_replay(suite.kernel, options_)) {
    job.route.toolchain->warm_up_runtime(source_.compile_job(job), source_.runtime_gpus(job));
  }
  FunctionCaller caller = resources_.functions.caller();
  // The host's check of a product is too coarse for an f64 kernel.
  if (job.route.target == "cuda" && !job.invocation.precision.wide) {
    caller.product_helper = std::make_shared<GpuProducts>(resources_.devices);
  }
  return std::make_shared<TestData>(job.invocation, options_.settings.inputs, options_.settings.seed,
                                    std::move(caller));
}

void JobRunner::launch(const Job& job, const BinaryPtr& binary, const std::shared_ptr<TestData>& data,
                       SharedMemory& stage) {
  Finished finished = begin_result(job, binary);
  try {
    if (auto replayed = replay_if_proven(job, *data, stage)) {
      finished = std::move(*replayed);
    } else {
      if (job.route.in_runtime() && is_first_round_) {
        resources_.compilers.count_compile();
      }
      finished = launch_in_order(job, binary, *data, stage);
      blame_toolchain_if_broken(job, finished);
      try_to_prove_replay(job, finished, *data, stage);
    }
  } catch (const std::exception& error) {
    Outcome{.verdict = Verdict::kError, .detail = error.what()}.copy_to(finished.result);
  }
  if (data->failure().empty()) {
    resources_.kept_data.keep(keys_.for_kept_data(job), data,
                              kept_bytes_of_kind(job.invocation) * (data->kind_count() + data->further_cases().size()));
  }
  conclude(job, std::move(finished));
}

JobRunner::Finished JobRunner::begin_result(const Job& job, const BinaryPtr& binary) {
  Finished finished{.result = {.id = job.id,
                               .suite = job.invocation.suite->name,
                               .params = job.invocation.params,
                               .compiler = job.route.compiler.identity},
                    .binary = binary};
  if (binary) {
    finished.result.notes = binary->binary.notes;
    finished.binary_depends = binary->binary.depends;
    finished.log = binary->binary.log;
    if (loads_users_library(job, *binary)) {
      finished.binary_depends.complete = false;
    }
  }
  return finished;
}

BinaryPtr JobRunner::store(const Job& job, Binary binary) {
  Dependencies sources = resources_.compilers.sources_of(job.invocation, job.route.compiler, binary);
  return std::make_shared<const StoredBinary>(std::move(binary), std::move(sources));
}

// `unrestored_launches` becomes the number that timing had made, if the kernel failed while it was being timed.
JobRunner::Finished JobRunner::launch_and_decide(const Job& job, Visit& visit, TestData& data, SharedMemory& stage,
                                                 const SweepOptions& options, std::int64_t& unrestored_launches) {
  const BinaryPtr& binary = visit.binary;
  Finished finished = begin_result(job, binary);
  WorkerPool::Lease& runtime = visit.worker;
  if (job.route.in_runtime()) {
    finished = begin_result(job, store(job, compile_for_visit(job, visit)));
    if (finished.binary->binary.failure) {
      decide(finished.binary->binary, job.invocation.suite->unsupported_if).copy_to(finished.result);
      return finished;
    }
  }
  if (!data.failure().empty()) {
    throw std::runtime_error(data.failure());
  }
  VariantResult& result = finished.result;
  Launches launches;
  if (job.route.in_runtime()) {
    const auto compile_again = [&] {
      return job.route.toolchain->compile_in_runtime(source_.compile_job(job), source_.runtime_gpus(job)).first;
    };
    RuntimeLaunches done = launch_in_runtime(job, *finished.binary, runtime, compile_again, data, stage, options);
    launches = std::move(done.launches);
    finished.binary_depends = std::move(done.depends);
    finished.late_code = std::move(done.late_code);
  } else {
    launches = replay(job, *binary, resources_.devices, visit.worker, data, stage, options);
    result.fingerprint = keys_.fingerprint(job, *binary);
  }
  decide(launches.record).copy_to(result);
  for (const auto& note : result.notes) {
    launches.add_note(note);
  }
  if (job.route.in_runtime() && result.verdict == Verdict::kTimeout && launches.record.launches.empty()) {
    launches.add_note("a first launch may also compile and autotune: raise --timeout, or choose an `autotune_config`");
  }
  result.notes = std::move(launches.notes);
  result.device = source_.device_for(job, finished.binary.get()).name;
  result.inputs_left_out.assign(data.left_out().begin(), data.left_out().end());
  result.output_hash = launches.output_hash;
  if (result.verdict == Verdict::kPass || result.verdict == Verdict::kInconclusive) {
    result.error_ratio = launches.error_ratio;
  }
  if (result.verdict == Verdict::kPass) {
    result.kernel_seconds = launches.kernel_seconds;
  }
  finished.log += launches.log;
  finished.dumps = std::move(launches.dumps);
  if (launches.record.broken && launches.record.broken->while_timed) {
    unrestored_launches = launches.timed_launches;
  }
  return finished;
}

// Timing restores nothing between launches, so a correct kernel that counts in a buffer may run off its end. Such a
// kernel is judged by as many ordinary launches instead.
JobRunner::Finished JobRunner::launch_with_fair_timing(const Job& job, const BinaryPtr& binary, TestData& data,
                                                       SharedMemory& stage, Isolation isolation) {
  std::int64_t unrestored = 0;
  const auto launch_under = [&](const SweepOptions& options) {
    Visit visit = begin_visit(job, binary, isolation);
    Finished finished = launch_and_decide(job, visit, data, stage, options, unrestored);
    end_visit(job, visit);
    return finished;
  };
  Finished timed = launch_under(options_);
  if (unrestored == 0 || !keeps_state_in_args(job.invocation)) {
    return timed;
  }
  SweepOptions untimed = options_;
  untimed.time = false;
  untimed.settings.launches +=
      static_cast<int>(std::min(unrestored / std::ssize(data.cases()) + 1, kMostLaunchesAfterTiming));
  Finished again = launch_under(untimed);
  again.result.notes.push_back("it was not timed, since it fails unless its buffers are restored between launches: " +
                               timed.result.signature);
  return again;
}

// Compilers::compile does the same for the binaries that it makes.
void JobRunner::blame_toolchain_if_broken(const Job& job, Finished& finished) {
  if (!job.route.in_runtime() || !needs_probe(finished.result.verdict)) {
    return;
  }
  const std::string trouble =
      resources_.compilers.trouble_with(*job.route.toolchain, source_.compile_job(job), source_.runtime_gpus(job));
  if (!trouble.empty()) {
    Outcome{.verdict = Verdict::kError, .detail = trouble}.copy_to(finished.result);
  }
}

std::map<std::string, std::string> JobRunner::generated_code(const Job& job, Finished& finished) {
  const StoredBinary& stored = *finished.binary;
  Binary binary{.failure = stored.binary.failure, .code = stored.binary.code};
  for (const auto& name : finished.late_code) {
    if (is_plain_file_name(name) && std::ranges::count(binary.code, name) == 0) {
      binary.code.push_back(name);
    }
  }
  for (const auto& name : binary.code) {
    binary.files[name] = read_file_if_present(stored.folder.path() / name).value_or("");
  }
  if (job.route.toolchain != nullptr) {
    resources_.compilers.add_code(*job.route.toolchain, source_.compile_job(job), binary);
  }
  finished.result.code = binary.code;
  return std::move(binary.files);
}

void JobRunner::write_artifacts(const Job& job, Finished& finished) {
  VariantResult& result = finished.result;
  std::map<std::string, std::string> files = std::move(finished.dumps);
  if (options_.keep_code == Keep::kEverything ||
      (options_.keep_code == Keep::kFindings && is_finding(result.verdict))) {
    files["log.txt"] = finished.log;
    if (finished.binary) {
      files.merge(generated_code(job, finished));
      if (const std::string& message = finished.binary->binary.message; !contains(finished.log, message)) {
        files["log.txt"] = message + "\n" + finished.log;
      }
    }
  }
  if (!files.empty()) {
    result.artifacts = "artifacts/" + hash_text(result.id).substr(0, 16);
  }
  for (const auto& [name, contents] : files) {
    write_file(options_.out / result.artifacts / name, contents);
  }
}

void JobRunner::conclude(const Job& job, Finished finished) {
  VariantResult& result = finished.result;
  const bool was_error = result.verdict == Verdict::kError;
  if (job.is_derived) {
    excuse_if_unjudged(job.invocation, result);
  }
  const bool of_interest = is_finding(result.verdict) || result.verdict == Verdict::kError;
  result.detail = printable(abridged(trimmed(result.detail), kLongestDetail));
  result.log = of_interest ? printable(abridged(trimmed(finished.log), kLongestResultLog)) : "";
  result.artifacts.clear();
  result.code.clear();
  if (journal_) {
    write_artifacts(job, finished);
  }
  Dependencies functions = resources_.functions.dependencies_of(*job.invocation.suite);
  const Journal::Entry entry{std::move(result), {std::move(finished.binary_depends), std::move(functions)}};
  if (journal_ && !was_error) {
    journal_->append(keys_.for_journal(job), entry);
  }
  report(job, entry, finished.binary.get());
}

void JobRunner::report(const Job& job, const Journal::Entry& entry, const StoredBinary* binary) {
  Compilers& compilers = resources_.compilers;
  Dependencies sources = Dependencies::on(job.invocation.suite->data_files(), compilers.contents());
  auto list = entry.depends.begin();
  // A binary that many variants share has had its sources picked out once.
  if (binary != nullptr && !job.route.in_runtime()) {
    sources.add(binary->sources);
    ++list;
  }
  for (; list != entry.depends.end(); ++list) {
    if (!list->hashes.empty() || !list->complete) {
      sources.add(compilers.sources_of(job.invocation, job.route.compiler, {.depends = *list}));
    }
  }
  order_.note_result(job, entry.result);
  results_.add(job, entry.result, sources);
}

}  // namespace kassay
