#pragma once

#include <cstdint>

namespace kassay {

// c[m, n] = a[m, k] b[k, n], all dense and row-major.
template <typename T>
using MatrixKernel = void(const T* a, const T* b, T* c, std::int64_t m, std::int64_t k, std::int64_t n);

struct MatrixKernels {
  MatrixKernel<double>* f64;
  MatrixKernel<float>* f32;
};

namespace baseline {
MatrixKernels matrix_kernels();
}
namespace avx2 {
MatrixKernels matrix_kernels();
}
namespace avx512 {
MatrixKernels matrix_kernels();
}

}  // namespace kassay
