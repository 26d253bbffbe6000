#include "harness/sweep/gpu_products.h"

namespace kassay {
namespace {

// Below these the host has finished before the operands are copied.
constexpr std::int64_t kShortestSideForGpu = 1024;
constexpr std::int64_t kFewestTermsForGpu = std::int64_t{1} << 34;

}  // namespace

bool GpuProducts::is_worthwhile(const ProductShape& shape) const {
  return std::min({shape.m, shape.k, shape.n}) >= kShortestSideForGpu &&
         shape.batch * shape.m * shape.n >= kFewestTermsForGpu / shape.k;
}

Array<double> GpuProducts::multiply(const Array<double>& a, const Array<double>& b, const ProductShape& shape) {
  Array<double> c(shape.batch * shape.m * shape.n);
  const std::size_t b_at = a.size() * sizeof(double);
  const std::size_t c_at = b_at + b.size() * sizeof(double);
  const std::size_t end = c_at + c.size() * sizeof(double);
  const std::lock_guard lock(mutex_);
  std::byte* stage = stage_.reserve(end);
  copy_bytes(stage, a.data(), b_at);
  copy_bytes(stage + b_at, b.data(), c_at - b_at);
  const Json request{{"op", "multiply"}, {"path", stage_.path()}, {"batch", shape.batch},
                     {"m", shape.m},     {"k", shape.k},          {"n", shape.n}};
  devices_.lease_gpu()->ask(request, kStartupSeconds).require_ok("its worker failed");
  copy_bytes(c.data(), stage + c_at, end - c_at);
  return c;
}

}  // namespace kassay
