#include "harness/workers/device_product.h"

#ifdef KASSAY_WITH_CUDA

#include <fmt/format.h>

#include <array>

namespace kassay {
namespace {

// A block of 16 x 16 threads makes 64 x 64 results. Each thread's are 16 apart, so that neighbours read together.
constexpr int kThreadsOnSide = 16;
constexpr int kResultsOnSide = 4;
constexpr int kTileSide = kThreadsOnSide * kResultsOnSide;

// It is PTX, so that it needs no toolkit. Each text is repeated for a thread's rows `i`, or for its columns `j` too.
constexpr const char* kProductStart = R"(.version 6.3
.target sm_70
.address_size 64
.visible .entry multiply(.param .u64 pa, .param .u64 pb, .param .u64 pc, .param .u64 pm, .param .u64 pk, .param .u64 pn)
{{
  .reg .u64 a, b, c, m, k, n, last_row, last_column, row_bytes, at, row<{count}>, column<{count}>, in_a<{count}>, in_b<{count}>;
  .reg .u32 block, thread, first_row, first_column;
  .reg .f64 x<{count}>, y<{count}>;
  .reg .pred inside, more;
  ld.param.u64 a, [pa]; ld.param.u64 b, [pb]; ld.param.u64 c, [pc];
  ld.param.u64 m, [pm]; ld.param.u64 k, [pk]; ld.param.u64 n, [pn];
  sub.u64 last_row, m, 1; sub.u64 last_column, n, 1; mul.lo.u64 row_bytes, n, 8;
  mov.u32 block, %ctaid.y; mov.u32 thread, %tid.y; mad.lo.u32 first_row, block, {tile}, thread;
  mov.u32 block, %ctaid.x; mov.u32 thread, %tid.x; mad.lo.u32 first_column, block, {tile}, thread;
)";
// Past the edge it reads the last row or column again.
constexpr const char* kFindOperands = R"(
  cvt.u64.u32 row{i}, first_row; add.u64 row{i}, row{i}, {offset};
  min.u64 at, row{i}, last_row; mul.lo.u64 at, at, k; mad.lo.u64 in_a{i}, at, 8, a;
  cvt.u64.u32 column{i}, first_column; add.u64 column{i}, column{i}, {offset};
  min.u64 at, column{i}, last_column; mad.lo.u64 in_b{i}, at, 8, b;
)";
constexpr const char* kClearSum = "  .reg .f64 sum{i}_{j}; mov.f64 sum{i}_{j}, 0.0;\n";
constexpr const char* kLoadFactors = R"(
  ld.global.nc.f64 x{i}, [in_a{i}]; add.u64 in_a{i}, in_a{i}, 8;
  ld.global.nc.f64 y{i}, [in_b{i}]; add.u64 in_b{i}, in_b{i}, row_bytes;
)";
constexpr const char* kAddTerm = "  fma.rn.f64 sum{i}_{j}, x{i}, y{j}, sum{i}_{j};\n";
constexpr const char* kStoreSum = R"(
  setp.lt.u64 inside, row{i}, m; setp.lt.and.u64 inside, column{j}, n, inside;
  mad.lo.u64 at, row{i}, n, column{j}; mad.lo.u64 at, at, 8, c;
  @inside st.global.f64 [at], sum{i}_{j};
)";

std::string repeated_ptx(const char* text, int columns = 1) {
  std::string ptx;
  for (int i = 0; i < kResultsOnSide; ++i) {
    for (int j = 0; j < columns; ++j) {
      ptx +=
          fmt::format(fmt::runtime(text), fmt::arg("i", i), fmt::arg("j", j), fmt::arg("offset", i * kThreadsOnSide));
    }
  }
  return ptx;
}

std::string product_ptx() {
  std::string ptx =
      fmt::format(fmt::runtime(kProductStart), fmt::arg("count", kResultsOnSide), fmt::arg("tile", kTileSide));
  ptx += repeated_ptx(kFindOperands) + repeated_ptx(kClearSum, kResultsOnSide);
  ptx += "next_term:\n" + repeated_ptx(kLoadFactors) + repeated_ptx(kAddTerm, kResultsOnSide);
  ptx += "  sub.u64 k, k, 1; setp.ne.u64 more, k, 0; @more bra.uni next_term;\n";
  return ptx + repeated_ptx(kStoreSum, kResultsOnSide) + "  ret;\n}\n";
}

unsigned tiles_in(std::int64_t extent) { return static_cast<unsigned>((extent + kTileSide - 1) / kTileSide); }

}  // namespace

DeviceProduct::DeviceProduct(const CudaDriver& cuda, CUstream stream) : cuda_(cuda), stream_(stream) {
  CUmodule module = nullptr;
  check_cuda(cuda.cuModuleLoadData(&module, product_ptx().c_str()));
  check_cuda(cuda.cuModuleGetFunction(&kernel_, module, "multiply"));
}

void DeviceProduct::multiply(std::byte* matrices, const ProductShape& shape) const {
  auto [batch, m, k, n] = shape;
  const std::size_t a_bytes = m * k * sizeof(double);
  const std::size_t b_bytes = k * n * sizeof(double);
  const std::size_t c_bytes = m * n * sizeof(double);
  CUdeviceptr a = 0;
  check_cuda(cuda_.cuMemAlloc(&a, a_bytes + b_bytes + c_bytes));
  CUdeviceptr b = a + a_bytes;
  CUdeviceptr c = b + b_bytes;
  std::array<void*, 6> parameters{&a, &b, &c, &m, &k, &n};
  for (std::int64_t i = 0; i < batch; ++i) {
    check_cuda(cuda_.cuMemcpyHtoDAsync(a, matrices + i * a_bytes, a_bytes, stream_));
    check_cuda(cuda_.cuMemcpyHtoDAsync(b, matrices + batch * a_bytes + i * b_bytes, b_bytes, stream_));
    check_cuda(cuda_.cuLaunchKernel(kernel_, tiles_in(n), tiles_in(m), 1, kThreadsOnSide, kThreadsOnSide, 1, 0, stream_,
                                    parameters.data(), nullptr));
    check_cuda(cuda_.cuMemcpyDtoHAsync(matrices + batch * (a_bytes + b_bytes) + i * c_bytes, c, c_bytes, stream_));
  }
  check_cuda(cuda_.cuCtxSynchronize());
  check_cuda(cuda_.cuMemFree(a));
}

}  // namespace kassay

#endif
