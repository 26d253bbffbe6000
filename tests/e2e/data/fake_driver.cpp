// Stands in for libcuda, to test kassay's side of a launch with no GPU. Whatever the cubin, it doubles n floats.
// The block's size picks a fault of the kernel's, and the environment one of the machine's.
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {
constexpr int kIllegalAddress = 700;
int sticky_error = 0;
bool contended = false;

int setting(const char* variable, int otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::atoi(value) : otherwise;
}
}  // namespace

#define SUCCEEDS(name) \
  int name() { return 0; }

extern "C" {
SUCCEEDS(cuInit)
SUCCEEDS(cuDeviceGet)
SUCCEEDS(cuDevicePrimaryCtxRetain)
SUCCEEDS(cuCtxSetCurrent)
SUCCEEDS(cuStreamCreate)
SUCCEEDS(cuMemFree_v2)
SUCCEEDS(cuMemHostRegister_v2)
SUCCEEDS(cuMemHostUnregister)
SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuFuncSetAttribute)
SUCCEEDS(cuEventCreate)
SUCCEEDS(cuEventRecord)
SUCCEEDS(cuEventElapsedTime)

int cuGetErrorName(int /*code*/, const char** name) { return *name = "CUDA_ERROR_ILLEGAL_ADDRESS", 0; }
int cuGetErrorString(int /*code*/, const char** text) { return *text = "an illegal access", 0; }
int cuDriverGetVersion(int* version) { return *version = 13000, 0; }
int cuDeviceGetCount(int* count) { return *count = 2, 0; }
int cuDeviceGetName(char* name, int size, int /*device*/) { return std::snprintf(name, size, "Fake GPU"), 0; }
int cuDeviceGetAttribute(int* value, int which, int /*device*/) {
  constexpr int kMajor = 75;
  constexpr int kMinor = 76;
  if (which == kMajor) {
    return *value = setting("FAKE_MAJOR", 9), 0;
  }
  return *value = which == kMinor ? 0 : 65536, 0;
}
int cuFuncGetAttribute(int* value, int which, void* /*function*/) { return *value = which == 0 ? 512 : 0, 0; }
int cuFuncGetParamInfo(void* /*function*/, std::size_t i, std::size_t* /*offset*/, std::size_t* size) {
  return *size = i < 2 ? 8 : 4, i < 3 ? 0 : 1;
}
int cuModuleLoad() { return setting("FAKE_LOAD_ERROR", 0); }
int cuModuleLoadData() { return std::getenv("NO_PTX_COMPILER") != nullptr ? kIllegalAddress : 0; }
int cuModuleGetFunction(void** function, void* /*module*/, const char* name) {
  return *function = std::strstr(name, "conten") != nullptr ? &contended : nullptr, 0;
}
int cuMemsetD32Async() { return contended = false, 0; }
int cuCtxSynchronize() { return sticky_error; }
int cuMemAlloc_v2(void** memory, std::size_t bytes) { return *memory = std::aligned_alloc(256, bytes), 0; }
int cuMemcpyHtoDAsync_v2(void* to, const void* from, std::size_t bytes) {
  return std::memcpy(to, from, bytes), sticky_error;
}
int cuMemcpyDtoHAsync_v2(void* to, const void* from, std::size_t bytes) {
  return std::memcpy(to, from, bytes), sticky_error;
}

int cuLaunchKernel(void* function, unsigned /*grid_x*/, unsigned /*grid_y*/, unsigned /*grid_z*/, unsigned threads,
                   unsigned /*block_y*/, unsigned /*block_z*/, unsigned /*shared*/, void* /*stream*/,
                   void** parameters) {
  if (function == &contended) {
    return contended = true, 0;
  }
  const float* x = *static_cast<float**>(parameters[0]);
  float* y = *static_cast<float**>(parameters[1]);
  const int count = *static_cast<int*>(parameters[2]) - (threads == 64 || (threads == 160 && contended) ? 1 : 0);
  for (int i = 0; i < count; ++i) {
    y[i] = 2 * x[i];
  }
  sticky_error = threads == 96 ? kIllegalAddress : sticky_error;
  return setting("FAKE_LAUNCH_ERROR", 0);
}
}
