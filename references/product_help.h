#pragma once

#include <memory>
#include <optional>
#include <string>

#include "references/array.h"

namespace kassay {

// [batch, m, k] times [batch, k, n].
struct ProductShape {
  std::int64_t batch;
  std::int64_t m;
  std::int64_t k;
  std::int64_t n;
};

// Something that multiplies large matrices in f64 faster than the host, and is not trusted: a GPU.
class ProductHelper {
 public:
  virtual ~ProductHelper() = default;
  [[nodiscard]] virtual bool is_worthwhile(const ProductShape& shape) const = 0;
  // Throws std::runtime_error. It may be called from several threads.
  virtual Array<double> multiply(const Array<double>& a, const Array<double>& b, const ProductShape& shape) = 0;
};

// One evaluation's use of a helper.
struct ProductHelp {
  std::shared_ptr<ProductHelper> helper;
  bool was_used = false;
  std::string trouble;  // After that it is not asked again.

  [[nodiscard]] bool takes(const ProductShape& shape) const {
    return helper && trouble.empty() && helper->is_worthwhile(shape);
  }
  // The helper's product, once the host has checked it. Nothing if the host must make it.
  std::optional<Array<double>> product(const Array<double>& a, const Array<double>& b, const ProductShape& shape);
};

}  // namespace kassay
