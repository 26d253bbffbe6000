#pragma once

#include "harness/inputs/expected.h"
#include "harness/support/mapping.h"

namespace kassay {

// One `reference` request, with its tensors laid out in memory that the worker shares. docs/protocol.md has the format.
class FunctionExchange {
 public:
  // Only if `may_sum` is there room for RunSums.
  FunctionExchange(const Tensors& inputs, std::vector<const Arg*> outputs, const RunRequest& run, bool python,
                   bool may_sum, SharedMemory& memory);

  Json& request() { return request_; }
  [[nodiscard]] bool is_unfinished() const { return runs_ > 0 && run_.first + runs_ < run_.end; }
  // Whether `run` asks for the runs that follow this request's, of the same inputs.
  [[nodiscard]] bool is_continued_by(const Tensors& inputs, const RunRequest& run) const;
  // Turns it into that request. The inputs and the true values are not passed again.
  void go_on(const RunRequest& run);
  [[nodiscard]] Runs results(const Json& reply);

 private:
  Json place(const std::string& name, const Shape& shape, DType dtype);
  [[nodiscard]] std::byte* data_of(const Json& tensor) const;
  [[nodiscard]] Tensors outputs_of_run(std::size_t run) const;
  [[nodiscard]] std::map<std::string, RunSums> sums() const;

  Tensors inputs_;
  std::vector<const Arg*> outputs_;
  bool python_;
  bool may_sum_;
  RunRequest run_;
  int runs_;
  Tensors truth_;
  std::size_t bytes_ = 0;
  std::size_t stride_ = 0;  // From one run's outputs to the next's.
  Json request_{{"op", "reference"}, {"inputs", Json::array()}, {"outputs", Json::array()}};
  SharedMemory& memory_;
};

}  // namespace kassay
