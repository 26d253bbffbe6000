#include "harness/results/hunt_results.h"

#include <fmt/format.h>

#include <algorithm>

#include "harness/results/json_fields.h"
#include "harness/results/out_folder.h"
#include "harness/results/results_json.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

void visit_cause(auto& cause, const auto& field) {
  field("programs", cause.programs);
  field("suite", cause.suite);
  field("name", cause.name);
  field("report", cause.report);
  field("new", cause.is_new);
  field("numbers", cause.numbers);
  field("reduced", cause.reduced);
  field("guessed", cause.guessed);
  field("confirmed", cause.confirmed);
  field.optional("elusive", cause.is_elusive);
  field("lines", cause.lines);
  field("constructs", cause.constructs);
  field("detailed_constructs", cause.detailed_constructs);
  field("layer", cause.layer);
  field.optional("pass", cause.pass);
  field.optional("workaround", cause.workaround);
  field.optional("fixed_in", cause.fixed_in);
  field("result", cause.result);
}

void visit_hunt(auto& hunt, const auto& field) {
  field("toolchain", hunt.toolchain);
  field("mode", hunt.mode);
  field("seed", hunt.settings.seed);
  field("functions", hunt.functions);
  field("seconds", hunt.seconds);
  field("interrupted", hunt.interrupted);
  field("incomplete", hunt.incomplete);
  field("gaps", hunt.gaps);
  field("fixed", hunt.fixed);
  field("refusals", hunt.refusals);
  field("constructs", hunt.coverage.constructs);
  field("measured", hunt.coverage.measured);
  field("passes", hunt.coverage.passes);
  field("compilers", hunt.compilers);
  field("devices", hunt.devices);
  field("shard", hunt.shard.index);
  field("shards", hunt.shard.count);
}

void visit_progress(auto& hunt, const auto& field) {
  field("next_number", hunt.next_number);
  field("passes_by_construct", hunt.coverage.passes_by_construct);
}

void visit_failure(auto& failure, const auto& field) {
  field("number", failure.number);
  field("avoided", failure.avoided);
  field("functions", failure.functions);
  field("in_passes", failure.fails_in_passes);
  field("result", failure.result);
}

void visit_steering(auto& steering, const auto& field) {
  field("avoided", steering.avoided);
  field("favoured", steering.favoured);
}

HuntResults hunt_from(const Json& json) {
  HuntResults hunt{.settings = json.at("settings").get<RunSettings>(),
                   .programs = json.at("programs").get<std::int64_t>()};
  visit_hunt(hunt, FieldReader{json});
  visit_progress(hunt, FieldReader{json.at("progress")});
  for (const auto& count : json.at("counts").items()) {
    hunt.counts[Json(count.key()).get<Verdict>()] = count.value().get<std::int64_t>();
  }
  for (const char* list : {"findings", "not_met"}) {
    for (const Json& entry : json.at(list)) {
      visit_cause(hunt.causes.emplace_back(), FieldReader{entry});
    }
  }
  for (const Json& entry : json.at("progress").at("waiting")) {
    visit_failure(hunt.waiting.emplace_back(), FieldReader{entry});
  }
  for (const Json& entry : json.at("progress").value("steering", Json::array())) {
    visit_steering(hunt.steering[entry.at("from").get<std::int64_t>()], FieldReader{entry});
  }
  return hunt;
}

}  // namespace

bool could_not_tell(const HuntResults& hunt) {
  std::int64_t judged = 0;
  for (const auto& [verdict, count] : hunt.counts) {
    if (count > 0 && standing_of(verdict, hunt.settings.compile_only) == Standing::kUntold) {
      return true;
    }
    judged += verdict == Verdict::kUnsupported ? 0 : count;
  }
  return judged == 0 || !hunt.gaps.empty();
}

int exit_status(const HuntResults& hunt) {
  if (hunt.interrupted) {
    return kExitInterrupted;
  }
  if (!hunt.incomplete && std::ranges::any_of(hunt.causes, is_open)) {
    return kExitFinding;
  }
  return could_not_tell(hunt) ? kExitUntold : kExitFine;
}

bool holds_hunt(const fs::path& folder) { return fs::is_regular_file(folder / kHuntFile); }

std::string hunt_text(const HuntResults& hunt) {
  Json json{{"schema", kHuntSchema},
            {"programs", hunt.programs},
            {"counts", Json::object()},
            {"findings", Json::array()},
            {"not_met", Json::array()}};
  for (const auto& [verdict, count] : hunt.counts) {
    json["counts"][std::string(name_of(verdict))] = count;
  }
  for (const HuntCause& cause : hunt.causes) {
    Json entry{{"verdict", cause.result.verdict}, {"signature", cause.result.signature}};
    FieldWriter{entry}.optional("known", cause.result.known);
    visit_cause(cause, FieldWriter{entry});
    json[cause.programs > 0 ? "findings" : "not_met"].push_back(entry);
  }
  visit_hunt(hunt, FieldWriter{json});
  json["settings"] = hunt.settings;
  Json progress{{"waiting", Json::array()}};
  visit_progress(hunt, FieldWriter{progress});
  for (const HuntFailure& failure : hunt.waiting) {
    visit_failure(failure, FieldWriter{progress["waiting"].emplace_back(Json::object())});
  }
  for (const auto& [from, steering] : hunt.steering) {
    visit_steering(steering, FieldWriter{progress["steering"].emplace_back(Json{{"from", from}})});
  }
  json["progress"] = progress;
  return dump_json(json, 1) + "\n";
}

void write_hunt(const HuntResults& hunt, const fs::path& folder) {
  write_out_file(folder / kHuntFile, hunt_text(hunt));
}

HuntResults read_hunt(const fs::path& folder) {
  const fs::path file = folder / kHuntFile;
  if (!holds_hunt(folder)) {
    throw UsageError(fmt::format("{} has no {}: give the --out folder of a hunt", folder.string(), kHuntFile));
  }
  try {
    const Json json = Json::parse(read_file(file));
    if (const int schema = json.at("schema").get<int>(); schema > kHuntSchema) {
      throw std::runtime_error(fmt::format("it has schema {}, and this kassay reads up to {}", schema, kHuntSchema));
    }
    return hunt_from(json);
  } catch (const std::exception& error) {
    throw UsageError(fmt::format("{} cannot be read: {}", file.string(), error.what()));
  }
}

}  // namespace kassay
