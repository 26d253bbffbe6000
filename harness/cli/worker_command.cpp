#include "harness/cli/commands.h"
#include "harness/workers/workers.h"

namespace kassay {
namespace {

Action declare_worker(CLI::App& command) {
  const auto kind = std::make_shared<std::string>();
  const auto device = std::make_shared<int>(0);
  command.add_option("kind", *kind)->required()->check(CLI::IsMember({"cpu", "cuda", "nvrtc"}));
  command.add_option("device", *device);
  return [kind, device] {
    if (*kind == "cpu") {
      return serve_cpu();
    }
    if (*kind == "cuda") {
      return serve_cuda(*device);
    }
    return serve_nvrtc();
  };
}

const CommandRegistration kWorkerCommand(100, "worker", "", declare_worker);

}  // namespace
}  // namespace kassay
