#include "harness/repro/cpp_memory.h"

#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr const char* kCppPages = R"(const long PAGE = sysconf(_SC_PAGESIZE), UNMAPPED = 1L << 34;
std::set<char*> mapped;
// Addresses with nothing mapped in or near them. A page starts `edge` bytes in.
template <class T> T* reserve_addresses(long bytes, long edge) {
  void* block = mmap(nullptr, bytes + 2 * UNMAPPED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (block == MAP_FAILED) std::perror("CANNOT RUN"), std::exit(2);
  return (T*)((char*)block + UNMAPPED + (edge + PAGE - 1) / PAGE * PAGE - edge);
}
void map_pages(void* start, long bytes, int poison) {
  for (char* page = (char*)start - (long)start % PAGE; page < (char*)start + bytes; page += PAGE) {
    if (!mapped.insert(page).second) continue;
    if (mprotect(page, PAGE, PROT_READ | PROT_WRITE) != 0) std::perror("CANNOT RUN"), std::exit(2);
    std::memset(page, poison, PAGE);
  }
}
)";

constexpr const char* kCudaPages = R"(const long GPU_PAGE = 2 << 20;
template <class T> void copy_pages(T* host, T* gpu, long bytes, cudaMemcpyKind way) {
  for (auto page = mapped.upper_bound((char*)host - PAGE); page != mapped.end() && *page < (char*)host + bytes; ++page) {
    char* twin = (char*)gpu + (*page - (char*)host);
    if (way == cudaMemcpyDeviceToHost) { must(cudaMemcpy(*page, twin, PAGE, way)); continue; }
    const CUdeviceptr start = (CUdeviceptr)twin / GPU_PAGE * GPU_PAGE;
    if (static CUdeviceptr last = 0; last != start) {
      const CUmemAllocationProp kind{CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
      const CUmemAccessDesc access{kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
      CUmemGenericAllocationHandle memory;
      must((cudaError_t)cuMemCreate(&memory, GPU_PAGE, &kind, 0));
      must((cudaError_t)cuMemMap(last = start, GPU_PAGE, 0, memory, 0));
      must((cudaError_t)cuMemSetAccess(start, GPU_PAGE, &access, 1));
    }
    must(cudaMemcpy(twin, *page, PAGE, way));
  }
}
template <class T> T* same_pages_on_gpu(T* host, long bytes, long edge) {
  CUdeviceptr block;
  must(cudaFree(nullptr));  // Starts the driver.
  must((cudaError_t)cuMemAddressReserve(&block, (bytes + 2 * UNMAPPED) / GPU_PAGE * GPU_PAGE, 0, 0, 0));
  T* gpu = (T*)(block + UNMAPPED + (edge + GPU_PAGE - 1) / GPU_PAGE * GPU_PAGE - edge);
  return copy_pages(host, gpu, bytes, cudaMemcpyHostToDevice), gpu;
}
)";

constexpr const char* kCudaLateStream = R"(__global__ void earlier_work() {
  for (const long long began = clock64(); clock64() - began < 1 << 26;) {}
}
cudaStream_t busy_stream(cudaStream_t stream = nullptr) {  // What is put on it starts tens of milliseconds from now.
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)), must(cudaDeviceSynchronize());
  earlier_work<<<1, 1, 0, stream>>>();
  return stream;
}
)";

constexpr const char* kCudaSharedPoison = R"(__global__ void leave_in_shared_memory(unsigned word, int bytes) {
  extern __shared__ volatile unsigned all_shared_memory[];
  for (int i = threadIdx.x; i < bytes / 4; i += blockDim.x) all_shared_memory[i] = word;
}
void poison_shared_memory(unsigned word, int blocks = 0, int bytes = 0) {  // As any earlier kernel is free to.
  must(cudaDeviceGetAttribute(&blocks, cudaDevAttrMultiProcessorCount, 0));
  must(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  must(cudaFuncSetAttribute(leave_in_shared_memory, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  leave_in_shared_memory<<<blocks, 512, bytes>>>(word, bytes);
}
)";

}  // namespace

std::string cpp_memory_helpers(const std::string& body) {
  std::string helpers;
  for (const auto& [use, helper] : {std::pair{"reserve_addresses<", kCppPages},
                                    {"same_pages_on_gpu(", kCudaPages},
                                    {"busy_stream(", kCudaLateStream},
                                    {"poison_shared_memory(", kCudaSharedPoison}}) {
    if (contains(body, use)) {
      helpers += helper;
    }
  }
  return helpers;
}

}  // namespace kassay
