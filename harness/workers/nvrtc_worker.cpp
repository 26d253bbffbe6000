#include "harness/workers/worker.h"
#include "harness/workers/workers.h"

#ifdef KASSAY_WITH_CUDA

#include <fmt/format.h>
#include <nvrtc.h>

#include "harness/workers/shared_library.h"

namespace kassay {
namespace {

SharedLibrary first_loadable(const Json& candidates) {
  std::string failure;
  for (const auto& candidate : candidates) {
    try {
      return SharedLibrary(candidate);
    } catch (const std::runtime_error& error) {
      failure = error.what();
    }
  }
  throw std::runtime_error(failure + "; set CUDA_HOME, or give --compiler cuda=PATH");
}

class Nvrtc {
 public:
  explicit Nvrtc(const Json& candidates) : library_(first_loadable(candidates)) {
    Dl_info where{};
    dladdr(reinterpret_cast<void*>(nvrtcVersion), &where);
    path_ = fs::canonical(where.dli_fname);
    int major = 0;
    int minor = 0;
    nvrtcVersion(&major, &minor);
    has_own_cache_ = std::pair(major, minor) >= std::pair(12, 9);
    version_ = fmt::format("{}.{}", major, minor);
    // NVRTC asks for this by name alone, and its folder may not be on the loader's path.
    builtins_ = path_.parent_path() / ("libnvrtc-builtins.so." + version_);
    if (fs::exists(builtins_)) {
      const SharedLibrary preloaded(builtins_);
    }
  }

  [[nodiscard]] Json describe() const {
    return {{"status", "ok"},
            {"library", path_.string()},
            {"builtins", builtins_.string()},
            {"version", "NVRTC " + version_}};
  }

  [[nodiscard]] Json compile(const Json& request) const {
    fs::current_path(request.at("folder").get<std::string>());
    const std::string entry = request.at("entry");
    std::vector<const char*> options;
    if (has_own_cache_) {
      // It would start the driver in every worker, and could hand back another build's code.
      options.push_back("--no-cache");
    }
    for (const auto& option : request.at("options")) {
      options.push_back(option.get_ref<const std::string&>().c_str());
    }
    nvrtcProgram program = nullptr;
    require(nvrtcCreateProgram(&program, request.at("source").get_ref<const std::string&>().c_str(), "kassay.cu", 0,
                               nullptr, nullptr));
    const std::unique_ptr<nvrtcProgram, decltype(nvrtcDestroyProgram)> owner(&program, nvrtcDestroyProgram);
    require(nvrtcAddNameExpression(program, entry.c_str()));
    const nvrtcResult result = nvrtcCompileProgram(program, static_cast<int>(options.size()), options.data());
    std::fputs(fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str(), stdout);
    if (result != NVRTC_SUCCESS) {
      return status_reply("compile-error", result == NVRTC_ERROR_INTERNAL_ERROR
                                               ? "\ninternal error in NVRTC"
                                               : fmt::format("\n{}", nvrtcGetErrorString(result)));
    }
    const char* lowered = nullptr;
    require(nvrtcGetLoweredName(program, entry.c_str(), &lowered));
    const fs::path out = request.at("out").get<std::string>();
    write_file(out / "kernel.cubin", fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN));
    const std::string ptx = fetch(program, nvrtcGetPTXSize, nvrtcGetPTX);
    write_file(out / "kernel.ptx", ptx.substr(0, ptx.find('\0')));
    return {{"status", "ok"}, {"entry", lowered}};
  }

 private:
  void require(nvrtcResult result) const {
    if (result != NVRTC_SUCCESS) {
      throw std::runtime_error(nvrtcGetErrorString(result));
    }
  }

  std::string fetch(nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, std::size_t*),
                    nvrtcResult (*get)(nvrtcProgram, char*)) const {
    std::size_t size = 0;
    require(get_size(program, &size));
    std::string bytes(size, '\0');
    require(get(program, bytes.data()));
    return bytes;
  }

  SharedLibrary library_;
  KASSAY_IMPORT(library_, nvrtcVersion);
  KASSAY_IMPORT(library_, nvrtcGetErrorString);
  KASSAY_IMPORT(library_, nvrtcCreateProgram);
  KASSAY_IMPORT(library_, nvrtcDestroyProgram);
  KASSAY_IMPORT(library_, nvrtcAddNameExpression);
  KASSAY_IMPORT(library_, nvrtcCompileProgram);
  KASSAY_IMPORT(library_, nvrtcGetLoweredName);
  KASSAY_IMPORT(library_, nvrtcGetProgramLogSize);
  KASSAY_IMPORT(library_, nvrtcGetProgramLog);
  KASSAY_IMPORT(library_, nvrtcGetCUBINSize);
  KASSAY_IMPORT(library_, nvrtcGetCUBIN);
  KASSAY_IMPORT(library_, nvrtcGetPTXSize);
  KASSAY_IMPORT(library_, nvrtcGetPTX);
  fs::path path_;
  fs::path builtins_;
  std::string version_;
  bool has_own_cache_ = false;
};

}  // namespace

int serve_nvrtc() {
  std::optional<Nvrtc> nvrtc;
  serve_requests([&](const Json& request) {
    if (!nvrtc) {
      nvrtc.emplace(request.at("libraries"));
    }
    return request.at("op") == "hello" ? nvrtc->describe() : nvrtc->compile(request);
  });
  return 0;
}

}  // namespace kassay

#else

int kassay::serve_nvrtc() {
  serve_requests([](const Json&) { return status_reply("error", "this kassay was built without CUDA"); });
  return 0;
}

#endif
