// The part of JobRunner that keeps a verdict from depending on what a worker ran before: see CallOrder.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <re2/re2.h>

#include "harness/inputs/data_size.h"
#include "harness/results/signature.h"
#include "harness/sweep/job_runner.h"

namespace kassay {
namespace {

// After earlier calls, these are launched once each. Only a failure is then launched in full.
constexpr std::size_t kKindsAfterEarlierCalls = 2;

SweepOptions launching_once(SweepOptions options, std::size_t kinds) {
  options.settings.launches = 1;
  options.most_input_kinds = kinds;
  options.further_draws = false;
  options.time = false;
  return options;
}

// The GPU's worker knows a binary by its path, so a copy has variables of its own.
BinaryPtr copy_of(const StoredBinary& stored) {
  return std::make_shared<const StoredBinary>(stored.with_files(), stored.sources);
}

// "m=16,n=64" for a call that differs in those.
std::string describe_call(const Json& params, const Json& own) {
  std::vector<std::string> parts;
  for (const auto& item : params.items()) {
    if (item.value() != own.value(item.key(), Json())) {
      parts.push_back(fmt::format("{} = {}", item.key(), plain_text(item.value())));
    }
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void name_earlier_calls(VariantResult& result, const std::vector<Variant>& calls) {
  std::vector<std::string> described;
  for (const Variant& call : calls) {
    result.earlier_calls.push_back(call.id);
    described.push_back(describe_call(call.params, result.params));
  }
  const std::string words = fmt::format(
      "it fails only after a call with another shape: it is right by itself, and not in a process that first ran {}; ",
      fmt::join(described, ", and then "));
  result.detail = words + result.detail;
  for (auto& [name, output] : result.outputs) {
    output.detail = output.wrong ? words + output.detail : "";
  }
}

}  // namespace

JobRunner::Finished JobRunner::launch_in_order(const Job& job, const BinaryPtr& binary, TestData& data,
                                               SharedMemory& stage) {
  if (!options_.earlier_calls || !may_keep_state(job, binary.get()) || !data.failure().empty()) {
    return launch_with_fair_timing(job, binary, data, stage, Isolation::kNone);
  }
  const Isolation isolation = order_.isolation_for(job);
  std::string symptom;
  Finished first = launch_isolated(job, binary, data, stage, isolation, symptom);
  // A CPU worker forks for each variant.
  const bool had_own_process = isolation == Isolation::kProcess || (binary && !runs_on_gpu(job, binary.get()));
  if (symptom.empty() || had_own_process || !first.result.earlier_calls.empty() ||
      !order_.needs_confirming(job, symptom)) {
    return first;
  }
  std::string symptom_again;
  Finished again = launch_isolated(job, binary, data, stage, Isolation::kProcess, symptom_again);
  if (!again.result.earlier_calls.empty()) {
    order_.require_isolation(job, isolation == Isolation::kNone ? Isolation::kReload : Isolation::kProcess);
    return again;
  }
  const bool recurs = is_finding(again.result.verdict);
  // Code that registers something at its first call may raise when it has been imported twice.
  if (!recurs && isolation == Isolation::kReload && first.result.verdict == Verdict::kCrash &&
      RE2::PartialMatch(first.result.signature, R"(^\w+Error: .*(?i:already|twice|duplicate|multiple times))")) {
    order_.forbid_reloading(job);
    return again;
  }
  if (recurs || !is_finding(first.result.verdict) || first.result.verdict == Verdict::kFlaky) {
    order_.confirm(job, symptom);
  }
  if (recurs) {
    return again;
  }
  if (is_finding(first.result.verdict) && again.result.verdict == Verdict::kPass) {
    first.result.notes.emplace_back("it passed in a new process, so it is a race or depends on earlier calls");
  }
  return first;
}

// `symptom` is set to the signature of what went wrong, if that could be owed to the worker's past. It may be of an
// earlier call.
JobRunner::Finished JobRunner::launch_isolated(const Job& job, const BinaryPtr& binary, TestData& data,
                                               SharedMemory& stage, Isolation isolation, std::string& symptom) {
  const bool is_only = order_.is_only_variant(job) && isolation != Isolation::kProcess;
  Finished alone = launch_with_fair_timing(job, binary, data, stage, is_only ? Isolation::kNone : isolation);
  symptom = is_only || alone.result.launches == 0 ? "" : alone.result.signature;
  const bool is_right = alone.result.verdict == Verdict::kPass || alone.result.verdict == Verdict::kInconclusive;
  if (!is_right || isolation == Isolation::kNone) {
    return alone;
  }
  std::vector<Variant> calls = order_.earlier_calls(job);
  // Ahead of the visit, which keeps the worker, and so perhaps the GPU, from all other jobs.
  DataById data_of_calls;
  for (const Variant& call : calls) {
    data_of_calls[call.id] = data_for_earlier_call(make_job(call, job.index));
  }
  std::erase_if(calls, [&](const Variant& call) { return !data_of_calls.at(call.id)->failure().empty(); });
  const auto launch_after_calls = [&](const SweepOptions& options) -> std::optional<Finished> {
    std::optional<Finished> after;
    while (!after && !calls.empty()) {
      Visit visit = begin_visit(job, binary, isolation);
      if (make_earlier_calls(job, calls, data_of_calls, visit, stage, symptom)) {
        std::int64_t unrestored = 0;
        after = launch_and_decide(job, visit, data, stage, options, unrestored);
      }
      end_visit(job, visit);
    }
    return after && is_finding(after->result.verdict) ? after : std::nullopt;
  };
  auto after = launch_after_calls(launching_once(options_, kKindsAfterEarlierCalls));
  if (!after) {
    return alone;
  }
  SweepOptions untimed = options_;
  untimed.time = false;
  if (auto repeated = launch_after_calls(untimed)) {
    name_earlier_calls(repeated->result, calls);
    return std::move(*repeated);
  }
  if (after->result.verdict == Verdict::kWrong) {
    after->result.verdict = Verdict::kFlaky;
  }
  after->result.notes.emplace_back("it failed once after a call with another shape, and not when that was repeated");
  return std::move(*after);
}

// False if one of them ended the worker. That one is then dropped.
bool JobRunner::make_earlier_calls(const Job& job, std::vector<Variant>& calls, const DataById& data, Visit& visit,
                                   SharedMemory& stage, std::string& symptom) {
  const SweepOptions options = launching_once(options_, 1);
  for (auto call = calls.begin(); call != calls.end(); ++call) {
    const Job earlier = make_job(*call, job.index);
    std::int64_t unrestored = 0;
    const VariantResult result =
        launch_and_decide(earlier, visit, *data.at(call->id), stage, options, unrestored).result;
    if (symptom.empty()) {
      symptom = result.signature;
    }
    if (!visit.worker || !visit.worker->is_usable() || result.launches == 0 || result.verdict == Verdict::kCrash) {
      if (call == calls.begin() && result.verdict == Verdict::kTimeout) {
        order_.avoid_as_earlier_call(call->id);
      }
      calls.erase(call);
      return false;
    }
  }
  return true;
}

std::shared_ptr<TestData> JobRunner::data_for_earlier_call(const Job& earlier) {
  const std::string whole = keys_.for_kept_data(earlier);
  const std::string first_kind = whole + " first kind";
  for (const auto& key : {whole, first_kind}) {
    if (auto kept = resources_.kept_data.find(key)) {
      return kept;
    }
  }
  const std::string kind(name_of(input_kinds(earlier.invocation, options_.settings.inputs).front()));
  auto data = std::make_shared<TestData>(earlier.invocation, std::vector{kind}, options_.settings.seed,
                                         resources_.functions.caller(), false);
  data->prepare(0);
  data->finish();
  if (data->failure().empty()) {
    resources_.kept_data.keep(first_kind, data, kept_bytes_of_kind(earlier.invocation));
  }
  return data;
}

JobRunner::Visit JobRunner::begin_visit(const Job& job, const BinaryPtr& binary, Isolation isolation) {
  Visit visit{.binary = binary, .isolation = isolation};
  if (isolation == Isolation::kReload && !order_.may_reload(job)) {
    visit.isolation = Isolation::kNone;
  }
  if (!binary || isolation == Isolation::kNone) {
    return visit;
  }
  if (runs_on_gpu(job, binary.get())) {
    visit.binary = copy_of(*binary);
    visit.worker = resources_.devices.lease_gpu(isolation == Isolation::kProcess);
  } else {
    visit.worker = resources_.devices.lease_cpu();
  }
  return visit;
}

Binary JobRunner::compile_for_visit(const Job& job, Visit& visit) {
  const auto compile_in = [&](Isolation isolation) {
    CompileJob compile = source_.compile_job(job);
    compile.isolation = isolation;
    compile.worker = visit.worker.get();
    auto [worker, binary] = job.route.toolchain->compile_in_runtime(compile, source_.runtime_gpus(job));
    if (!visit.worker) {
      visit.worker = std::move(worker);
    }
    return std::move(binary);
  };
  const Isolation isolation = std::exchange(visit.isolation, Isolation::kNone);
  Binary binary = compile_in(isolation);
  if (!binary.failure || binary.failure == Verdict::kTimeout || isolation != Isolation::kReload) {
    return binary;
  }
  // A module that registers something, such as an operator, may refuse to be imported twice.
  const std::string symptom = signature_of(binary.message);
  if (!order_.needs_confirming(job, symptom)) {
    return binary;
  }
  visit.worker->retire();
  visit.worker.reset();
  binary = compile_in(Isolation::kProcess);
  if (binary.failure) {
    order_.confirm(job, symptom);
  } else {
    order_.forbid_reloading(job);
  }
  return binary;
}

void JobRunner::end_visit(const Job& job, Visit& visit) const {
  if (visit.binary && !runs_on_gpu(job, visit.binary.get()) && visit.worker && visit.worker->is_usable()) {
    visit.worker->ask({{"op", "release"}}, options_.settings.timeout);
  }
  visit.worker.reset();
}

}  // namespace kassay
