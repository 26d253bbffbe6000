// For references written in C++: `reference: {cpp: ref.cpp:name}` calls
//
//   void name(const kassay::Inputs& in, kassay::Outputs& out) {
//     out["c"].matrix() = in["a"].matrix().transpose() * in["b"].matrix();
//   }
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "kassay/reference_abi.h"

namespace kassay {

// Dense and row-major. Floats arrive as double, and integers and booleans as std::int64_t.
class Tensor {
 public:
  template <typename Scalar>
  using RowMajor = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

  explicit Tensor(const KassayTensor& raw) : raw_(raw) {}

  [[nodiscard]] std::vector<std::int64_t> shape() const { return {raw_.shape, raw_.shape + raw_.rank}; }
  [[nodiscard]] std::int64_t size() const { return raw_.size; }
  // Its last axis gives the columns, and all the others the rows.
  [[nodiscard]] Eigen::Map<RowMajor<double>> matrix() const {
    return {data<double>(false), size() / columns(), columns()};
  }
  [[nodiscard]] Eigen::Map<Eigen::VectorXd> vector() const { return {data<double>(false), size()}; }
  [[nodiscard]] Eigen::Map<RowMajor<std::int64_t>> integers() const {
    return {data<std::int64_t>(true), size() / columns(), columns()};
  }
  // The value of a scalar arg or an axis.
  [[nodiscard]] double number() const {
    return raw_.is_integer != 0 ? static_cast<double>(integers()(0)) : vector()(0);
  }

 private:
  [[nodiscard]] std::int64_t columns() const { return raw_.rank == 0 ? 1 : raw_.shape[raw_.rank - 1]; }

  template <typename Scalar>
  [[nodiscard]] Scalar* data(bool as_integers) const {
    if (as_integers != (raw_.is_integer != 0)) {
      throw std::invalid_argument(std::string(raw_.name) + (as_integers ? " holds floats: use matrix() or vector()"
                                                                        : " holds integers: use integers()"));
    }
    return static_cast<Scalar*>(raw_.data);
  }

  KassayTensor raw_;
};

class NamedTensors {
 public:
  NamedTensors(const KassayTensor* tensors, std::int64_t count) : tensors_(tensors, tensors + count) {}

  Tensor operator[](const std::string& name) const {
    for (const auto& tensor : tensors_) {
      if (name == tensor.name) {
        return Tensor(tensor);
      }
    }
    throw std::invalid_argument("there is no tensor or number named " + name);
  }

 private:
  std::vector<KassayTensor> tensors_;
};

using Inputs = NamedTensors;
using Outputs = NamedTensors;

}  // namespace kassay
