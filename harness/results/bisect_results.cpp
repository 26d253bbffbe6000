#include "harness/results/bisect_results.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "harness/results/json_fields.h"
#include "harness/results/out_folder.h"
#include "harness/results/results_json.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

constexpr std::array<std::string_view, 5> kTransitionKinds{"regression", "fix", "exposed", "masked", "changed"};

void revision_fields(auto& revision, const auto& field) {
  field("commit", revision.commit);
  field.optional("subject", revision.subject);
  field.optional("date", revision.date);
  field.optional("submodule", revision.submodule);
  field.optional("superproject", revision.superproject);
  field.optional("pins", revision.pins);
}

void recipe_fields(auto& recipe, const auto& field) {
  field("repo", recipe.repo);
  field("command", recipe.command);
  field("timeout", recipe.timeout);
  field.optional("clean", recipe.clean);
  field.optional("submodules", recipe.submodules);
  field.optional("package", recipe.package);
}

void side_fields(auto& side, const auto& field) {
  field("revision", side.revision);
  field("verdict", side.verdict);
  field("signature", side.signature);
  field("compilers", side.compilers);
  field("results", side.results);
}

void transition_fields(auto& transition, const auto& field) {
  field("variants", transition.variants);
  field("confirmed", transition.confirmed);
  field.optional("confidence", transition.confidence);
  field("notes", transition.notes);
  field.optional("via", transition.via);
  field.optional("suspect_revisions", transition.suspects);
  field("before", transition.before);
  field("after", transition.after);
  field.optional("diff_variant", transition.diff_variant);
  field.optional("diff", transition.diff);
}

void timeline_verdict_fields(auto& state, const auto& field) {
  field("verdict", state.verdict);
  field.optional("signature", state.signature);
}

void timeline_fields(auto& entry, const auto& field) {
  field("revision", entry.revision);
  field.optional("untestable", entry.untestable);
  field.optional("build_log", entry.build_log);
  field("verdicts", entry.verdicts);
}

void bisection_fields(auto& results, const auto& field) {
  field("builds", results.builds);
  field("version", results.version);
  field("started", results.started);
  field("seconds", results.seconds);
  field("system", results.system);
  field("devices", results.devices);
  field("command", results.command);
  field("suites", results.suites);
  field("settings", results.settings);
  field("recipe", results.recipe);
  field("old", results.old_end);
  field("new", results.new_end);
  field("revisions", results.revisions);
  field("interrupted", results.interrupted);
  field("notes", results.notes);
  field("gaps", results.gaps);
  field("transitions", results.transitions);
  field("timeline", results.timeline);
  field("params", results.params);
}

}  // namespace

std::string short_name(const Revision& revision) {
  const auto& commit = revision.commit;
  const bool is_hash = commit.size() == 40 && commit.find_first_not_of("0123456789abcdef") == std::string::npos;
  return (revision.submodule.empty() ? "" : revision.submodule + "@") + (is_hash ? commit.substr(0, 10) : commit);
}

std::string_view name_of(TransitionKind kind) { return kTransitionKinds.at(static_cast<std::size_t>(kind)); }

TransitionKind classify_transition(Verdict from, Verdict to) {
  if (from == Verdict::kPass && is_finding(to)) {
    return TransitionKind::kRegression;
  }
  if (is_finding(from) && (to == Verdict::kPass || to == Verdict::kCompiled)) {
    return TransitionKind::kFix;
  }
  if (is_miscomputation(from) && is_compile_failure(to)) {
    return TransitionKind::kExposed;
  }
  return is_compile_failure(from) && is_miscomputation(to) ? TransitionKind::kMasked : TransitionKind::kChanged;
}

int exit_status(const BisectResults& results) {
  if (results.interrupted) {
    return kExitInterrupted;
  }
  return results.gaps.empty() ? kExitFine : kExitUntold;
}

void to_json(Json& json, const Revision& revision) { revision_fields(revision, FieldWriter{json}); }
void from_json(const Json& json, Revision& revision) { revision_fields(revision, FieldReader{json}); }
void to_json(Json& json, const BuildRecipe& recipe) { recipe_fields(recipe, FieldWriter{json}); }
void from_json(const Json& json, BuildRecipe& recipe) { recipe_fields(recipe, FieldReader{json}); }
void to_json(Json& json, const TransitionSide& side) { side_fields(side, FieldWriter{json}); }
void from_json(const Json& json, TransitionSide& side) { side_fields(side, FieldReader{json}); }
void to_json(Json& json, const TimelineVerdict& state) { timeline_verdict_fields(state, FieldWriter{json}); }
void from_json(const Json& json, TimelineVerdict& state) { timeline_verdict_fields(state, FieldReader{json}); }
void to_json(Json& json, const TimelineEntry& entry) { timeline_fields(entry, FieldWriter{json}); }
void from_json(const Json& json, TimelineEntry& entry) { timeline_fields(entry, FieldReader{json}); }

void to_json(Json& json, const Transition& transition) {
  json = {{"from", transition.before.verdict},
          {"to", transition.after.verdict},
          {"kind", name_of(transition.kind)},
          {"commit", transition.has_culprit() ? Json(transition.after.revision.commit) : Json()},
          {"suspects", Json::array()}};
  for (const auto& suspect : transition.suspects) {
    json["suspects"].push_back(suspect.commit);
  }
  transition_fields(transition, FieldWriter{json});
}

void from_json(const Json& json, Transition& transition) {
  const auto* kind = std::ranges::find(kTransitionKinds, json.at("kind").get<std::string>());
  if (kind == kTransitionKinds.end()) {
    throw std::runtime_error("unknown kind of transition " + dump_json(json["kind"]));
  }
  transition.kind = static_cast<TransitionKind>(kind - kTransitionKinds.begin());
  transition_fields(transition, FieldReader{json});
}

void to_json(Json& json, const BisectResults& results) {
  json = {{"schema", kBisectSchema}};
  bisection_fields(results, FieldWriter{json});
}

void from_json(const Json& json, BisectResults& results) {
  if (json.at("schema") != kBisectSchema) {
    throw std::runtime_error(fmt::format("it has schema {}, and this kassay reads schema {}: use a newer release",
                                         dump_json(json["schema"]), kBisectSchema));
  }
  if (!json.at("transitions").is_array()) {
    throw std::runtime_error("it has no list of transitions");
  }
  bisection_fields(results, FieldReader{json});
}

void write_bisect_results(const BisectResults& results, const fs::path& folder) {
  write_out_file(folder / "bisect.json", dump_json(results, 1) + "\n");
}

BisectResults read_bisect_results(const fs::path& folder) {
  const fs::path file = fs::is_directory(folder) ? folder / "bisect.json" : folder;
  try {
    return Json::parse(read_file(file)).get<BisectResults>();
  } catch (const std::exception& error) {
    throw UsageError(fmt::format("{}: cannot open this bisection: {}", file.string(), error.what()));
  }
}

}  // namespace kassay
