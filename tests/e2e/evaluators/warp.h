// One CUDA warp on the CPU. Its lanes are threads that take turns, and meet at each shuffle.

#pragma once

#include <algorithm>
#include <barrier>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#define __global__
#define __device__
#define __noinline__

using std::abs;
using std::max;
using std::min;

inline thread_local struct {
  unsigned x;
} threadIdx;
inline std::barrier<> meeting(32);
inline std::mutex atomic_turn;

struct __nv_bfloat16 {
  std::uint16_t bits = 0;

  __nv_bfloat16() = default;
  __nv_bfloat16(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    bits = (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
  }
  __nv_bfloat16 operator-() const { return -float(*this); }
  operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
};
using __half = _Float16;

template <typename T>
T __shfl_sync(unsigned, T value, int lane) {
  static T values[32];
  values[threadIdx.x] = value;
  meeting.arrive_and_wait();
  value = values[lane >= 0 && lane < 32 ? lane : threadIdx.x];
  meeting.arrive_and_wait();
  return value;
}
auto __shfl_xor_sync(unsigned mask, auto value, int bits) { return __shfl_sync(mask, value, threadIdx.x ^ bits); }
auto __shfl_up_sync(unsigned mask, auto value, int by) { return __shfl_sync(mask, value, threadIdx.x - by); }
auto __shfl_down_sync(unsigned mask, auto value, int by) { return __shfl_sync(mask, value, threadIdx.x + by); }

#define ATOMIC(name, next)                   \
  void name(auto* place, auto b) {           \
    const std::lock_guard lock(atomic_turn); \
    const auto a = *place;                   \
    *place = next;                           \
  }
ATOMIC(atomicAdd, a + b)
ATOMIC(atomicMax, std::max(a, b))
ATOMIC(atomicMin, std::min(a, b))
ATOMIC(atomicAnd, (a & b))
ATOMIC(atomicOr, a | b)
ATOMIC(atomicXor, a ^ b)

auto __hmin(auto a, auto b) { return std::min(a, b); }
auto __hmax(auto a, auto b) { return std::max(a, b); }
auto __habs(auto a) { return decltype(a)(std::abs(float(a))); }
auto __hfma(auto a, auto b, auto c) { return decltype(a)(float(a) * float(b) + float(c)); }

inline unsigned __umulhi(unsigned a, unsigned b) { return std::uint64_t{a} * b >> 32; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return __uint128_t{a} * b >> 64; }
inline int __popc(unsigned a) { return std::popcount(a); }
inline int __popcll(unsigned long long a) { return std::popcount(a); }
inline int __clz(unsigned a) { return std::countl_zero(a); }
inline int __clzll(unsigned long long a) { return std::countl_zero(a); }

template <typename Part>
unsigned by_parts(unsigned a, unsigned b, int (*combine)(int, int)) {
  unsigned result = 0;
  for (unsigned shift = 0; shift < 32; shift += 8 * sizeof(Part)) {
    result |= unsigned{std::make_unsigned_t<Part>(combine(Part(a >> shift), Part(b >> shift)))} << shift;
  }
  return result;
}
inline unsigned __vadd2(unsigned a, unsigned b) {
  return by_parts<std::uint16_t>(a, b, [](int x, int y) { return x + y; });
}
inline unsigned __vmaxs2(unsigned a, unsigned b) {
  return by_parts<std::int16_t>(a, b, [](int x, int y) { return std::max(x, y); });
}
inline unsigned __vminu2(unsigned a, unsigned b) {
  return by_parts<std::uint16_t>(a, b, [](int x, int y) { return std::min(x, y); });
}
inline unsigned __vabsdiffu4(unsigned a, unsigned b) {
  return by_parts<std::uint8_t>(a, b, [](int x, int y) { return std::abs(x - y); });
}

// Each word is a pointer or an i32.
template <typename... Args>
void launch_warp(void (*kernel)(Args...), const std::intptr_t* words) {
  std::vector<std::jthread> lanes;
  for (unsigned lane = 0; lane < 32; ++lane) {
    lanes.emplace_back([=] {
      threadIdx.x = lane;
      [&]<std::size_t... i>(std::index_sequence<i...>) {
        kernel(Args(words[i])...);
      }(std::index_sequence_for<Args...>());
    });
  }
}
