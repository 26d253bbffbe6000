#include "references/matrix.h"

#include <mutex>

#include "references/dtype.h"
#include "references/simd/matrix_kernel.h"

namespace kassay {
namespace {

constexpr std::int64_t kProductsPerThread = std::int64_t{1} << 27;
// Past this many terms, f32 could lose too much of a sum of magnitudes.
constexpr std::int64_t kLongestSingleSum = std::int64_t{1} << 20;

MatrixKernels best_matrix_kernels() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq")) {
    return avx512::matrix_kernels();
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return avx2::matrix_kernels();
  }
#endif
  return baseline::matrix_kernels();
}

template <typename T>
Array<T> multiply_batches(MatrixKernel<T>* kernel, const Array<T>& a, const Array<T>& b, const ProductShape& shape) {
  const std::int64_t m = shape.m;
  const std::int64_t k = shape.k;
  const std::int64_t n = shape.n;
  Array<T> c(shape.batch * m * n);
  const std::int64_t rows_per_thread =
      std::max<std::int64_t>(32, kProductsPerThread / std::max<std::int64_t>(k * n, 1));
  in_ranges(shape.batch * m, rows_per_thread, [&](std::int64_t row, std::int64_t end) {
    while (row < end) {
      const std::int64_t rows = std::min(end - row, m - row % m);
      kernel(a.data() + row * k, b.data() + row / m * k * n, c.data() + row * n, rows, k, n);
      row += rows;
    }
  });
  return c;
}

template <typename To, typename From>
Array<To> converted(const Array<From>& values) {
  Array<To> result(values.size());
  for_each_index(std::ssize(values), [&](std::int64_t i) { result[i] = static_cast<To>(values[i]); });
  return result;
}

// Scaled into [2^-60, 1], or zero, so that no product underflows. Raising the tiny ones keeps the bound an upper one.
template <typename T>
Array<T> scaled_magnitudes(const Array<double>& values, double largest, bool skip_non_finite) {
  Array<T> scaled(values.size());
  const double non_finite = skip_non_finite ? 0 : kInfinity;
  for_each_index(std::ssize(values), [&](std::int64_t i) {
    const double magnitude = std::abs(values[i]);
    const double floor = magnitude > 0 ? 0x1p-60 : 0;
    scaled[i] = static_cast<T>(magnitude < kInfinity ? std::max(magnitude / largest, floor) : non_finite);
  });
  return scaled;
}

template <typename T, typename Multiply>
Array<double> bound_magnitudes(const Multiply& multiply, const Array<double>& a, const Array<double>& b,
                               const ProductShape& shape, bool skip_non_finite) {
  const double a_scale = std::max(largest_magnitude(a), 0x1p-500);
  const double b_scale = std::max(largest_magnitude(b), 0x1p-500);
  const Array<T> scaled =
      multiply(scaled_magnitudes<T>(a, a_scale, skip_non_finite), scaled_magnitudes<T>(b, b_scale, skip_non_finite));
  // It follows the shape alone, so that a helper leaves the bound as it is.
  const double step = shape.k <= kLongestSingleSum ? 0x1p-23 : 0x1p-52;
  const double factor = a_scale * b_scale * (1 + static_cast<double>(shape.k + 3) * step);
  Array<double> magnitudes(scaled.size());
  for_each_index(std::ssize(scaled), [&](std::int64_t i) {
    const double magnitude = scaled[i] * factor;
    magnitudes[i] = magnitude < kInfinity ? magnitude : kInfinity;
  });
  return magnitudes;
}

}  // namespace

double largest_magnitude(const Array<double>& values) {
  std::mutex mutex;
  double largest = 0;
  in_ranges(std::ssize(values), kElementsPerThread, [&](std::int64_t begin, std::int64_t end) {
    double local = 0;
    for (auto i = begin; i < end; ++i) {
      const double magnitude = std::abs(values[i]);
      if (magnitude > local && magnitude < kInfinity) {
        local = magnitude;
      }
    }
    const std::lock_guard lock(mutex);
    largest = std::max(largest, local);
  });
  return largest;
}

Array<double> multiply_matrices(const Array<double>& a, const Array<double>& b, const ProductShape& shape,
                                ProductHelp& help) {
  if (auto product = help.product(a, b, shape)) {
    return std::move(*product);
  }
  return multiply_batches(best_matrix_kernels().f64, a, b, shape);
}

Array<double> multiply_exact_in_f32(const Array<double>& a, const Array<double>& b, const ProductShape& shape,
                                    ProductHelp& help) {
  if (auto product = help.product(a, b, shape)) {
    return std::move(*product);
  }
  return converted<double>(
      multiply_batches(best_matrix_kernels().f32, converted<float>(a), converted<float>(b), shape));
}

Array<double> multiply_magnitudes(const Array<double>& a, const Array<double>& b, const ProductShape& shape,
                                  bool skip_non_finite, ProductHelp& help) {
  if (shape.k > kLongestSingleSum || help.takes(shape)) {
    const auto in_f64 = [&](const auto& x, const auto& y) { return multiply_matrices(x, y, shape, help); };
    return bound_magnitudes<double>(in_f64, a, b, shape, skip_non_finite);
  }
  const auto in_f32 = [&](const auto& x, const auto& y) {
    return multiply_batches(best_matrix_kernels().f32, x, y, shape);
  };
  return bound_magnitudes<float>(in_f32, a, b, shape, skip_non_finite);
}

}  // namespace kassay
