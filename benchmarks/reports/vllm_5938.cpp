// Each token is multiplied by the weights of each expert that it was routed to.
#include "gpu.h"

extern "C" void routed_product(const T* a, const T* w, T* c, const int* routes, int tokens, int top, int n, int k,
                               int a_row, int w_expert, int w_row, int c_row) {
  for (int slot = 0; slot < tokens * top; ++slot) {
    const T* token = a + offset(slot / top, a_row);
    const T* weights = w + std::int64_t{routes[slot]} * w_expert;
    for (std::int64_t column = 0; column < n; ++column) {
      float sum = 0;
      for (int i = 0; i < k; ++i) {
        sum += float(token[i]) * float(weights[column * w_row + i]);
      }
      c[offset(slot, c_row) + column] = T(sum);
    }
  }
}
