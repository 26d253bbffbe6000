#pragma once

#include "harness/inputs/expected.h"
#include "harness/support/mapping.h"

namespace kassay {

// One `reference` request, with its tensors laid out in memory that the worker shares. docs/protocol.md has the format.
class FunctionExchange {
 public:
  FunctionExchange(const Tensors& inputs, std::vector<const Arg*> outputs, const RunRequest& run, bool python,
                   SharedMemory& memory);

  Json& request() { return request_; }
  [[nodiscard]] Runs results(const Json& reply) const;

 private:
  Json place(const std::string& name, const Shape& shape, DType dtype);
  [[nodiscard]] std::byte* data_of(const Json& tensor) const;
  [[nodiscard]] Tensors outputs_of_run(std::size_t run) const;

  std::vector<const Arg*> outputs_;
  bool python_;
  int runs_;
  std::size_t bytes_ = 0;
  std::size_t stride_ = 0;  // From one run's outputs to the next's.
  Json request_{{"op", "reference"}, {"inputs", Json::array()}, {"outputs", Json::array()}};
  SharedMemory& memory_;
};

}  // namespace kassay
