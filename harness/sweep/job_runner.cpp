#include "harness/sweep/job_runner.h"

#include <fmt/format.h>

#include "harness/results/results_json.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/sweep/targets.h"
#include "harness/toolchains/user_sources.h"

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

// A Python worker lists the libraries that it loads.
bool loads_users_library(const Job& job, const StoredBinary& binary) {
  return !job.route.in_runtime() && has_shared_library(binary.sources);
}

}  // namespace

JobRunner::JobRunner(const std::vector<Variant>& variants, const SweepOptions& options, Resources resources,
                     ResultCollector& results)
    : options_(options),
      resources_(resources),
      results_(results),
      source_(options, resources.compilers, resources.devices) {
  if (!options.into_bundle.empty()) {
    bundle_writer_.emplace(variants, options, resources.compilers);
  }
  if (!options.out.empty()) {
    journal_.emplace(options.out, options.resume);
  }
}

Job JobRunner::make_job(const Variant& variant, std::size_t index) {
  const std::string& target = options_.settings.target;
  Job job{.index = index, .id = variant.id, .invocation = resolve(variant, target)};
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

bool JobRunner::finish_before_compile(const Job& job) {
  Finished finished = begin_result(job);
  if (!job.error.empty()) {
    finished.result.detail = job.error;
    conclude(job, std::move(finished));
    return true;
  }
  if (journal_ && options_.resume) {
    if (const auto earlier = journal_->find(journal_key(job), resources_.compilers.contents())) {
      report(job, *earlier, nullptr);
      return true;
    }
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
  auto recalled = options_.recall ? options_.recall(fingerprint(job, *binary)) : std::nullopt;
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
  if (auto kept = resources_.kept_data.find(kept_data_key(job))) {
    return kept;
  }
  return std::make_shared<TestData>(job.invocation, options_.settings.inputs, options_.settings.seed,
                                    resources_.functions.caller());
}

void JobRunner::launch(const Job& job, const BinaryPtr& binary, const std::shared_ptr<TestData>& data,
                       SharedMemory& stage) {
  Finished finished = begin_result(job, binary);
  try {
    finished = launch_with_fair_timing(job, binary, *data, stage);
    blame_toolchain_if_broken(job, finished);
  } catch (const std::exception& error) {
    Outcome{.verdict = Verdict::kError, .detail = error.what()}.copy_to(finished.result);
  }
  if (data->failure().empty()) {
    resources_.kept_data.keep(kept_data_key(job), data, estimate_size(job.invocation, data->kind_count()).kept_bytes);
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

DeviceInfo JobRunner::device_for(const Job& job, const StoredBinary* binary) {
  return runs_on_gpu(job, binary) ? resources_.devices.gpus().all[0] : DeviceInfo{"cpu"};
}

// What decides the inputs and what is expected of them, but for what the suite's functions read.
std::string JobRunner::data_identity(const Job& job) const {
  const Suite& suite = *job.invocation.suite;
  Hasher key;
  key.add(KASSAY_VERSION).add(suite.hash).add(job.keys.data);
  key.add(dump_json({options_.settings.seed, options_.settings.inputs}));
  for (const auto& file : suite.data_files()) {
    key.add(resources_.compilers.contents().of(file));
  }
  return key.digest();
}

std::string JobRunner::kept_data_key(const Job& job) const {
  const Suite& suite = *job.invocation.suite;
  return Hasher().add(data_identity(job)).add(suite.file.string()).add(resources_.functions.state_for(suite)).digest();
}

std::string JobRunner::checks_identity(const Job& job) const {
  const RunSettings& settings = options_.settings;
  return data_identity(job) + dump_json({settings.launches, settings.timeout, settings.environment, settings.must_see});
}

std::string JobRunner::journal_key(const Job& job) {
  const Json keeping{options_.time, static_cast<int>(options_.dump), static_cast<int>(options_.keep_code),
                     job.route.cannot_run};
  return Hasher()
      .add(job.id)
      .add(checks_identity(job))
      .add(dump_json(options_.settings))
      .add(dump_json(keeping))
      .add(source_.key_for(job))
      .add(inherited_search_paths())
      .add(resources_.functions.interpreter_for(*job.invocation.suite))
      .digest();
}

std::string JobRunner::fingerprint(const Job& job, const StoredBinary& binary) {
  if (loads_users_library(job, binary)) {
    return "";
  }
  return Hasher()
      .add(binary.hash)
      .add(dump_json(replay_setup(job, binary)))
      .add(checks_identity(job))
      .add(dump_json(device_for(job, &binary)))
      .digest();
}

// `unrestored_launches` becomes the number that timing had made, if the kernel failed while it was being timed.
JobRunner::Finished JobRunner::launch_and_decide(const Job& job, const BinaryPtr& binary, TestData& data,
                                                 SharedMemory& stage, const SweepOptions& options,
                                                 std::int64_t& unrestored_launches) {
  Finished finished = begin_result(job, binary);
  WorkerPool::Lease runtime;
  if (job.route.in_runtime()) {
    const auto gpus = runs_on_gpu(job, nullptr) ? resources_.devices.gpus().visible : std::vector<std::string>();
    auto [worker, compiled] = job.route.toolchain->compile_in_runtime(source_.compile_job(job), gpus);
    resources_.compilers.count_compile();
    runtime = std::move(worker);
    finished = begin_result(job, store(job, std::move(compiled)));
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
  if (runtime) {
    RuntimeLaunches done = launch_in_runtime(job, *finished.binary, *runtime, data, stage, options);
    launches = std::move(done.launches);
    finished.binary_depends = std::move(done.depends);
    finished.late_code = std::move(done.late_code);
  } else {
    launches = replay(job, *binary, resources_.devices, data, stage, options);
    result.fingerprint = fingerprint(job, *binary);
  }
  decide(launches.record).copy_to(result);
  for (const auto& note : result.notes) {
    launches.add_note(note);
  }
  if (runtime && result.verdict == Verdict::kTimeout && launches.record.launches.empty()) {
    launches.add_note("a first launch may also compile and autotune: raise --timeout, or choose an `autotune_config`");
  }
  result.notes = std::move(launches.notes);
  result.device = device_for(job, finished.binary.get()).name;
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
                                                       SharedMemory& stage) {
  std::int64_t unrestored = 0;
  Finished timed = launch_and_decide(job, binary, data, stage, options_, unrestored);
  if (unrestored == 0 || !keeps_state_in_args(job.invocation)) {
    return timed;
  }
  SweepOptions untimed = options_;
  untimed.time = false;
  untimed.settings.launches +=
      static_cast<int>(std::min(unrestored / std::ssize(data.cases()) + 1, kMostLaunchesAfterTiming));
  Finished again = launch_and_decide(job, binary, data, stage, untimed, unrestored);
  again.result.notes.push_back("it was not timed, since it fails unless its buffers are restored between launches: " +
                               timed.result.signature);
  return again;
}

// Compilers::compile does the same for the binaries that it makes.
void JobRunner::blame_toolchain_if_broken(const Job& job, Finished& finished) {
  if (!job.route.in_runtime() || !needs_probe(finished.result.verdict)) {
    return;
  }
  const auto gpus = runs_on_gpu(job, nullptr) ? resources_.devices.gpus().visible : std::vector<std::string>();
  const std::string trouble = resources_.compilers.trouble_with(*job.route.toolchain, source_.compile_job(job), gpus);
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
  if (journal_ && entry.result.verdict != Verdict::kError) {
    journal_->append(journal_key(job), entry);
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
  results_.add(job, entry.result, sources);
}

}  // namespace kassay
