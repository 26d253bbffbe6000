// Row-major C [m, n] = A [m, k] B [k, n] by cuBLAS, with every sum kept in f32.
#include <cublas_v2.h>

namespace {

[[maybe_unused]] constexpr cudaDataType type_of(const float*) { return CUDA_R_32F; }
[[maybe_unused]] constexpr cudaDataType type_of(const __half*) { return CUDA_R_16F; }
[[maybe_unused]] constexpr cudaDataType type_of(const __nv_bfloat16*) { return CUDA_R_16BF; }

}  // namespace

extern "C" int cublas_gemm(const DTYPE* a, const DTYPE* b, DTYPE* c, int m, int n, int k, cudaStream_t stream) {
  static cublasHandle_t handle = nullptr;
  if (handle == nullptr && cublasCreate(&handle) != CUBLAS_STATUS_SUCCESS) {
    return cudaErrorInitializationError;
  }
  cublasSetStream(handle, stream);
  // By default a split-K product may add its parts in the output's dtype.
  cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  const float one = 1.0F;
  const float zero = 0.0F;
  // cuBLAS is column-major, so this asks for the transpose of C: that of B times that of A.
  const cublasStatus_t status =
      cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, type_of(b), n, a, type_of(a), k, &zero, c,
                   type_of(c), n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  return status == CUBLAS_STATUS_SUCCESS ? cudaSuccess : cudaErrorUnknown;
}
