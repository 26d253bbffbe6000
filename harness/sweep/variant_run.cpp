#include "harness/sweep/variant_run.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "harness/results/results_json.h"
#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/sweep/launch_loop.h"
#include "harness/toolchains/diagnostics.h"
#include "harness/workers/known_variants.h"

namespace kassay {
namespace {

constexpr std::size_t kLongestResultLog = 4000;
constexpr std::size_t kLongestDetail = 2000;

bool is_intended_refusal(const Suite& suite, const std::string& text) {
  return std::ranges::any_of(
      suite.unsupported_if, [&](const std::string& pattern) { return RE2::PartialMatch(text, RE2("(?m)" + pattern)); });
}

// A compiler quotes the source round a fault, and a pattern meant for one assertion must not match its neighbour.
std::string without_quoted_source(std::string log) {
  static const RE2 kQuotedSource(R"((?m)^(\s*\d*\s+\|| {2,}\S).*$)", RE2::Latin1);
  RE2::GlobalReplace(&log, kQuotedSource, "");
  return log;
}

class VariantRun {
 public:
  VariantRun(SweepState& sweep, std::size_t index, SharedMemory& stage)
      : sweep_(sweep),
        options_(sweep.options),
        settings_(sweep.options.settings),
        index_(index),
        stage_(stage),
        invocation_(resolve(sweep.variants[index], settings_.target)),
        result_{.id = sweep.variants[index].id, .suite = invocation_.suite->name, .params = invocation_.params} {}

  VariantResult run() && {
    try {
      route_ = sweep_.source.route_for(invocation_);
      result_.compiler = route_.compiler.identity;
      journal_key_ = sweep_.journal ? journal_key() : "";
      if (auto earlier = options_.resume && sweep_.journal
                             ? sweep_.journal->find(journal_key_, sweep_.compilers.contents())
                             : std::nullopt) {
        result_ = std::move(*earlier);
        note_equipment();
        return std::move(result_);
      }
      compile_and_launch();
    } catch (const std::exception& error) {
      result_.verdict = Verdict::kError;
      result_.signature.clear();
      result_.detail = error.what();
    }
    note_equipment();
    conclude();
    return std::move(result_);
  }

 private:
  // What decides the inputs and what is expected of them.
  [[nodiscard]] std::string problem_identity() const {
    Hasher key;
    key.add(KASSAY_VERSION).add(invocation_.suite->hash).add(invocation_.data_key());
    key.add(
        dump_json({settings_.seed, settings_.inputs, settings_.launches, settings_.timeout, settings_.environment}));
    for (const auto& file : invocation_.suite->data_files()) {
      key.add(sweep_.compilers.contents().of(file));
    }
    return key.digest();
  }

  [[nodiscard]] std::string journal_key() const {
    const Json keeping{options_.time, static_cast<int>(options_.dump), static_cast<int>(options_.keep_code),
                       route_.cannot_run};
    return Hasher()
        .add(result_.id)
        .add(problem_identity())
        .add(dump_json(settings_))
        .add(dump_json(keeping))
        .add(sweep_.source.key_for(invocation_, route_))
        .digest();
  }

  void note_equipment() {
    const std::lock_guard lock(sweep_.mutex);
    if (!route_.compiler.identity.empty()) {
      sweep_.used_compilers.try_emplace(route_.compiler.identity + route_.compiler.label, route_.compiler);
    }
    sweep_.device_names.insert(result_.device);
  }

  void compile_and_launch() {
    if (const auto reason = beyond_architecture(invocation_, route_.arch)) {
      result_.verdict = Verdict::kUnsupported;
      result_.detail = *reason;
      return;
    }
    WorkerPool::Lease runtime;
    if (route_.in_runtime) {
      // The reference comes first: waiting for it with a worker in hand could starve the threads that would free it.
      data_ = sweep_.schedule.problem_for(index_, invocation_);
      const auto gpus = route_.target == "cuda" ? sweep_.devices.gpus().visible : std::vector<std::string>();
      auto [worker, binary] = route_.toolchain->compile_in_runtime(job_for(invocation_, route_), gpus);
      sweep_.compilers.count_compile();
      runtime = std::move(worker);
      stored_ = std::make_shared<const StoredBinary>(std::move(binary));
    } else {
      stored_ = sweep_.schedule.binary_for(index_);
    }
    const Binary& binary = stored_->binary;
    log_ = binary.log;
    if (binary.failure) {
      report_compile_failure(binary, *invocation_.suite, result_);
      return;
    }
    const bool on_gpu =
        runtime || binary.plan.is_null() ? route_.target == "cuda" : binary.plan.value("device", "cuda") == "cuda";
    result_.verdict = Verdict::kCompiled;
    result_.detail = settings_.compile_only                ? ""
                     : route_.cannot_run.empty() && on_gpu ? sweep_.source.lack_of_gpu()
                                                           : route_.cannot_run;
    if (settings_.compile_only || !result_.detail.empty()) {
      return;
    }
    if (!runtime && binary.plan.is_null()) {
      result_.detail = "compiled, but not run: it cannot be replayed faithfully: " + binary.no_plan;
      return;
    }
    const DeviceInfo device = on_gpu ? sweep_.devices.gpus().all[0] : DeviceInfo{"cpu"};
    result_.device = device.name;
    if (runtime) {
      launch_in_runtime(*runtime);
    } else {
      replay(device);
    }
  }

  void launch_in_runtime(Worker& worker) {
    Json kernel = invocation_.kernel_json();
    kernel.update({{"target", route_.target}, {"arch", route_.arch}});
    const Json common{{"kernel", kernel}, {"args", invocation_.args_json()}, {"out", stored_->folder.path().string()}};
    const bool strayed = launch_and_judge([&](Json request) {
      request.update(common);
      Reply reply = worker.ask(request, settings_.timeout);
      std::ranges::copy(reply.body.value("code", std::vector<std::string>()),
                        std::inserter(late_code_, late_code_.end()));
      return reply;
    });
    if (strayed) {
      worker.retire();
    }
  }

  void replay(const DeviceInfo& device) {
    Json plan = stored_->binary.plan;
    if (plan.at("kind") == "cubin" && !plan.contains("grid")) {
      const KernelRequest& kernel = invocation_.kernel;
      plan.update({{"grid", kernel.grid}, {"block", kernel.block}, {"shared_bytes", kernel.shared_bytes}});
    }
    Json common{{"plan", plan}, {"args", invocation_.args_json()}};
    const std::string fingerprint =
        Hasher().add(stored_->hash).add(dump_json(common)).add(problem_identity()).add(dump_json(device)).digest();
    if (auto recalled = options_.recall ? options_.recall(fingerprint) : std::nullopt) {
      recalled->id = result_.id;
      recalled->params = result_.params;
      recalled->compiler = result_.compiler;
      result_ = std::move(*recalled);
      return;
    }
    result_.fingerprint = fingerprint;
    common["file"] = (stored_->folder.path() / plan.at("file").get<std::string>()).string();
    data_ = sweep_.schedule.problem_for(index_, invocation_);
    // A GPU's worker is held only for each request, so that one variant is judged while another runs.
    const WorkerPool::Lease cpu = device.name == "cpu" ? sweep_.devices.lease_cpu() : nullptr;
    const auto ask = [&](const Json& request) {
      return cpu ? cpu->ask(request, settings_.timeout) : sweep_.devices.lease_gpu()->ask(request, settings_.timeout);
    };
    bool introduced = false;
    const Launcher launch = [&](Json request) {
      request["variant"] = index_;
      if (std::exchange(introduced, true)) {
        if (Reply reply = ask(request); reply.status() != kUnknownVariant) {
          return reply;
        }
      }
      request["setup"] = common;
      return ask(request);
    };
    if (!cpu) {
      sweep_.schedule.on_gpus(sweep_.devices.gpus().ordinals.size(), [&] { launch_and_judge(launch); });
      return;
    }
    launch_and_judge(launch);
    if (cpu->is_usable()) {
      cpu->ask({{"op", "release"}}, settings_.timeout);
    }
  }

  // Says whether the kernel wrote outside its outputs.
  bool launch_and_judge(const Launcher& launch) {
    if (!data_->failure().empty()) {
      throw std::runtime_error(data_->failure());
    }
    result_.notes = data_->notes();
    Judgement judgement = judge(invocation_, *data_, launch, stage_, options_, result_);
    log_ += judgement.log;
    dumps_ = std::move(judgement.dumps);
    const bool refused =
        is_compile_failure(result_.verdict) || (result_.verdict == Verdict::kCrash && result_.launches == 1);
    if (refused && is_intended_refusal(*invocation_.suite, result_.detail)) {
      result_.verdict = Verdict::kUnsupported;
      result_.signature.clear();
    }
    if (options_.time && result_.verdict == Verdict::kPass) {
      result_.kernel_seconds = time_kernel(*data_, launch, stage_);
    }
    return judgement.strayed;
  }

  std::map<std::string, std::string> generated_code() {
    if (!stored_) {
      return {};
    }
    Binary binary{.failure = stored_->binary.failure, .code = stored_->binary.code};
    std::ranges::copy_if(late_code_, std::back_inserter(binary.code), [&](const std::string& name) {
      return is_plain_file_name(name) && std::ranges::count(binary.code, name) == 0;
    });
    for (const auto& name : binary.code) {
      binary.files[name] = read_file_if_present(stored_->folder.path() / name).value_or("");
    }
    if (route_.toolchain != nullptr) {
      sweep_.compilers.add_code(*route_.toolchain, job_for(invocation_, route_), binary);
    }
    result_.code = binary.code;
    return std::move(binary.files);
  }

  void conclude() {
    const bool of_interest = is_finding(result_.verdict) || result_.verdict == Verdict::kError;
    result_.detail = printable(abridged(trimmed(result_.detail), kLongestDetail));
    result_.log = of_interest ? printable(abridged(trimmed(log_), kLongestResultLog)) : "";
    result_.artifacts.clear();
    result_.code.clear();
    if (!sweep_.journal) {
      return;
    }
    std::map<std::string, std::string> files = std::move(dumps_);
    if (options_.keep_code == Keep::kEverything ||
        (options_.keep_code == Keep::kFindings && is_finding(result_.verdict))) {
      files.merge(generated_code());
      files["log.txt"] =
          stored_ && !contains(log_, stored_->binary.message) ? stored_->binary.message + "\n" + log_ : log_;
    }
    result_.artifacts = files.empty() ? "" : "artifacts/" + hash_text(result_.id).substr(0, 16);
    for (const auto& [name, contents] : files) {
      write_file(options_.out / result_.artifacts / name, contents);
    }
    if (result_.verdict != Verdict::kError) {
      const bool lists_files = stored_ && stored_->binary.depends;
      sweep_.journal->append(journal_key_,
                             lists_files ? *stored_->binary.depends : std::map<std::string, std::string>(), result_);
    }
  }

  SweepState& sweep_;
  const SweepOptions& options_;
  const RunSettings& settings_;
  std::size_t index_;
  SharedMemory& stage_;
  Invocation invocation_;
  VariantResult result_;

  Route route_;
  std::string journal_key_;
  std::shared_ptr<const StoredBinary> stored_;
  std::shared_ptr<TestData> data_;
  std::string log_;
  std::set<std::string> late_code_;
  std::map<std::string, std::string> dumps_;
};

std::shared_ptr<const StoredBinary> compile_for_schedule(SweepState& sweep, std::size_t index) {
  try {
    const Invocation invocation = resolve(sweep.variants[index], sweep.options.settings.target);
    const Route route = sweep.source.route_for(invocation);
    if (route.in_runtime) {
      return nullptr;
    }
    Binary binary = sweep.source.binary_for(invocation, route);
    // A C++ kernel's system headers are too many to list on each line of the journal.
    if (invocation.suite->kernel.is_native() && binary.depends) {
      const std::string toolkit = fs::path(route.compiler.path).parent_path().parent_path() / "targets";
      std::erase_if(*binary.depends, [&](const auto& dependency) {
        const std::string file = fs::path(dependency.first).lexically_normal();
        return file.starts_with("/usr/include/") || file.starts_with("/usr/lib/") || contains(file, "/lib/gcc/") ||
               file.starts_with("/usr/local/cuda") || file.starts_with(toolkit);
      });
    }
    return std::make_shared<const StoredBinary>(std::move(binary));
  } catch (const std::exception& error) {
    return std::make_shared<const StoredBinary>(failed_binary(Verdict::kError, error.what()));
  }
}

}  // namespace

SweepState::SweepState(const std::vector<Variant>& variants, const SweepOptions& options)
    : variants(variants),
      options(options),
      compilers(options, options.settings),
      devices(options.settings.environment, job_count(options)),
      source(options, compilers, devices),
      schedule(variants, options, [this](std::size_t index) { return compile_for_schedule(*this, index); }) {
  if (!options.out.empty()) {
    journal.emplace(options.out, options.resume);
  }
  // The driver is slow to start, so it does that while the compilers are identified.
  if (!options.settings.compile_only && std::ranges::any_of(variants, [&](const Variant& variant) {
        const std::string& toolchain = variant.suite->kernel.toolchain;
        return toolchain == "cuda" || (toolchain == "triton" && options.settings.replay);
      })) {
    devices.warm_up_gpu();
  }
}

void report_compile_failure(const Binary& binary, const Suite& suite, VariantResult& result) {
  const bool intended =
      is_compile_failure(*binary.failure) &&
      is_intended_refusal(suite, printable(binary.message + "\n" + without_quoted_source(binary.log)));
  result.verdict = intended ? Verdict::kUnsupported : *binary.failure;
  result.signature = is_finding(result.verdict) ? signature_of(binary.message) : "";
  result.detail = binary.message;
}

VariantResult run_variant(SweepState& sweep, std::size_t index, SharedMemory& stage) {
  return VariantRun(sweep, index, stage).run();
}

}  // namespace kassay
