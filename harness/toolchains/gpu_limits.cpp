#include "harness/toolchains/gpu_limits.h"

#include "harness/support/json.h"
#include "harness/support/locations.h"

namespace kassay {
namespace {

const Json& gpu_limits() {
  static const Json kTable = Json::parse(read_file(python_folder() / "kassay_adapter/gpu_limits.json"));
  return kTable;
}

}  // namespace

std::int64_t most_threads_in_block() { return gpu_limits().at("threads_in_block"); }

std::optional<std::int64_t> most_shared_bytes(const std::string& arch) {
  std::string chip = arch;
  if (chip.starts_with("sm_") && (chip.ends_with('a') || chip.ends_with('f'))) {
    chip.pop_back();
  }
  const Json limits = gpu_limits().at("architectures").value(chip, Json::object());
  if (!limits.contains("shared_kib")) {
    return std::nullopt;
  }
  return limits["shared_kib"].get<std::int64_t>() * 1024;
}

}  // namespace kassay
