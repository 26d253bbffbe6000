// Each operation is written as a kernel would have it, with other algebra and other roundings than its references.
#include <math.h>
using Stored = U;

static float narrow(float x) {
  unsigned bits;
  __builtin_memcpy(&bits, &x, 4);
  bits = (bits + 0x8000) & 0xffff0000;
  __builtin_memcpy(&x, &bits, 4);
  return x;
}

static void softmax_backward(const T* a, const T* b, U* y, int n) {
  float top = -INFINITY, total = 0, out = 0;
  for (int j = 0; j < n; ++j) {
    top = fmaxf(top, 4 * float(a[j]));
  }
  for (int j = 0; j < n; ++j) {
    total += expf(4 * float(a[j]) - top);
  }
  for (int j = 0; j < n; ++j) {
    out += expf(4 * float(a[j]) - top) / total * float(b[j]);
  }
  // The forward pass stored its output in bf16.
  for (int j = 0; j < n; ++j) {
    y[j] = Stored(expf(4 * float(a[j]) - top) / total * (float(b[j]) - narrow(out)) * (BUG ? 1.02f : 1));
  }
}

static void quantise(const T* a, U* y, int n, float largest, bool whole) {
  float top = 0;
  for (int j = 0; j < n; ++j) {
    top = fmaxf(top, fabsf(float(a[j])));
  }
  const float scale = 1 / fmaxf(top * (1 / largest), 1e-12f) * (BUG ? 0.98f : 1);
  for (int j = 0; j < n; ++j) {
    const float scaled = fminf(fmaxf(float(a[j]) * scale, -largest), largest);
    y[j] = Stored(whole ? roundf(scaled) : scaled);
  }
}

static float element(int op, int row, float x, float z) {
  if (op == 0) {
    return narrow(x / (1 + expf(-x))) * z * (BUG && row == 3 ? 1.02f : 1);
  }
  if (op == 6) {
    return BUG && x < -10 ? 0 : fmaxf(x, 0) + log1pf(expf(-fabsf(x)));
  }
  const float c = 0.7978845608f, t = tanhf(c * x * (1 + 0.044715f * x * x));
  const float slope = 0.5f * (1 + t + x * (1 - t * t) * c * (1 + 0.134145f * x * x));
  return z * (BUG ? narrow(slope) : slope);
}

extern "C" void kernel(const T* a, const T* b, const int* position, U* y, int m, int n, int op) {
  for (int i = 0; i < m; ++i, a += n, b += n) {
    if (op == 1) {
      softmax_backward(a, b, y + i * n, n);
    } else if (op == 3) {
      for (int j = 0, half = n / 2; j < half; ++j) {
        const float angle = position[i] * powf(10000, -float(j) / half), turn = BUG ? narrow(angle) : angle;
        y[i * n + j] = Stored(float(a[j]) * cosf(turn) - float(a[j + half]) * sinf(turn));
        y[i * n + j + half] = Stored(float(a[j + half]) * cosf(turn) + float(a[j]) * sinf(turn));
      }
    } else if (op == 4 || op == 5) {
      quantise(a, y + i * n, n, op == 4 ? 448 : 127, op == 5);
    } else if (op == 7 || op == 8) {
      float sum = 0;
      for (int j = 0; j < n; ++j) {
        if (!(BUG && op == 7 && j == n / 2)) {
          sum += float(a[j]) * float(b[j]);
        }
        if (BUG && op == 8) {
          sum = narrow(sum);
        }
      }
      y[i] = Stored(sum);
    } else if (op == 9) {
      const auto score = [&](int j) { return (BUG ? narrow(float(a[j]) / 3) : float(a[j]) / 3) * float(b[j]); };
      int best = 0;
      for (int j = 1; j < n; ++j) {
        best = score(j) > score(best) ? j : best;
      }
      y[i] = Stored(float(best));
    } else {
      for (int j = 0; j < n; ++j) {
        y[i * n + j] = Stored(element(op, i, float(a[j]), float(b[j])));
      }
    }
  }
}
