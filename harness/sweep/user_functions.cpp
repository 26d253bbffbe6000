#include "harness/sweep/user_functions.h"

#include <fmt/format.h>

#include "harness/suite/formula.h"
#include "harness/suite/spelling.h"
#include "harness/support/hash.h"
#include "harness/support/locations.h"
#include "harness/support/mapping.h"
#include "harness/support/text.h"
#include "harness/sweep/compilers.h"
#include "references/encoding.h"

namespace kassay {
namespace {

// Each may import torch.
constexpr int kMostReferenceWorkers = 4;

// The tensors of one call, laid out in memory that the worker shares.
class Exchange {
 public:
  Exchange(const Tensors& inputs, const std::vector<const Arg*>& outputs, bool has_bool) : has_bool_(has_bool) {
    for (const auto& [name, value] : inputs) {
      request_["inputs"].push_back(place(name, value->shape, value->dtype));
    }
    for (const Arg* arg : outputs) {
      request_["outputs"].push_back(place(arg->name(), arg->shape, arg->dtype));
    }
    memory_.reserve(bytes_);
    request_["memory"] = {{"path", memory_.path()}, {"bytes", bytes_}};
    for (const auto& tensor : request_["inputs"]) {
      encode_tensor(*inputs.at(tensor["name"]), dtype_of(tensor), data_of(tensor));
    }
    // An element that the function leaves out must not look like a zero.
    for (const auto& tensor : request_["outputs"]) {
      std::memset(data_of(tensor), dtype_of(tensor) == DType::kF64 ? 0xff : 0,
                  element_count(tensor["shape"]) * bytes_of(dtype_of(tensor)));
    }
  }

  Json& request() { return request_; }

  [[nodiscard]] Tensors results(const std::vector<const Arg*>& outputs) const {
    Tensors results;
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      const Json& tensor = request_["outputs"][i];
      const DType dtype = outputs[i]->dtype == DType::kU64 ? DType::kU64 : dtype_of(tensor);
      results[outputs[i]->name()] = share(decode_tensor(data_of(tensor), outputs[i]->shape, dtype));
    }
    return results;
  }

 private:
  Json place(const std::string& name, const Shape& shape, DType dtype) {
    const DType wide = is_float(dtype) ? DType::kF64 : dtype == DType::kBool && has_bool_ ? dtype : DType::kI64;
    Json tensor{{"name", name}, {"dtype", name_of(wide)}, {"shape", shape}, {"at", bytes_}};
    if (dtype == DType::kU64) {
      tensor["unsigned"] = true;
    }
    bytes_ += (element_count(shape) * bytes_of(wide) / 64 + 1) * 64;
    return tensor;
  }
  static DType dtype_of(const Json& tensor) { return *canonical_dtype(tensor["dtype"].get<std::string>()); }
  [[nodiscard]] std::byte* data_of(const Json& tensor) const {
    return memory_.data() + tensor["at"].get<std::size_t>();
  }

  bool has_bool_;
  std::size_t bytes_ = 0;
  Json request_{{"op", "reference"}, {"inputs", Json::array()}, {"outputs", Json::array()}};
  SharedMemory memory_;
};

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

class FunctionWorkers {
 public:
  explicit FunctionWorkers(const SweepOptions& options)
      : settings_(options.settings),
        compilers_(options, settings_),
        cpp_workers_(kMostReferenceWorkers,
                     [](int /*seat*/) { return std::make_unique<Worker>(own_worker({"cpu"}, {})); }) {}

  Tensors call(const UserFunction& function, const Invocation& invocation, Tensors inputs,
               const std::vector<const Arg*>& outputs) {
    const bool python = function.language == UserFunction::Language::kPython;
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
    Exchange exchange(inputs, outputs, python);
    const std::string name = function.file.string() + ":" + function.name;
    exchange.request().update(
        {{"function", name}, {"constants", constants_json}, {"file", python ? "" : library_for(function).string()}});
    const auto worker = python ? python_pool(invocation.suite->kernel.toolchain).lease() : cpp_workers_.lease();
    worker->ask(exchange.request(), std::max(settings_.timeout, kStartupSeconds))
        .require_ok("the function " + name + " failed");
    return exchange.results(outputs);
  }

 private:
  // --compiler python=..., or else the interpreter of the kernel's own DSL, which has torch.
  WorkerPool& python_pool(const std::string& toolchain) {
    const ToolchainSetup& setup = compilers_.setup();
    auto interpreter = setup.chosen("python");
    if (!interpreter && toolchain != "host" && toolchain != "cuda") {
      interpreter = setup.chosen(toolchain);
    }
    const auto start = [&setup, interpreter](int /*seat*/) {
      return std::make_unique<Worker>(module_command("kassay.reference.adapter", interpreter, setup));
    };
    const std::lock_guard lock(mutex_);
    return python_workers_.try_emplace(interpreter.value_or(""), std::min(setup.jobs, kMostReferenceWorkers), start)
        .first->second;
  }

  // Built by the machine's own compiler, never by the one under test, and not optimised enough to be miscompiled
  // as g++ 12 does some sums.
  fs::path library_for(const UserFunction& function) {
    const std::lock_guard lock(mutex_);
    const fs::path file = folder_.path() / (hash_text(function.file.string() + function.name) + ".so");
    if (const auto failure = failures_.find(file); failure != failures_.end()) {
      throw std::runtime_error(failure->second);
    }
    if (!fs::exists(file)) {
      const Binary binary = compile_reference(function);
      if (binary.failure) {
        throw std::runtime_error(failures_[file] =
                                     fmt::format("the reference {} does not compile: {}\n{}", function.file.string(),
                                                 binary.message, abridged(binary.log, 4000)));
      }
      write_file(file, binary.files.at(binary.plan.at("file")));
    }
    return file;
  }

  Binary compile_reference(const UserFunction& function) {
    const RunSettings plain{.compilers = {{"host", compilers_.setup().chosen("reference").value_or("c++")}},
                            .timeout = kStartupSeconds};
    const ToolchainSetup setup{plain, compilers_.contents()};
    const auto toolchain = make_host_toolchain(setup);
    auto suite = std::make_shared<Suite>(Suite{.file = function.file, .name = "reference"});
    suite->kernel = kernel_of(host_descriptor());
    suite->kernel.source = data_folder() / "include/kassay/reference_entry.cpp";
    suite->kernel.include = {"/usr/include/eigen3", "/usr/local/include/eigen3"};
    const Invocation invocation{.suite = suite,
                                .kernel = {.params = {{"KASSAY_SOURCE", "\"" + function.file.string() + "\""},
                                                      {"KASSAY_FUNCTION", function.name}},
                                           .flags = {"-O1", "-ffp-contract=off"}}};
    return compilers_.compile(*toolchain, {invocation, "cpu", ""});
  }

  RunSettings settings_;
  Compilers compilers_;
  TemporaryFolder folder_;
  std::mutex mutex_;
  std::map<fs::path, std::string> failures_;
  std::map<std::string, WorkerPool> python_workers_;
  WorkerPool cpp_workers_;
};

}  // namespace

FunctionCaller make_function_caller(const SweepOptions& options) {
  return [workers = std::make_shared<FunctionWorkers>(options)](
             const UserFunction& function, const Invocation& invocation, const Tensors& inputs,
             const std::vector<const Arg*>& outputs) { return workers->call(function, invocation, inputs, outputs); };
}

}  // namespace kassay
