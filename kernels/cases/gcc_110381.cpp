// GCC bug 110381: the vectoriser gets an in-order sum wrong when each group is read out of order.

extern "C" void sum_triples(const double* triples, double* total) {
  double sum = 0.0;
  for (int i = 0; i < 8; ++i) {
    sum += triples[3 * i];
    sum += triples[3 * i + 2];
    sum += triples[3 * i + 1];
  }
  *total = sum;
}
