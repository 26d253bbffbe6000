#include "harness/sweep/function_exchange.h"

#include <cfenv>

#include "references/encoding.h"

namespace kassay {
namespace {

DType dtype_of(const Json& tensor) { return canonical_dtype(tensor["dtype"].get<std::string>()).value(); }

Json format_json(const Format& format, bool flushes, bool truncates = false) {
  return {{"digits", format.digits},
          {"min_exponent", format.min_exponent},
          {"largest", format.largest},
          {"flushes", flushes && format.min_exponent == format_of(DType::kF32).min_exponent},
          {"truncates", truncates}};
}

Json model_json(const Precision& precision, bool specials) {
  // Formulas such as 1 / (1 + exp(-x)) lose them anyway, so subnormals are required only where a suite asks for some.
  const bool flushes = !specials || precision.flush || precision.functions_flush;
  const Format& working = format_of(precision.wide ? DType::kF64 : DType::kF32);
  const Format& accumulate = precision.accumulate ? format_of(*precision.accumulate) : working;
  Json model{{"working", format_json(working, flushes)},
             {"accumulate", format_json(accumulate, flushes)},
             {"matrix_accumulate", format_json(precision.fp8_fast ? kFp8Accumulator : accumulate, flushes)},
             {"multiply", nullptr},
             {"intermediate", nullptr},
             {"narrows_everything", !precision.only_after_narrow_inputs},
             {"approximate", precision.approximate},
             {"fast", precision.approximate && precision.flush},
             {"tensor_cores", precision.tensor_cores || precision.fp8_fast}};
  if (precision.multiply && format_of(*precision.multiply).digits < working.digits) {
    model["multiply"] = format_json(format_of(*precision.multiply), flushes);
  } else if (precision.tf32 && !precision.wide) {
    model["multiply"] = format_json(kTf32, flushes, true);
  }
  if (precision.intermediate && format_of(*precision.intermediate).digits < working.digits) {
    model["intermediate"] = format_json(format_of(*precision.intermediate), flushes);
  }
  return model;
}

const char* ensemble_mode(RunMode mode) {
  if (mode == RunMode::kTies) {
    return "ties";
  }
  return mode == RunMode::kFree ? "free" : "rounded";
}

Trace parse_trace(const Json& json) {
  Trace trace{json.at("jumps"), json.at("products"), json.at("approximations")};
  for (const auto& [name, output] : json.at("outputs").items()) {
    trace.outputs[name] = {output.at("summed"), output.at("stepped"), output.at("narrowed")};
  }
  return trace;
}

}  // namespace

FunctionExchange::FunctionExchange(const Tensors& inputs, std::vector<const Arg*> outputs, const RunRequest& run,
                                   bool python, bool may_sum, SharedMemory& memory)
    : inputs_(inputs),
      outputs_(std::move(outputs)),
      python_(python),
      may_sum_(may_sum),
      run_(run),
      runs_(python ? run.count : 0),
      memory_(memory) {
  for (const auto& [name, value] : inputs) {
    request_["inputs"].push_back(place(name, value->shape, value->dtype));
  }
  const std::size_t input_bytes = bytes_;
  for (const Arg* arg : outputs_) {
    request_["outputs"].push_back(place(arg->name(), arg->shape, arg->dtype));
  }
  stride_ = bytes_ - input_bytes;
  bytes_ += runs_ * stride_;
  for (std::size_t i = 0; may_sum && i < outputs_.size(); ++i) {
    request_["outputs"][i]["lines_at"] = bytes_;
    bytes_ += count_lines(outputs_[i]->shape) * sizeof(double);
  }
  memory_.reserve(bytes_);
  request_["memory"] = {{"path", memory_.path()}, {"bytes", bytes_}};
  for (const auto& tensor : request_["inputs"]) {
    encode_tensor(*inputs.at(tensor["name"]), dtype_of(tensor), data_of(tensor));
  }
  // An element that the function leaves out must not look like a zero.
  for (const auto& tensor : request_["outputs"]) {
    const int filling = dtype_of(tensor) == DType::kF64 ? 0xff : 0;
    in_ranges(
        element_count(tensor["shape"]) * bytes_of(dtype_of(tensor)), kBytesPerThread,
        [&](std::int64_t begin, std::int64_t end) { std::memset(data_of(tensor) + begin, filling, end - begin); });
  }
  if (runs_ > 0) {
    request_["ensemble"] = {{"model", model_json(run.precision, run.specials)},
                            {"mode", ensemble_mode(run.mode)},
                            {"first", run.first},
                            {"count", runs_},
                            {"end", std::max(run.end, run.first + runs_)},
                            {"trial", run.trial},
                            {"stride", stride_},
                            {"limit", run.limit},
                            {"measuring_runs", kEnsembleRuns}};
  } else if (run.mode == RunMode::kUpward || run.mode == RunMode::kDownward) {
    request_["rounding_direction"] = run.mode == RunMode::kUpward ? FE_UPWARD : FE_DOWNWARD;
  } else if (run.mode == RunMode::kNative) {
    request_["native"] = true;
  }
}

bool FunctionExchange::is_continued_by(const Tensors& inputs, const RunRequest& run) const {
  return is_unfinished() && run.first == run_.first + runs_ && (run.summed || run.count <= runs_) &&
         run.mode == run_.mode && run.precision == run_.precision && inputs == inputs_;
}

void FunctionExchange::go_on(const RunRequest& run) {
  run_ = run;
  runs_ = run.count;
  request_["ensemble"].update({{"first", run.first}, {"count", runs_}, {"limit", run.limit}, {"continues", true}});
  request_["ensemble"]["summed"] = run.summed;
  request_["ensemble"]["weighed"] = Json::array();
  for (const Json& tensor : request_["outputs"]) {
    if (const auto weights = run.weights.find(tensor["name"]); weights != run.weights.end()) {
      copy_bytes(data_of(tensor) + stride_, weights->second->data(), weights->second->size() * sizeof(double));
      request_["ensemble"]["weighed"].push_back(tensor["name"]);
    }
  }
}

Runs FunctionExchange::results(const Json& reply) {
  if (truth_.empty()) {
    truth_ = outputs_of_run(0);
  }
  Runs runs{
      .truth = truth_, .why_untraced = reply.value("why_untraced", ""), .why_on_host = reply.value("why_on_host", "")};
  if (!reply.contains("trace")) {
    return runs;
  }
  runs.trace = parse_trace(reply["trace"]);
  runs.can_sum = may_sum_ && reply.value("can_sum", false);
  if (request_["ensemble"].value("summed", false)) {
    runs.sums = sums();
    return runs;
  }
  for (int run = 1; run <= runs_; ++run) {
    runs.disturbed.push_back(outputs_of_run(run));
  }
  return runs;
}

std::map<std::string, RunSums> FunctionExchange::sums() const {
  const auto read = [](const std::byte* from, std::int64_t count) {
    Array<double> values(count);
    copy_bytes(values.data(), from, count * sizeof(double));
    return values;
  };
  std::map<std::string, RunSums> sums;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Arg& arg = *outputs_[i];
    const Json& tensor = request_["outputs"][i];
    RunSums& of_output = sums[arg.name()];
    if (is_float(arg.dtype)) {
      of_output.squares = read(data_of(tensor) + stride_, element_count(arg.shape));
    }
    if (run_.weights.contains(arg.name())) {
      of_output.squares_of_lines = read(memory_.data() + tensor["lines_at"].get<std::size_t>(), count_lines(arg.shape));
    }
  }
  return sums;
}

Json FunctionExchange::place(const std::string& name, const Shape& shape, DType dtype) {
  DType wide = is_float(dtype) ? DType::kF64 : DType::kI64;
  if (dtype == DType::kBool && python_) {
    wide = dtype;
  }
  Json tensor{{"name", name},
              {"dtype", name_of(wide)},
              {"declared", name_of(unpacked(dtype))},
              {"shape", shape},
              {"at", bytes_}};
  if (dtype == DType::kU64) {
    tensor["unsigned"] = true;
  }
  bytes_ += (element_count(shape) * bytes_of(wide) / 64 + 1) * 64;
  return tensor;
}

std::byte* FunctionExchange::data_of(const Json& tensor) const {
  return memory_.data() + tensor["at"].get<std::size_t>();
}

Tensors FunctionExchange::outputs_of_run(std::size_t run) const {
  Tensors results;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const Arg& arg = *outputs_[i];
    const Json& tensor = request_["outputs"][i];
    const DType dtype = arg.dtype == DType::kU64 ? DType::kU64 : dtype_of(tensor);
    results[arg.name()] = share(decode_tensor(data_of(tensor) + run * stride_, arg.shape, dtype));
  }
  return results;
}

}  // namespace kassay
