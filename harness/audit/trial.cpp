#include "harness/audit/trial.h"

namespace kassay {
namespace {

std::vector<AuditFinding> findings_in(const Json& reply, const char* key, const char* kind) {
  std::vector<AuditFinding> findings;
  for (const Json& one : reply.value(key, Json::array())) {
    findings.push_back(
        {kind, one.value("kernel", ""), one.value("argument", ""), one.value("config", ""), one.value("detail", "")});
  }
  return findings;
}

std::vector<std::string> names_in(const Json& json, const std::string& key) {
  return json.value(key, std::vector<std::string>());
}

}  // namespace

Json Trial::request() const {
  return {{"op", "run"},
          {"test", test},
          {"watched", watched},
          {"poisoned", poisoned},
          {"alteration", alteration},
          {"kernels", kernels},
          {"argument", argument},
          {"first_launch_only", first_launch_only},
          {"usual_config", usual_config},
          {"configs", configs},
          {"control", control},
          {"again", again}};
}

Observation::Observation(const Json& reply)
    : outcome(reply.value("outcome", "trouble")),
      message(reply.value("message", "")),
      altered(reply.value("altered", std::int64_t{0})),
      unwatched(reply.value("unwatched", std::int64_t{0})),
      expects_exception(reply.value("expects_exception", false)),
      expects_mismatch(reply.value("expects_mismatch", false)),
      read_only_zeros(reply.value("outputs_read", 0) > 0 && reply.value("nonzero_outputs_read", 0) == 0),
      read_outputs(reply.value("outputs_read", 0) > 0),
      overflows(findings_in(reply, "overflows", "out-of-bounds")),
      unwritten(findings_in(reply, "unwritten", "unwritten")),
      left_poisoned(findings_in(reply, "left_poisoned", "unwritten")),
      used(names_in(reply, "used")),
      passed_over(names_in(reply, "passed_over")) {
  for (const Json& one : reply.value("kernels", Json::array())) {
    kernels.push_back({one.value("name", ""), one.value("launches", 0), names_in(one, "outputs")});
  }
  const Json tuners = reply.value("offered", Json::object());
  for (const auto& tuner : tuners.items()) {
    offered[tuner.key()] = names_in(tuners, tuner.key());
  }
}

}  // namespace kassay
