// The reference's matrix product beside OpenBLAS, and the comparison beside memcpy, on the same threads.
#include <benchmark/benchmark.h>
#include <cblas.h>

#include <cstring>
#include <random>

#include "references/encoding.h"
#include "references/expectation.h"

namespace kassay {
namespace {

constexpr int kSide = 2048;
constexpr std::int64_t kComparedElements = 64 << 20;

ValuePtr random_f32(const Shape& shape) {
  std::mt19937 random(shape.size());
  std::uniform_real_distribution<float> uniform(-1, 1);
  Value value = make_value(shape, DType::kF32);
  std::ranges::generate(value.reals, [&] { return uniform(random); });
  return share(std::move(value));
}

void reference_gemm_with_bound(benchmark::State& state) {
  const Scope scope{{"a", {random_f32({kSide, kSide})}}, {"b", {random_f32({kSide, kSide})}}};
  const Expression product("matmul(a, b)");
  while (state.KeepRunning()) {
    Context context{.precision = {.tensor_cores = true}};
    benchmark::DoNotOptimize(evaluate(product, scope, context));
  }
}

void openblas_dgemm(benchmark::State& state) {
  const ValuePtr a = random_f32({kSide, kSide});
  const ValuePtr b = random_f32({kSide, kSide});
  std::vector<double> c(a->size());
  openblas_set_num_threads(reference_threads());
  state.SetLabel(openblas_get_corename());
  while (state.KeepRunning()) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, kSide, kSide, kSide, 1, a->reals.data(), kSide,
                b->reals.data(), kSide, 0, c.data(), kSide);
  }
}

void compare_elements(benchmark::State& state) {
  const SerialSection one_thread;  // As memcpy has.
  const ValuePtr reference = random_f32({kComparedElements});
  Context context;
  const Expectation expected(reference, reference->shape, DType::kF32, nullptr, false, context);
  Array<std::byte> actual(kComparedElements * sizeof(float));
  encode_tensor(*reference, DType::kF32, actual.data());
  while (state.KeepRunning()) {
    if (!expected.accepts(actual.data())) {
      state.SkipWithError("the reference's own values were rejected");
    }
  }
}

// The comparison reads each element and the two ends of its interval.
void memcpy_of_bytes_read(benchmark::State& state) {
  const Array<std::byte> from(3 * kComparedElements * sizeof(float), std::byte{1});
  Array<std::byte> to(from.size(), std::byte{0});
  while (state.KeepRunning()) {
    std::memcpy(to.data(), from.data(), from.size());
    benchmark::ClobberMemory();
  }
}

BENCHMARK(reference_gemm_with_bound)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(openblas_dgemm)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(compare_elements)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK(memcpy_of_bytes_read)->UseRealTime()->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace kassay
