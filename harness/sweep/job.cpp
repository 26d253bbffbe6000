#include "harness/sweep/job.h"

#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/sweep/cuda_variables.h"
#include "harness/toolchains/user_sources.h"

namespace kassay {
namespace {

constexpr std::size_t kLongestKeptLog = 1U << 20U;

bool may_have_variables(const Binary& binary) {
  const std::string& code = binary.files.at(binary.plan.at("file"));
  const auto ptx = binary.files.find("kernel.ptx");
  const bool on_device = ptx == binary.files.end() || uses_device_variables(ptx->second);
  if (binary.plan.value("kind", "") == "cubin") {
    return on_device && contains(code, ".nv.global");
  }
  return on_device || may_have_host_variables(code);
}

}  // namespace

StoredBinary::StoredBinary(Binary compiled, Dependencies users_files)
    : binary(std::move(compiled)), sources(std::move(users_files)) {
  if (!binary.plan.is_null()) {
    hash = Hasher().add(dump_json(binary.plan)).add(hash_text(binary.files.at(binary.plan.at("file")))).digest();
    has_variables = may_have_variables(binary) || has_shared_library(sources);
  }
  for (const auto& [name, contents] : std::exchange(binary.files, {})) {
    write_file(folder.path() / name, contents);
  }
  binary.log = abridged(binary.log, kLongestKeptLog);
}

Binary StoredBinary::with_files() const {
  Binary whole = binary;
  for (const auto& entry : fs::directory_iterator(folder.path())) {
    whole.files[entry.path().filename()] = read_file(entry.path());
  }
  return whole;
}

bool runs_on_gpu(const Job& job, const StoredBinary* stored) {
  if (stored != nullptr && !stored->binary.plan.is_null()) {
    return stored->binary.plan.value("device", "cuda") == "cuda";
  }
  return job.route.target == "cuda";
}

bool loads_users_library(const Job& job, const StoredBinary& stored) {
  return !job.route.in_runtime() && has_shared_library(stored.sources);
}

}  // namespace kassay
