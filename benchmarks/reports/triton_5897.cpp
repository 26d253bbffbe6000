// The place of each valid index among those of its token, from a running sum of a comparison.
extern "C" void places(const int* indices, int* place, int tokens, int top) {
  for (long token = 0; token < tokens; ++token) {
    int valid = 0;
    for (long i = token * top; i < (token + 1) * top; ++i) {
      valid += indices[i] >= 0;
      if (BUG) {
        valid &= 1;
      }
      place[i] = valid - 1;
    }
  }
}
