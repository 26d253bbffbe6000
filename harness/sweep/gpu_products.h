#pragma once

#include "harness/support/mapping.h"
#include "harness/sweep/devices.h"
#include "references/product_help.h"

namespace kassay {

// Has a GPU's launch worker make the large products of a reference.
class GpuProducts : public ProductHelper {
 public:
  explicit GpuProducts(Devices& devices) : devices_(devices) {}

  [[nodiscard]] bool is_worthwhile(const ProductShape& shape) const override;
  Array<double> multiply(const Array<double>& a, const Array<double>& b, const ProductShape& shape) override;

 private:
  Devices& devices_;
  std::mutex mutex_;
  SharedMemory stage_;
};

}  // namespace kassay
