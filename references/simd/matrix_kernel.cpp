// Compiled once for each instruction set; see cmake/MatrixKernels.cmake.
#include "references/simd/matrix_kernel.h"

#include <Eigen/Core>

namespace kassay::KASSAY_ISA {
namespace {

template <typename T>
void multiply(const T* a, const T* b, T* c, std::int64_t m, std::int64_t k, std::int64_t n) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<Matrix>(c, m, n).noalias() = Eigen::Map<const Matrix>(a, m, k) * Eigen::Map<const Matrix>(b, k, n);
}

}  // namespace

MatrixKernels matrix_kernels() { return {multiply<double>, multiply<float>}; }

}  // namespace kassay::KASSAY_ISA
