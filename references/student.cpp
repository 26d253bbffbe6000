#include "references/student.h"

#include <cmath>

namespace kassay {
namespace {

// For even degrees of freedom the distribution is the start of a binomial series that sums to 1. Adding up the rest of
// that series keeps the digits of a tiny tail.
double both_tails(int samples, double t) {
  const double ratio = samples / (samples + t * t);
  double term = std::sqrt(1 - ratio);
  double tails = 0;
  for (int k = 0; k < samples / 2 || term > tails * 1e-9; ++k) {
    tails += k >= samples / 2 ? term : 0;
    term *= ratio * (2 * k + 1) / (2 * k + 2);
  }
  return tails;
}

}  // namespace

double student_limit(int samples, double chance) {
  double low = 1;
  double high = 1e6;
  while (high > low * 1.001) {
    const double middle = std::sqrt(low * high);
    (both_tails(samples, middle) > chance ? low : high) = middle;
  }
  return high;
}

}  // namespace kassay
