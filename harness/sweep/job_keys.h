#pragma once

#include "harness/sweep/binary_source.h"
#include "harness/sweep/user_functions.h"

namespace kassay {

// The keys under which a job's test data and result may be reused. Files are covered by Dependencies instead.
class JobKeys {
 public:
  JobKeys(const SweepOptions& options, Compilers& compilers, UserFunctions& functions, BinarySource& source)
      : options_(options), compilers_(compilers), functions_(functions), source_(source) {}

  [[nodiscard]] std::string for_kept_data(const Job& job) const;
  std::string for_journal(const Job& job);
  // VariantResult::fingerprint.
  std::string fingerprint(const Job& job, const StoredBinary& binary);

 private:
  [[nodiscard]] std::string data_identity(const Job& job) const;
  [[nodiscard]] std::string checks_identity(const Job& job) const;

  const SweepOptions& options_;
  Compilers& compilers_;
  UserFunctions& functions_;
  BinarySource& source_;
};

}  // namespace kassay
