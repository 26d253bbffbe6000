// Plain kernels, each with a fault that only some inputs show. `fault` 0 is the correct one.

namespace {

constexpr int kWidth = 32;

bool is_lost(int fault, int i, int n) {
  return (fault == 1 && i == n - 1) || (fault == 2 && i == 0) || (fault == 3 && i % 64 == 63);
}

float narrowed(float x) {
  const unsigned bits = __builtin_bit_cast(unsigned, x);
  return __builtin_bit_cast(float, (bits + 0x7fffU + (bits >> 16U & 1U)) & 0xffff0000U);
}

float widened(unsigned short bits) { return __builtin_bit_cast(float, static_cast<unsigned>(bits) << 16U); }

}  // namespace

// Of the middle axis of [outer, n, inner].
extern "C" void extremes(const unsigned short* x, float* least, float* most, int outer, int n, int inner, int fault) {
  for (int line = 0; line < outer * inner; ++line) {
    least[line] = __builtin_inff();
    most[line] = -__builtin_inff();
    for (int i = 0; i < n; ++i) {
      const float element = widened(x[(line / inner * n + i) * inner + line % inner]);
      least[line] = is_lost(fault, i, n) ? least[line] : __builtin_fminf(least[line], element);
      most[line] = is_lost(fault, i, n) ? most[line] : __builtin_fmaxf(most[line], element);
    }
  }
}

// In bf16. Fault 4 does not subtract the largest score.
extern "C" void attention(const unsigned short* q, const unsigned short* k, const unsigned short* v, unsigned short* o,
                          int m, int n, int fault) {
  static float scores[4096];
  for (int i = 0; i < m; ++i) {
    float top = -__builtin_inff();
    for (int j = 0; j < n; ++j) {
      scores[j] = 0;
      for (int c = 0; c < kWidth; ++c) {
        scores[j] += widened(q[i * kWidth + c]) * widened(k[j * kWidth + c]);
      }
      scores[j] = is_lost(fault, j, n) ? -__builtin_inff() : scores[j] / __builtin_sqrtf(kWidth);
      top = __builtin_fmaxf(top, scores[j]);
    }
    float total = 0;
    float sums[kWidth] = {};
    for (int j = 0; j < n; ++j) {
      const float weight = __builtin_expf(scores[j] - (fault == 4 ? 0 : top));
      total += weight;
      for (int c = 0; c < kWidth; ++c) {
        sums[c] += narrowed(weight) * widened(v[j * kWidth + c]);
      }
    }
    for (int c = 0; c < kWidth; ++c) {
      o[i * kWidth + c] = __builtin_bit_cast(unsigned, narrowed(sums[c] / total)) >> 16U;
    }
  }
}

// It is wrong for the one length `fault`.
extern "C" void copy_lengths(const int* lengths, int* copies, int m, int fault) {
  for (int i = 0; i < m; ++i) {
    copies[i] = lengths[i] == fault ? -1 : lengths[i];
  }
}

// Forms 0 to 2 divide the sum, divide each term, and keep a running mean. The fault loses three terms.
extern "C" void mean_product(const float* x, const float* w, float* y, int m, int n, int form, int fault) {
  for (int i = 0; i < m; ++i) {
    float sum = 0;
    for (int j = 0; j < n; ++j) {
      const float term = fault != 0 && j > n / 3 && j <= n / 3 + 3 ? 0 : x[i * n + j] * w[j];
      if (form == 2) {
        sum += (term - sum) / (j + 1);
      } else {
        sum += form == 0 ? term : term / n;
      }
    }
    y[i] = form == 0 ? sum / n : sum;
  }
}

// Forms 0 to 2 take two passes, take one, and follow Welford. The fault divides by n - 1.
extern "C" void normalise(const float* x, float* y, int m, int n, int form, int fault) {
  for (int i = 0; i < m; ++i, x += n, y += n) {
    float mean = 0;
    float squares = 0;
    for (int j = 0; j < n; ++j) {
      const float step = x[j] - mean;
      mean += form == 2 ? step / (j + 1) : x[j] / n;
      squares += form == 2 ? step * (x[j] - mean) : 0;
    }
    for (int j = 0; j < n && form != 2; ++j) {
      squares += form == 0 ? (x[j] - mean) * (x[j] - mean) : x[j] * x[j];
    }
    const float variance = (squares - (form == 1 ? n * mean * mean : 0)) / (n - fault);
    for (int j = 0; j < n; ++j) {
      y[j] = (x[j] - mean) / __builtin_sqrtf(variance + 1e-5F);
    }
  }
}

// Each fault is one pattern of special values, on which it gives 7.
extern "C" void pick(const float* a, const float* b, float* y, int m, int n, int fault) {
  const float infinity = __builtin_inff();
  for (int i = 0; i < m; ++i, a += n, b += n, y += n) {
    int masked = 0;
    while (masked < n && a[masked] == -infinity) {
      ++masked;
    }
    for (int j = 0; j < n; ++j) {
      const bool patterns[] = {false,
                               a[j] == -infinity && b[j] == -infinity,
                               a[j] == infinity && b[j] == -infinity,
                               a[j] == infinity && b[j] == 0,
                               a[j] != a[j] && __builtin_signbit(a[j]),
                               masked == n,
                               masked >= n / 2 && masked < n};
      y[j] = patterns[fault] ? 7 : a[j];
    }
  }
}
