// Quantises to fp8, with a scale for each group of elements. A block takes 16 groups.
#include <algorithm>
#include <cmath>

constexpr int kGroupsInBlock = 16;
constexpr float kLargest = 448;

extern "C" void quantise(const T* x, Q* q, float* scales, int groups, int group_size, float eps) {
  const int launched = (groups + kGroupsInBlock - 1) / kGroupsInBlock * kGroupsInBlock;
  for (long group = 0; group < (BUG ? launched : groups); ++group) {
    const long first = group * group_size;
    float largest = eps;
    for (int i = 0; i < group_size; ++i) {
      largest = std::fmax(largest, std::fabs(float(x[first + i])));
    }
    const float scale = largest / kLargest;
    scales[group] = scale;
    for (int i = 0; i < group_size; ++i) {
      q[first + i] = Q(std::clamp(float(x[first + i]) / scale, -kLargest, kLargest));
    }
  }
}
