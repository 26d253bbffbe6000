// The search is in python/kassay/reduce, beside the parsers. It proposes batches of candidates, and is told which hold.
#include "harness/reduce/reduce_source.h"

#include <fmt/format.h>

#include "harness/reduce/source_tester.h"
#include "harness/repro/compilers.h"
#include "harness/repro/headers.h"
#include "harness/repro/paths.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "harness/toolchains/flags.h"
#include "harness/toolchains/toolchain.h"

namespace kassay {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceCandidate, text, args)

namespace {

constexpr double kProposerSeconds = 120;

void require_reducible(const Suite& suite, const VariantResult& finding) {
  if (finding.verdict == Verdict::kFlaky || finding.verdict == Verdict::kTimeout || !finding.earlier_calls.empty()) {
    throw std::runtime_error("a smaller kernel could race, hang or keep state through a fault of its own");
  }
  if (!source_file_of(suite).is_absolute() || (suite.kernel.call && suite.kernel.call->is_of_check())) {
    throw std::runtime_error("the suite names no file that holds it");
  }
}

// So that candidates find the headers and modules that the source finds.
void link_neighbours(const fs::path& source, const fs::path& folder) {
  for (const auto& entry : fs::directory_iterator(source.parent_path())) {
    const fs::path name = entry.path().filename();
    if (name != "__init__.py" && name != "__pycache__") {
      fs::create_symlink(entry.path(), folder / name);
    }
  }
}

// The toolchain's own Python can parse whatever the kernel uses.
Command proposer_command(const Suite& suite, const RunSettings& settings) {
  std::optional<std::string> interpreter;
  if (const auto own = settings.compilers.find(suite.kernel.toolchain);
      own != settings.compilers.end() && source_file_of(suite).extension() == ".py") {
    interpreter = own->second;
  }
  ContentHashes unused({});
  return module_command("kassay.reduce", interpreter, {.contents = unused, .environment = settings.environment});
}

Json start_request(const Invocation& invocation, const SweepOptions& bad, bool launches) {
  const Suite& suite = *invocation.suite;
  const fs::path file = source_file_of(suite);
  Json request{{"file", file.string()},
               {"entry", suite.kernel.call ? suite.kernel.call->name : invocation.kernel.entry},
               {"args", Json::array()},
               {"launches", launches},
               {"batch", 2 * job_count(bad)},
               {"installed", compiler_packages()},
               {"is_built_in", suite.kernel.adapter.empty()},
               {"parsers", (data_folder() / "parsers").string()}};
  if (!invocation.kernel.launcher.empty()) {
    request["entry"] = invocation.kernel.launcher;
  }
  for (const auto& arg : suite.args) {
    if (arg.role != Role::kHidden && !arg.returned) {
      request["args"].push_back(arg.name);
    }
  }
  // Local headers are pasted in, to be reduced too.
  if (ReproFiles copies; suite.kernel.is_native()) {
    const std::string text = with_local_headers({file}, include_folders(invocation), false, copies);
    if (copies.empty()) {
      request["text"] = text;
    }
  }
  return request;
}

std::vector<SourceCandidate> ask_for_candidates(Worker& proposer, const Json& request) {
  const Reply reply = proposer.ask(request, kProposerSeconds);
  if (!reply.ok()) {
    throw std::runtime_error(reply.death ? "the search failed: " + abridged(trimmed(reply.output), 600)
                                         : reply.message());
  }
  return reply.body.at("candidates").get<std::vector<SourceCandidate>>();
}

std::ptrdiff_t lines_of_code(const Suite& suite) {
  return std::ranges::count_if(split(read_file(source_file_of(suite)), '\n'),
                               [](const std::string& line) { return !trimmed(line).empty(); });
}

Reduction with_reduced_source(Reduction reduction, const SweepOptions& bad, const VariantTester& tester) {
  const auto began = Clock::now();
  const SuitePtr original = reduction.fault.suite;
  require_reducible(*original, tester.finding());
  const bool launches = !fails_to_compile(tester.finding());
  reduction.files = std::make_shared<const TemporaryFolder>();
  SourceTester judge(reduction, bad, tester, reduction.files->path());
  link_neighbours(source_file_of(*original), reduction.files->path());

  Worker proposer(proposer_command(*original, bad.settings));
  const Json request = start_request(resolve(*tester.variant_of(reduction.fault)), bad, launches);
  AcceptedSource best = judge.start(ask_for_candidates(proposer, request).at(0));
  std::size_t tried = 0;
  auto batch = ask_for_candidates(proposer, {{"accepted", {true}}});
  while (!batch.empty() && judge.has_time()) {
    std::vector<bool> accepted;
    for (auto& source : judge.test(batch)) {
      // The search goes on from the first.
      if (source && std::ranges::count(accepted, true) == 0) {
        best = *source;
      }
      accepted.push_back(source.has_value());
    }
    tried += batch.size();
    batch = ask_for_candidates(proposer, {{"accepted", accepted}});
  }

  reduction.fault.suite = judge.suite_for_program(best);
  reduction.seen->variants.front() = std::move(best.result);
  reduction.notes.push_back(
      fmt::format("The kernel's source was reduced from {} lines to {}, by trying {} versions in {:.0f} s.{}",
                  lines_of_code(*original), lines_of_code(*best.suite), tried, seconds_since(began),
                  batch.empty() ? "" : " The time ran out, so a smaller one may exist."));
  if (launches && reduction.control && !reduction.control->same_problem) {
    reduction.control.reset();
  }
  if (launches) {
    reduction.notes.emplace_back("The expected values are those that the control computes.");
  } else if (reduction.required_controls.empty()) {
    reduction.notes.emplace_back("Nothing is known to compile the reduced kernel, so check that it is still valid.");
  }
  if (!launches) {
    reduction.notes.emplace_back("The reduced kernel is only meant to compile: its indices may be out of range.");
  }
  return reduction;
}

}  // namespace

Reduction reduce_source(Reduction reduction, const SweepOptions& bad, const VariantTester& tester) {
  // The notes already say why.
  if (!reduction.seen_again) {
    return reduction;
  }
  try {
    if (!tester.has_time()) {
      throw std::runtime_error("the time ran out");
    }
    return with_reduced_source(reduction, bad, tester);
  } catch (const std::runtime_error& error) {
    reduction.notes.push_back(fmt::format("The kernel's source was not reduced: {}.", error.what()));
    return reduction;
  }
}

void describe_source(ReproReport& report, const Reduction& reduction) {
  if (const fs::path file = source_file_of(*reduction.fault.suite); file.is_absolute()) {
    report.source_name = "kernel" + file.extension().string();
    report.source = printable(read_file(file));
  }
  std::ranges::transform(reduction.notes, std::back_inserter(report.notes), without_paths);
}

std::string interestingness_script() { return read_file(python_folder() / "kassay/reduce/interesting.sh"); }

}  // namespace kassay
