// Y = FACTOR * X, with the fault that a FAULT_ macro names.
#include <unistd.h>

#include <csignal>

#if defined(FAULT_compile_assert)
static_assert(FACTOR < 0, "planted assertion");
#elif defined(FAULT_compile_error)
int planted = undeclared_name;
#endif

extern "C" void scale(const float* x, float* y, int n) {
  for (int i = 0; i < n; ++i) {
    y[i] = FACTOR * x[i];
  }
#if defined(FAULT_wrong)
  y[n - 1] = -y[n - 1];
#elif defined(FAULT_flaky)
  static int launches = 0;
  if (++launches % 3 == 0) {
    y[0] = -y[0];
  }
#elif defined(FAULT_crash)
  std::raise(SIGSEGV);
#elif defined(FAULT_timeout)
  while (true) {
    pause();
  }
#endif
}
