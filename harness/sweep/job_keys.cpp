#include "harness/sweep/job_keys.h"

#include "harness/results/results_json.h"
#include "harness/support/hash.h"
#include "harness/sweep/launchers.h"
#include "harness/toolchains/user_sources.h"

namespace kassay {

// What decides the inputs and what is expected of them, but for what the suite's functions read.
std::string JobKeys::data_identity(const Job& job) const {
  const Suite& suite = *job.invocation.suite;
  Hasher key;
  key.add(KASSAY_VERSION).add(suite.hash).add(job.keys.data);
  key.add(dump_json({options_.settings.seed, options_.settings.inputs}));
  for (const auto& file : suite.data_files()) {
    key.add(compilers_.contents().of(file));
  }
  return key.digest();
}

std::string JobKeys::for_kept_data(const Job& job) const {
  const Suite& suite = *job.invocation.suite;
  return Hasher().add(data_identity(job)).add(suite.file.string()).add(functions_.state_for(suite)).digest();
}

std::string JobKeys::checks_identity(const Job& job) const {
  const RunSettings& settings = options_.settings;
  return data_identity(job) + dump_json({settings.launches, settings.timeout, settings.environment, settings.must_see});
}

std::string JobKeys::for_journal(const Job& job) {
  const Json keeping{options_.time, static_cast<int>(options_.dump), static_cast<int>(options_.keep_code),
                     job.route.cannot_run};
  // Exploring only adds variants, so the listed ones keep their results.
  RunSettings settings = options_.settings;
  settings.explore = false;
  return Hasher()
      .add(job.is_derived ? job.id + " derived" : job.id)
      .add(checks_identity(job))
      .add(dump_json(settings))
      .add(dump_json(keeping))
      .add(source_.key_for(job))
      .add(inherited_search_paths())
      .add(functions_.interpreter_for(*job.invocation.suite))
      .digest();
}

std::string JobKeys::fingerprint(const Job& job, const StoredBinary& binary) {
  if (loads_users_library(job, binary)) {
    return "";
  }
  return Hasher()
      .add(binary.hash)
      .add(dump_json(replay_setup(job, binary)))
      .add(checks_identity(job))
      .add(dump_json(source_.device_for(job, &binary)))
      .digest();
}

}  // namespace kassay
