// The program's half of `kassay.check`. docs/protocol.md describes what passes over its standard input, a socket.
#include <unistd.h>

#include "harness/cli/commands.h"
#include "harness/cli/conclusion.h"
#include "harness/explore/derive.h"
#include "harness/results/findings.h"
#include "harness/results/merge.h"
#include "harness/results/out_folder.h"
#include "harness/results/results_json.h"
#include "harness/sweep/session.h"
#include "harness/sweep/test_files.h"
#include "harness/workers/worker.h"

namespace kassay {
namespace {

Json sweep_check(Session& session, const Json& request) {
  SweepOptions options{.jobs = 1, .earlier_calls = false, .caller = kChannel};
  options.settings.compilers["torch"] = request.at("python").get<std::string>();
  std::vector<Suite> suites{suite_of_check(request.at("check"), request.at("folder").get<std::string>())};
  const auto variants = session.expand_configs(select_and_derive(std::move(suites), {}), options);
  const RunResults run = session.sweep(variants, options);
  if (request.contains("keep_in")) {
    write_results(run, request.at("keep_in").get<std::string>());
  }
  Json results = Json::array();
  for (const auto& variant : run.variants) {
    Json& result = results.emplace_back(variant);
    result["is_finding"] = is_finding(variant.verdict);
    result["rerun"] = rerun_command(run, variant);
  }
  return {{"status", "ok"}, {"variants", results}};
}

Json report_checks(const Json& request) {
  const fs::path out = request.at("out").get<std::string>();
  check_out_folder(out);
  std::vector<RunResults> runs;
  for (const auto& folder : request.at("runs")) {
    runs.push_back(read_results(folder.get<std::string>()));
  }
  RunResults run = join_runs(std::move(runs));
  run.gaps = request.at("gaps").get<std::vector<std::string>>();
  Conclusion().finish(run, out, {});
  return {{"status", "ok"}};
}

int serve_checks() {
  if (dup2(STDIN_FILENO, kChannel) < 0) {
    throw_errno("dup2");
  }
  Session session;
  serve_requests([&](const Json& request) {
    return request.at("op") == "report" ? report_checks(request) : sweep_check(session, request);
  });
  return kExitFine;
}

const CommandRegistration kChecksCommand(101, "serve-checks", "",
                                         [](CLI::App& /*command*/) -> Action { return serve_checks; });

}  // namespace
}  // namespace kassay
