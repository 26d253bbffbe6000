#pragma once

#ifdef KASSAY_WITH_CUDA

#include "harness/workers/cuda_driver.h"
#include "references/product_help.h"

namespace kassay {

// Matrix products in f64, for references.
class DeviceProduct {
 public:
  // Both throw CudaFailure.
  DeviceProduct(const CudaDriver& cuda, CUstream stream);
  // `matrices` holds the two operands and then room for their product, all dense.
  void multiply(std::byte* matrices, const ProductShape& shape) const;

 private:
  const CudaDriver& cuda_;
  CUstream stream_;
  CUfunction kernel_ = nullptr;
};

}  // namespace kassay

#endif
