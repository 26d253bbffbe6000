#include "harness/workers/worker.h"
#include "harness/workers/workers.h"

#ifdef KASSAY_WITH_CUDA

#include <fmt/format.h>
#include <re2/re2.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "harness/support/locations.h"
#include "harness/support/mapping.h"
#include "harness/workers/call.h"
#include "harness/workers/contention.h"
#include "harness/workers/device_memory.h"
#include "harness/workers/device_product.h"
#include "harness/workers/known_variants.h"

namespace kassay {
namespace {

constexpr std::size_t kMostLoadedBinaries = 256;
constexpr std::size_t kLargestPinnedStage = 2U << 30U;

// The reply to give in place of a launch.
struct LaunchRefusal {
  std::string status;
  std::string message;
  int cuda_error = 0;
};

using Launch = std::function<void(PackedArguments& arguments, CUstream stream)>;
using Extents = std::array<unsigned, 3>;

Extents extents_of(const Json& list) {
  Extents extents{1, 1, 1};
  std::copy_n(list.begin(), std::min(list.size(), extents.size()), extents.begin());
  return extents;
}

std::string architecture_of(const CudaDriver& cuda, CUdevice device) {
  int major = 0;
  int minor = 0;
  check_cuda(cuda.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  check_cuda(cuda.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  return fmt::format("sm_{}{}{}", major, minor, major >= 9 ? "a" : "");
}

Json describe_devices(const CudaDriver& cuda) {
  int count = 0;
  int version = 0;
  check_cuda(cuda.cuDeviceGetCount(&count));
  check_cuda(cuda.cuDriverGetVersion(&version));
  std::string release;
  RE2::PartialMatch(read_file_if_present("/proc/driver/nvidia/version").value_or(""), R"(\s(\d+\.\d+(?:\.\d+)?)\s)",
                    &release);
  Json devices = Json::array();
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    std::array<char, 256> name{};
    check_cuda(cuda.cuDeviceGet(&device, ordinal));
    check_cuda(cuda.cuDeviceGetName(name.data(), name.size(), device));
    devices.push_back({{"name", name.data()},
                       {"arch", architecture_of(cuda, device)},
                       {"driver", fmt::format("{}{}CUDA {}.{}", release, release.empty() ? "" : ", ", version / 1000,
                                              version % 1000 / 10)}});
  }
  return devices;
}

class CudaLauncher {
 public:
  CudaLauncher(const CudaDriver& cuda, int ordinal) : cuda_(cuda), image_(cuda) {
    CUcontext context = nullptr;
    check_cuda(cuda.cuDeviceGet(&device_, ordinal));
    check_cuda(cuda.cuDevicePrimaryCtxRetain(&context, device_));
    check_cuda(cuda.cuCtxSetCurrent(context));
    check_cuda(cuda.cuStreamCreate(&stream_, CU_STREAM_DEFAULT));
    for (auto& event : events_) {
      check_cuda(cuda.cuEventCreate(&event, CU_EVENT_DEFAULT));
    }
    arch_ = architecture_of(cuda, device_);
    try {
      memory_.emplace(cuda, device_, stream_);
    } catch (const CudaFailure& failure) {
      no_memory_ = cuda.describe(failure.code);
    } catch (const std::runtime_error&) {
      no_memory_ = "the driver cannot map memory page by page";
    }
    no_late_inputs_ = no_memory_;
    if (environment_value("CUDA_LAUNCH_BLOCKING").value_or("0") != "0") {
      no_contention_ = no_late_inputs_ = "CUDA_LAUNCH_BLOCKING is set, so no two kernels run at once";
      return;
    }
    try {
      contention_.emplace(cuda, device_, stream_);
    } catch (const CudaFailure& failure) {
      no_contention_ = cuda.describe(failure.code);
    }
  }

  Json serve(const Json& request) {
    const Json* setup = variants_.setup_for(request);
    if (setup == nullptr) {
      return status_reply(kUnknownVariant, "");
    }
    bool launched = false;
    try {
      const Json& memory = request.at("memory");
      Batch batch{.request = request, .setup = *setup, .bytes = memory.at("image_bytes")};
      batch.image = image_.reserve(batch.bytes);
      batch.slots = stage_at(memory.at("path"));
      batch.is_library = setup->at("plan").at("kind") != "cubin";
      batch.launch = batch.is_library ? library_launch(*setup) : kernel_launch(*setup);
      const std::string not_placed = place(batch);
      if (!not_placed.empty() && memory.value("sparse", false)) {
        throw LaunchRefusal{"error", "its sparse tensors could not be mapped: " + not_placed};
      }
      upload_once(batch);
      launched = true;
      for (int slot = 1; slot <= memory.at("launches"); ++slot) {
        if (no_late_inputs_.empty() && batch.lists("late", slot)) {
          launch_late(batch, slot);
        } else {
          launch_now(batch, slot);
        }
      }
      check_cuda(cuda_.cuCtxSynchronize());
      float milliseconds = 0;
      if (request.contains("iterations")) {
        check_cuda(cuda_.elapsed_time(&milliseconds, events_[0], events_[1]));
      }
      return {{"status", "ok"},
              {"seconds", milliseconds / 1000},
              {"contention", true_unless(no_contention_)},
              {"placed", true_unless(not_placed)},
              {"late", true_unless(no_late_inputs_)},
              {"shared_filled", true_unless(no_memory_)},
              {"retire", libraries_.size() > kMostLoadedBinaries}};
    } catch (const LaunchRefusal& refusal) {
      Json reply = failure_reply(refusal, *setup);
      reply["retire"] = cuda_.cuCtxSynchronize() != CUDA_SUCCESS;
      return reply;
    } catch (const CudaFailure& failure) {
      // After a device fault, only a new process can use the device.
      Json reply = failure_reply({launched ? "crash" : "error", cuda_.describe(failure.code), failure.code}, *setup);
      reply["retire"] = true;
      return reply;
    }
  }

  Json multiply(const Json& request) {
    try {
      if (!product_) {
        product_.emplace(cuda_, stream_);
      }
      product_->multiply(stage_at(request.at("path")).data(),
                         {request.at("batch"), request.at("m"), request.at("k"), request.at("n")});
      return {{"status", "ok"}};
    } catch (const CudaFailure& failure) {
      Json reply = status_reply("error", cuda_.describe(failure.code));
      reply["retire"] = true;  // That frees its memory too.
      return reply;
    }
  }

 private:
  // The launches of one request.
  struct Batch {
    const Json& request;
    const Json& setup;
    std::size_t bytes = 0;
    CUdeviceptr image = 0;
    CUdeviceptr uploaded = 0;  // If not 0, it holds the first slot.
    Mapping slots;
    bool is_library = false;
    Launch launch;
    std::vector<Placement> placements;

    [[nodiscard]] bool lists(const char* key, int slot) const {
      const Json& memory = request.at("memory");
      return memory.contains(key) && std::count(memory[key].begin(), memory[key].end(), slot) > 0;
    }
  };

  static Json true_unless(const std::string& reason) { return reason.empty() ? Json(true) : Json(reason); }

  // Why the request's placements cannot be followed; empty if they can.
  std::string place(Batch& batch) {
    const Json& memory = batch.request.at("memory");
    std::vector<Placement> placements = placements_in(memory);
    if (placements.empty() || !memory_) {
      return no_memory_;
    }
    try {
      memory_->prepare(memory.at("space"), placements);
    } catch (const CudaFailure& failure) {
      return cuda_.describe(failure.code);
    }
    batch.placements = std::move(placements);
    return "";
  }

  // A copy within the device is many times faster than one from the host.
  void upload_once(Batch& batch) {
    if (memory_ && batch.request.at("memory").at("launches") > 1) {
      batch.uploaded = memory_->uploaded_image(batch.bytes);
      check_cuda(cuda_.cuMemcpyHtoDAsync(batch.uploaded, batch.slots.data(), batch.bytes, stream_));
    }
  }

  void copy_inputs_to(CUdeviceptr to, const Batch& batch) {
    if (batch.uploaded != 0) {
      memory_->copy(to, batch.uploaded, batch.bytes, stream_);
    } else {
      check_cuda(cuda_.cuMemcpyHtoDAsync(to, batch.slots.data(), batch.bytes, stream_));
    }
  }

  void launch_now(const Batch& batch, int slot) {
    const Placement* placement = placement_for(batch.placements, slot);
    // A launcher may use streams of its own.
    const auto wait_for_other_streams = [&] {
      if (batch.is_library) {
        check_cuda(cuda_.cuCtxSynchronize());
      }
    };
    copy_inputs_to(batch.image, batch);
    scatter(batch, placement, stream_);
    fill_shared_memory(batch, stream_);
    wait_for_other_streams();
    if (contention_ && batch.lists("contended", slot)) {
      contention_->begin();
      call(batch, placement, stream_);
      contention_->end();
    } else {
      call(batch, placement, stream_);
    }
    wait_for_other_streams();
    gather(batch, placement, stream_);
    check_cuda(cuda_.cuMemcpyDtoHAsync(batch.slots.data() + slot * batch.bytes, batch.image, batch.bytes, stream_));
  }

  // Until the launcher has returned, its buffers hold zeros. The results are taken in the order of its stream alone.
  void launch_late(const Batch& batch, int slot) {
    const Placement* placement = placement_for(batch.placements, slot);
    const CUdeviceptr waiting = memory_->waiting_image(batch.bytes);
    copy_inputs_to(waiting, batch);
    check_cuda(cuda_.cuMemsetD32Async(batch.image, 0, batch.bytes / 4, stream_));
    scatter(batch, placement, stream_);
    CUstream stream = memory_->hold_late_stream();
    memory_->copy(batch.image, waiting, batch.bytes, stream);
    scatter(batch, placement, stream);
    fill_shared_memory(batch, stream);
    call(batch, placement, stream);
    gather(batch, placement, stream);
    memory_->copy(waiting, batch.image, batch.bytes, stream);
    memory_->release_late_stream();
    check_cuda(cuda_.cuMemcpyDtoHAsync(batch.slots.data() + slot * batch.bytes, waiting, batch.bytes, stream_));
  }

  void scatter(const Batch& batch, const Placement* placement, CUstream stream) {
    if (placement != nullptr) {
      memory_->move_pieces(placement - batch.placements.data(), batch.image, DeviceMemory::Toward::kSpace, stream);
    }
  }

  void gather(const Batch& batch, const Placement* placement, CUstream stream) {
    if (placement != nullptr) {
      memory_->move_pieces(placement - batch.placements.data(), batch.image, DeviceMemory::Toward::kImage, stream);
    }
  }

  void fill_shared_memory(const Batch& batch, CUstream stream) {
    const Json& memory = batch.request.at("memory");
    if (memory_ && memory.contains("shared_fill")) {
      memory_->fill_shared(memory["shared_fill"].get<std::uint32_t>(), stream);
    }
  }

  void call(const Batch& batch, const Placement* placement, CUstream stream) {
    const CUdeviceptr base = placement != nullptr ? memory_->space() : batch.image;
    PackedArguments arguments(batch.setup.at("plan"), batch.setup.at("args"), base,
                              placement != nullptr ? placement->shifts : Json(), stream);
    repeat([&] { batch.launch(arguments, stream); }, batch.request.value("iterations", 0));
  }

  // kassay looks `cuda_error` up in its table of failures, which may overrule the status.
  [[nodiscard]] Json failure_reply(const LaunchRefusal& refusal, const Json& setup) const {
    std::string message = refusal.message;
    if (refusal.cuda_error == CUDA_ERROR_NO_BINARY_FOR_GPU) {
      message = fmt::format("the binary is for {}, and the GPU is {}: {}",
                            setup.at("plan").value("arch", "another architecture"), arch_, message);
    }
    Json reply = status_reply(refusal.status, message);
    reply["cuda_error"] = refusal.cuda_error;
    return reply;
  }

  void repeat(const std::function<void()>& launch, int timed_iterations) {
    if (timed_iterations == 0) {
      launch();
      return;
    }
    check_cuda(cuda_.cuEventRecord(events_[0], stream_));
    for (int i = 0; i < timed_iterations; ++i) {
      launch();
    }
    check_cuda(cuda_.cuEventRecord(events_[1], stream_));
  }

  // Pinned memory copies several times faster, but pinning is slow, so stages stay pinned until they are replaced.
  Mapping stage_at(const std::string& path) {
    const auto inode_of = [](const std::string& file) {
      struct stat status{};
      return stat(file.c_str(), &status) == 0 ? status.st_ino : 0;
    };
    if (const auto found = stages_.find(path); found != stages_.end() && found->second.first == inode_of(path)) {
      return found->second.second;
    }
    std::erase_if(stages_, [&](const auto& entry) {
      const auto& [inode, mapping] = entry.second;
      return inode != inode_of(entry.first) && cuda_.cuMemHostUnregister(mapping.data()) == CUDA_SUCCESS;
    });
    Mapping mapping(path);
    if (mapping.size() <= kLargestPinnedStage &&
        cuda_.cuMemHostRegister(mapping.data(), mapping.size(), 0) == CUDA_SUCCESS) {
      stages_[path] = {inode_of(path), mapping};
    }
    return mapping;
  }

  CUfunction load_kernel(const std::string& file, const std::string& entry) {
    if (!modules_.contains(file)) {
      if (modules_.size() == kMostLoadedBinaries) {
        std::erase_if(modules_,
                      [&](const auto& module) { return cuda_.cuModuleUnload(module.second) == CUDA_SUCCESS; });
      }
      CUmodule module = nullptr;
      check_cuda(cuda_.cuModuleLoad(&module, file.c_str()));
      modules_[file] = module;
    }
    CUfunction function = nullptr;
    check_cuda(cuda_.cuModuleGetFunction(&function, modules_[file], entry.c_str()));
    return function;
  }

  void check_parameters(CUfunction function, PackedArguments& arguments) const {
    for (std::size_t i = 0; cuda_.parameter_info != nullptr && i <= arguments.size(); ++i) {
      std::size_t offset = 0;
      std::size_t size = 0;
      const bool exists = cuda_.parameter_info(function, i, &offset, &size) == CUDA_SUCCESS;
      if (exists != (i < arguments.size())) {
        throw LaunchRefusal{"error", fmt::format("the kernel takes {} than the {} args that it is given",
                                                 exists ? "more" : "fewer", arguments.size())};
      }
      if (exists && size != arguments.types()[i]->size) {
        throw LaunchRefusal{"error", fmt::format("the kernel's parameter {} has {} bytes, but the suite's arg has {}",
                                                 i + 1, size, arguments.types()[i]->size)};
      }
    }
  }

  void check_resources(CUfunction function, std::int64_t threads, int shared_bytes) const {
    int most_threads = 0;
    int static_bytes = 0;
    int most_bytes = 0;
    check_cuda(cuda_.cuFuncGetAttribute(&most_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    check_cuda(cuda_.cuFuncGetAttribute(&static_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
    check_cuda(cuda_.cuDeviceGetAttribute(&most_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device_));
    if (threads > most_threads) {
      throw LaunchRefusal{
          "unsupported",
          fmt::format("needs {} threads a block, and its registers or launch bounds allow {}", threads, most_threads)};
    }
    if (shared_bytes > most_bytes - static_bytes) {
      throw LaunchRefusal{"unsupported", fmt::format("needs {} bytes of shared memory, and the device has {}",
                                                     std::int64_t{shared_bytes} + static_bytes, most_bytes)};
    }
    check_cuda(cuda_.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes));
  }

  Launch kernel_launch(const Json& setup) {
    const Json& plan = setup["plan"];
    CUfunction function = load_kernel(setup.at("file"), plan.at("entry"));
    const Extents grid = extents_of(plan.at("grid"));
    const Extents block = extents_of(plan.at("block"));
    const int shared_bytes = plan.value("shared_bytes", 0);
    PackedArguments typed(plan, setup.at("args"), 0, Json(), nullptr);
    check_parameters(function, typed);
    check_resources(function, std::int64_t{block[0]} * block[1] * block[2], shared_bytes);
    if (std::ranges::count(grid, 0) > 0) {
      return [](PackedArguments& /*arguments*/, CUstream /*stream*/) {
      };  // An empty tensor's grid, which the driver would refuse.
    }
    return [=, this](PackedArguments& arguments, CUstream stream) {
      check_cuda(cuda_.cuLaunchKernel(function, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes,
                                      stream, arguments.addresses(), nullptr));
    };
  }

  Launch library_launch(const Json& setup) {
    const std::string file = setup.at("file");
    LibraryFunction& function = libraries_.try_emplace(file, file, setup["plan"]).first->second;
    return [&function](PackedArguments& arguments, CUstream /*stream*/) {
      if (const int failure = function.call(arguments); failure != 0) {
        throw LaunchRefusal{"crash", fmt::format("the launcher returned {} {}", failure, function.last_error()),
                            failure};
      }
    };
  }

  const CudaDriver& cuda_;
  CUdevice device_ = 0;
  std::string arch_;
  CUstream stream_ = nullptr;
  std::array<CUevent, 2> events_{};
  KnownVariants variants_;
  std::optional<Contention> contention_;
  std::string no_contention_;
  std::optional<DeviceMemory> memory_;
  std::string no_memory_;
  std::string no_late_inputs_;
  std::optional<DeviceProduct> product_;
  DeviceBuffer image_;
  std::map<std::string, std::pair<ino_t, Mapping>> stages_;
  std::map<std::string, CUmodule> modules_;
  std::map<std::string, LibraryFunction> libraries_;
};

}  // namespace

int serve_cuda(int device) {
  std::optional<CudaDriver> cuda;
  std::optional<CudaLauncher> launcher;
  serve_requests([&](const Json& request) -> Json {
    try {
      if (!cuda) {
        check_cuda(cuda.emplace().cuInit(0));
      }
      if (request.at("op") == "hello") {
        return {{"status", "ok"}, {"devices", describe_devices(*cuda)}};
      }
      if (!launcher) {
        launcher.emplace(*cuda, device);
      }
      if (request["op"] == "multiply") {
        return launcher->multiply(request);
      }
      return request["op"] == "load" ? Json{{"status", "ok"}} : launcher->serve(request);
    } catch (const CudaFailure& failure) {
      return status_reply("error", cuda->describe(failure.code));
    }
  });
  _exit(0);
}

}  // namespace kassay

#else

int kassay::serve_cuda(int /*device*/) {
  serve_requests([](const Json&) { return status_reply("error", "this kassay was built without CUDA"); });
  return 0;
}

#endif
