#include "harness/sweep/job.h"

#include "harness/support/hash.h"
#include "harness/support/text.h"
#include "harness/toolchains/user_sources.h"

namespace kassay {
namespace {

constexpr std::size_t kLongestKeptLog = 1U << 20U;

}  // namespace

StoredBinary::StoredBinary(Binary compiled, Dependencies users_files)
    : binary(std::move(compiled)), sources(std::move(users_files)) {
  if (!binary.plan.is_null()) {
    hash = Hasher().add(dump_json(binary.plan)).add(hash_text(binary.files.at(binary.plan.at("file")))).digest();
    has_variables =
        binary.plan.value("kind", "") != "cubin" || contains(binary.files.at(binary.plan.at("file")), ".nv.global");
  }
  for (const auto& [name, contents] : std::exchange(binary.files, {})) {
    write_file(folder.path() / name, contents);
  }
  binary.log = abridged(binary.log, kLongestKeptLog);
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
