// What the retold decode attentions share.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

template <typename Element>
float dot(const Element* a, const Element* b, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) {
    sum += float(a[i]) * float(b[i]);
  }
  return sum;
}

// A mean of rows, weighted by the softmax of scores that arrive one at a time.
struct SoftmaxMean {
  explicit SoftmaxMean(int dim) : sums(dim) {}

  template <typename Element>
  void add(float score, const Element* row) {
    const float raised = std::max(maximum, score);
    const float kept = maximum == raised ? 1 : std::exp(maximum - raised);
    const float weight = score == -INFINITY ? 0 : std::exp(score - raised);
    for (std::size_t c = 0; c < sums.size(); ++c) {
      sums[c] = sums[c] * kept + weight * float(row[c]);
    }
    total = total * kept + weight;
    maximum = raised;
  }

  template <typename Element>
  void store(Element* out) const {
    for (std::size_t c = 0; c < sums.size(); ++c) {
      out[c] = Element(sums[c] / total);
    }
  }

  float maximum = -INFINITY;
  float total = 0;
  std::vector<float> sums;
};

// Attends to the keys from `first` to before `last`. A part is dim + 1 floats: the mean, and the logarithm of its
// weight.
template <typename Element>
void attend_to_part(const Element* q, const Element* k, const Element* v, int first, int last, int dim, float* part) {
  SoftmaxMean mean(dim);
  for (long t = first; t < last; ++t) {
    mean.add(dot(q, k + t * dim, dim) / std::sqrt(float(dim)), v + t * dim);
  }
  mean.store(part);
  part[dim] = mean.maximum + std::log(mean.total);
}

template <typename Element>
void merge_parts(const float* parts, int count, int dim, Element* out) {
  SoftmaxMean mean(dim);
  for (long i = 0; i < count; ++i) {
    const float* part = parts + i * (dim + 1);
    mean.add(part[dim], part);
  }
  mean.store(out);
}
