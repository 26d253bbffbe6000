#include "harness/sweep/user_functions.h"

#include <fmt/format.h>

#include "harness/suite/formula.h"
#include "harness/suite/spelling.h"
#include "harness/support/hash.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/sweep/stored_references.h"

namespace kassay {
namespace {

// Each may import torch. This is one for each kind of input.
constexpr int kMostReferenceWorkers = static_cast<int>(kInputKindNames.size());
// With fewer elements in its args, a function's runs are done before a GPU has started.
constexpr std::int64_t kFewestElementsForGpu = 1 << 21;
constexpr int kFunctionsOnGpu = 3;

// The scalar args, and the axes that the suite's functions mention. Others would differ between variants that
// share this reference.
Scope constants_for_function(const Invocation& invocation) {
  Scope constants = invocation.constants();
  std::erase_if(constants, [&](const auto& entry) {
    return !invocation.suite->reference_axes.contains(entry.first) &&
           std::ranges::count(invocation.args, entry.first, &Arg::name) == 0;
  });
  return constants;
}

bool is_python(const UserFunction* function) { return function->language == UserFunction::Language::kPython; }

// An f64 kernel's errors are no larger than those by which a GPU's true values differ from the host's.
bool is_worth_gpu(const UserFunction& function, const Invocation& invocation) {
  std::int64_t elements = 0;
  for (const Arg& arg : invocation.args) {
    elements += arg.is_tensor() ? element_count(arg.shape) : 0;
  }
  const bool has_gpu_kernel =
      invocation.suite->kernel.descriptor->language != Language::kHostCpp && invocation.kernel.target != "cpu";
  return has_gpu_kernel && elements >= kFewestElementsForGpu && !invocation.precision.wide && !function.is_of_check();
}

// A worker cannot round to 4 bits as a store does, and it gives no values for an output that `accept` judges.
bool can_be_summed(const Arg* output) { return !is_packed(output->dtype) && !output->spec->accept; }

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> serial{0};
  return serial++;
}

}  // namespace

UserFunctions::UserFunctions(std::shared_ptr<Compilers> compilers)
    : compilers_(std::move(compilers)), serial_(next_serial()), cpp_workers_(kMostReferenceWorkers, [](int /*seat*/) {
        return std::make_unique<Worker>(own_worker({"cpu"}, {}));
      }) {}

// A worker that waits for more would keep its seat on the GPU.
UserFunctions::Series::~Series() {
  if (python_worker && last_exchange && last_exchange->is_unfinished()) {
    python_worker->retire();
  }
}

FunctionCaller UserFunctions::caller() {
  const std::weak_ptr weak = weak_from_this();
  return {.call =
              [weak](const auto&... arguments) {
                Series series;
                return std::shared_ptr(weak)->call(arguments..., series);
              },
          .answer =
              [weak](const ReferenceQuestion& question) {
                const std::shared_ptr self(weak);
                return answer_through_cache(question, *self, *self->compilers_);
              }};
}

FunctionCaller UserFunctions::caller_for_series() {
  return {.call = [this, series = std::make_shared<Series>()](const auto&... arguments) {
    return call(arguments..., *series);
  }};
}

Dependencies UserFunctions::read_by(const UserFunction& function) {
  const std::lock_guard lock(read_mutex_);
  const auto read = read_.find(function.file);
  return read == read_.end() ? Dependencies::none() : read->second;
}

Dependencies UserFunctions::dependencies_of(const Suite& suite) {
  Dependencies all = Dependencies::none();
  for (const UserFunction* function : suite.functions()) {
    all.add(read_by(*function));
  }
  return all;
}

std::string UserFunctions::interpreter_for(const Suite& suite) const {
  if (std::ranges::none_of(suite.functions(), is_python)) {
    return "";
  }
  const ToolchainSetup& setup = compilers_->setup();
  const auto search_path = setup.variable("PATH");
  const auto program = find_program(chosen_interpreter(suite).value_or(default_python(search_path)), search_path);
  return program.value_or("").string() + ":" + setup.variable("PYTHONPATH").value_or("");
}

std::string UserFunctions::state_for(const Suite& suite) const {
  return suite.functions().empty() ? "" : std::to_string(serial_);
}

bool UserFunctions::is_current() {
  const std::lock_guard lock(read_mutex_);
  return std::ranges::all_of(read_, [&](const auto& entry) { return entry.second.hold(compilers_->contents()); });
}

Runs UserFunctions::call(const UserFunction& function, const Invocation& invocation, const Tensors& inputs,
                         const std::vector<const Arg*>& outputs, const RunRequest& run, Series& series) {
  std::unique_ptr<FunctionExchange>& exchange = series.last_exchange;
  if (exchange && exchange->is_continued_by(inputs, run)) {
    exchange->go_on(run);
  } else {
    exchange.reset();
    exchange = new_exchange(function, invocation, inputs, outputs, run, series.memory);
  }
  const double timeout = timeout_ * (is_python(&function) ? 1 + run.count : 1);
  const Reply reply = ask(function, *invocation.suite, exchange->request(), timeout, series);
  reply.require_ok(fmt::format("the function {}:{} failed", function.file.string(), function.name));
  return exchange->results(reply.body);
}

std::unique_ptr<FunctionExchange> UserFunctions::new_exchange(const UserFunction& function,
                                                              const Invocation& invocation, Tensors inputs,
                                                              const std::vector<const Arg*>& outputs,
                                                              const RunRequest& run, SharedMemory& memory) {
  const bool python = is_python(&function);
  Scope constants = constants_for_function(invocation);
  if (const auto seed = inputs.find("seed"); seed != inputs.end() && seed->second->constant) {
    constants.try_emplace("seed", Object{seed->second});
    inputs.erase(seed);
  }
  Json constants_json = Json::object();
  for (const auto& [name, value] : constants) {
    constants_json[name] = tag_dtypes(from_object(value));
    if (!python && value.get_if<ValuePtr>() != nullptr) {
      inputs.try_emplace(name, value.tensor());
    }
  }
  const bool offers_gpu = python && run.count > 0 && is_worth_gpu(function, invocation);
  const bool may_sum = offers_gpu && std::ranges::all_of(outputs, can_be_summed);
  auto exchange = std::make_unique<FunctionExchange>(inputs, outputs, run, python, may_sum, memory);
  Json& request = exchange->request();
  const auto& reference = invocation.suite->reference_function;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    request["outputs"][i]["unused"] = reference && &function == &*reference && outputs[i]->spec->accept;
  }
  request.update({{"function", function.file.string() + ":" + function.name},
                  {"constants", constants_json},
                  {"file", python ? "" : library_for(function).string()}});
  if (offers_gpu) {
    request["ensemble"]["gpu"] = {{"seats", seats("gpu")},
                                  {"host_seats", seats("host")},
                                  {"threads", std::max(compilers_->setup().jobs / kFunctionsOnGpu, 1)}};
  }
  return exchange;
}

std::vector<std::string> UserFunctions::seats(const std::string& place) const {
  std::vector<std::string> files;
  files.reserve(kFunctionsOnGpu);
  for (int seat = 0; seat < kFunctionsOnGpu; ++seat) {
    files.push_back(folder_.path() / fmt::format("{}-seat-{}", place, seat));
  }
  return files;
}

Reply UserFunctions::ask(const UserFunction& function, const Suite& suite, const Json& request, double timeout,
                         Series& series) {
  if (!is_python(&function)) {
    return cpp_workers_.lease()->ask(request, timeout);
  }
  if (!series.python_worker || !series.python_worker->is_usable()) {
    series.python_worker.reset();  // Its seat may be the only one.
    series.python_worker = python_pool(suite).lease();
  }
  Reply reply = series.python_worker->ask(request, timeout);
  note_read(function, files_read_for(reply, compilers_->contents()));
  return reply;
}

void UserFunctions::note_read(const UserFunction& function, const Dependencies& read) {
  const std::lock_guard lock(read_mutex_);
  read_.try_emplace(function.file, Dependencies::none()).first->second.add(read);
}

// --compiler python=..., or else the interpreter of the kernel's own toolchain, which has torch.
std::optional<std::string> UserFunctions::chosen_interpreter(const Suite& suite) const {
  const ToolchainSetup& setup = compilers_->setup();
  if (setup.chosen("python") || suite.kernel.is_native()) {
    return setup.chosen("python");
  }
  return setup.chosen(suite.kernel.toolchain);
}

WorkerPool& UserFunctions::python_pool(const Suite& suite) {
  const ToolchainSetup& setup = compilers_->setup();
  const auto interpreter = chosen_interpreter(suite);
  const bool is_check = std::ranges::any_of(suite.functions(), &UserFunction::is_of_check);
  const std::string module = is_check ? kCheckWorkerModule : "kassay.reference.adapter";
  const auto start = [&setup, interpreter, module](int /*seat*/) {
    return start_python_worker(module_command(module, interpreter, setup), setup);
  };
  const std::lock_guard lock(mutex_);
  return python_workers_
      .try_emplace(module + interpreter.value_or(""), std::min(setup.jobs, kMostReferenceWorkers), start)
      .first->second;
}

// Built by the machine's own compiler, never by the one under test, and not optimised enough to be miscompiled
// as g++ 12 does some sums.
fs::path UserFunctions::library_for(const UserFunction& function) {
  const std::lock_guard lock(mutex_);
  fs::path file = folder_.path() / (hash_text(function.file.string() + function.name) + ".so");
  if (!failures_.contains(file) && !fs::exists(file)) {
    const Binary binary = compile_reference(function);
    note_read(function, binary.depends);
    if (binary.failure) {
      failures_[file] = fmt::format("the reference {} does not compile: {}\n{}", function.file.string(), binary.message,
                                    abridged(binary.log, 4000));
    } else {
      write_file(file, binary.files.at(binary.plan.at("file")));
    }
  }
  if (failures_.contains(file)) {
    throw std::runtime_error(failures_[file]);
  }
  return file;
}

Binary UserFunctions::compile_reference(const UserFunction& function) {
  const ToolchainSetup plain{compilers_->contents(),
                             {{"host", compilers_->setup().chosen("reference").value_or("c++")}}};
  const auto toolchain = make_host_toolchain(plain);
  auto suite = std::make_shared<Suite>(Suite{.file = function.file, .name = "reference"});
  suite->kernel = kernel_of(host_descriptor());
  suite->kernel.source = data_folder() / "include/kassay/reference_entry.cpp";
  suite->kernel.include = {"/usr/include/eigen3", "/usr/local/include/eigen3"};
  const Invocation invocation{.suite = suite,
                              .kernel = {.params = {{"KASSAY_SOURCE", "\"" + function.file.string() + "\""},
                                                    {"KASSAY_FUNCTION", function.name}},
                                         .flags = {"-O1", "-ffp-contract=off", "-frounding-math"}}};
  return compilers_->compile(*toolchain, {invocation, "cpu", "", Purpose::kReference});
}

}  // namespace kassay
