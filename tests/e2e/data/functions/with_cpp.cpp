#include <algorithm>
#include <cmath>

#include "kassay/reference.h"

static double element(int op, double x, double z) {
  if (op == 0) {
    return x / (1 + std::exp(-x)) * z;
  }
  if (op == 6) {
    return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
  }
  const double c = std::sqrt(2 / M_PI), t = std::tanh(c * (x + 0.044715 * x * x * x));
  return z * (0.5 * (1 + t) + 0.5 * x * (1 - t * t) * c * (1 + 3 * 0.044715 * x * x));
}

void reference(const kassay::Inputs& in, kassay::Outputs& out) {
  const int op = in["op"].number(), m = in["m"].number(), n = in["n"].number();
  for (int i = 0; i < m; ++i) {
    const double *a = &in["a"].matrix()(i, 0), *b = &in["b"].matrix()(i, 0);
    double* y = op == 5 || op == 9 ? nullptr : &out["y"].matrix()(i, 0);
    if (op == 1) {
      double top = *std::max_element(a, a + n), total = 0, mean = 0;
      for (int j = 0; j < n; ++j) {
        total += y[j] = std::exp(4 * (a[j] - top));
      }
      for (int j = 0; j < n; ++j) {
        mean += (y[j] /= total) * b[j];
      }
      for (int j = 0; j < n; ++j) {
        y[j] *= b[j] - mean;
      }
    } else if (op == 3) {
      for (int j = 0, half = n / 2; j < half; ++j) {
        const double angle = in["position"].integers()(i) * std::pow(10000.0, -double(j) / half);
        y[j] = a[j] * std::cos(angle) - a[j + half] * std::sin(angle);
        y[j + half] = a[j + half] * std::cos(angle) + a[j] * std::sin(angle);
      }
    } else if (op == 4 || op == 5) {
      double largest = op == 4 ? 448 : 127, top = 0;
      for (int j = 0; j < n; ++j) {
        top = std::max(top, std::abs(a[j]));
      }
      std::int64_t* whole = op == 5 ? &out["y"].integers()(i, 0) : nullptr;
      for (int j = 0; j < n; ++j) {
        const double scaled = std::clamp(a[j] / std::max(top / largest, 1e-12), -largest, largest);
        if (op == 4) {
          y[j] = scaled;
        }
        if (op == 5) {
          whole[j] = std::lround(scaled);
        }
      }
    } else if (op == 7 || op == 8) {
      *y = 0;
      for (int j = 0; j < n; ++j) {
        *y += a[j] * b[j];
      }
    } else if (op == 9) {
      int best = 0;
      for (int j = 1; j < n; ++j) {
        best = a[j] * b[j] / 3 > a[best] * b[best] / 3 ? j : best;
      }
      out["y"].integers()(i) = best;
    } else {
      for (int j = 0; j < n; ++j) {
        y[j] = element(op, a[j], b[j]);
      }
    }
  }
}
