#include "harness/results/results_json.h"

#include <fmt/format.h>

#include "harness/results/json_fields.h"
#include "harness/results/not_tried.h"
#include "harness/results/out_folder.h"
#include "harness/support/error.h"

namespace kassay {
namespace {

void error_map_fields(auto& map, const auto& field) {
  field("output", map.output);
  field("rows", map.rows);
  field("columns", map.columns);
  field("grid_rows", map.grid_rows);
  field("grid_columns", map.grid_columns);
  field("percent_wrong", map.percent_wrong);
}

void output_fields(auto& output, const auto& field) {
  field("smallest_error", output.smallest_error);
  field("wrong", output.wrong);
  field.optional("signature", output.signature);
  field.optional("detail", output.detail);
}

void variant_fields(auto& result, const auto& field) {
  field("id", result.id);
  field("suite", result.suite);
  field("verdict", result.verdict);
  field("signature", result.signature);
  field("detail", result.detail);
  field("params", result.params);
  field.optional("derived", result.derived);
  field.optional("trait", result.trait);
  field.optional("where", result.where);
  field.optional("earlier_calls", result.earlier_calls);
  field.optional("change", result.change);
  field.optional("known", result.known);
  field.optional("known_signatures", result.known_signatures);
  field.optional("was", result.was);
  field.optional("was_signature", result.was_signature);
  field.optional("was_other_signatures", result.was_other_signatures);
  field.optional("was_precision", result.was_precision);
  field.optional("since", result.since);
  field.optional("fine_revision", result.fine_revision);
  field.optional("unsteady", result.unsteady);
  field.optional("crept_from", result.crept_from);
  field.optional("notes", result.notes);
  field.optional("compiler", result.compiler);
  field.optional("device", result.device);
  field.optional("log", result.log);
  field.optional("artifacts", result.artifacts);
  field.optional("code", result.code);
  field.optional("input_kind", result.input_kind);
  field.optional("output", result.output);
  field.optional("input_draw", result.input_draw);
  field.optional("inputs_left_out", result.inputs_left_out);
  field.optional("error_map", result.error_map);
  field.optional("launches", result.launches);
  field.optional("failed_launches", result.failed_launches);
  field.optional("needs_contention", result.needs_contention);
  field.optional("output_hash", result.output_hash);
  field.optional("fingerprint", result.fingerprint);
  field.optional("error_ratio", result.error_ratio);
  field.optional("smallest_error", result.smallest_error);
  field.optional("outputs", result.outputs);
  field.optional("precision_met", result.precision_met);
  field.optional("precision_rank", result.precision_rank);
  field.optional("kernel_seconds", result.kernel_seconds);
}

void settings_fields(auto& settings, const auto& field) {
  field("compilers", settings.compilers);
  field("environment", settings.environment);
  field("overrides", settings.overrides);
  field("inputs", settings.inputs);
  field("seed", settings.seed);
  field("timeout", settings.timeout);
  field("launches", settings.launches);
  field("compile_only", settings.compile_only);
  field("replay", settings.replay);
  field("arch", settings.arch);
  field("target", settings.target);
  field("bundle", settings.bundle);
  field("label", settings.label);
  field.optional("must_see", settings.must_see);
  field.optional("explore", settings.explore);
}

void compiler_fields(auto& compiler, const auto& field) {
  field("toolchain", compiler.toolchain);
  field("path", compiler.path);
  field("version", compiler.version);
  field("identity", compiler.identity);
  field.optional("label", compiler.label);
  field.optional("versions", compiler.versions);
}

void device_fields(auto& device, const auto& field) {
  field("name", device.name);
  field("arch", device.arch);
  field("driver", device.driver);
}

void suite_fields(auto& suite, const auto& field) {
  field("name", suite.name);
  field("file", suite.file);
  field("toolchain", suite.toolchain);
  field.optional("sources", suite.sources.hashes);
  field.optional("sources_complete", suite.sources.complete);
  field.optional("where", suite.where);
  field("tried", suite.coverage);
}

void sizes_fields(auto& sizes, const auto& field) {
  field("least", sizes.least);
  field("most", sizes.most);
  field("divisor", sizes.divisor);
}

void coverage_fields(auto& coverage, const auto& field) {
  field("sizes", coverage.sizes);
  field("traits", coverage.traits);
  field.optional("unjudged", coverage.unjudged);
}

void shard_fields(auto& shard, const auto& field) {
  field("index", shard.index);
  field("count", shard.count);
  field("sweep", shard.sweep);
  field("sweep_variants", shard.sweep_variants);
}

void lost_fields(auto& lost, const auto& field) {
  field("id", lost.id);
  field("suite", lost.suite);
  field("was", lost.was);
  field("now", lost.now);
}

void past_run_fields(auto& run, const auto& field) {
  field("started", run.started);
  field.optional("revision", run.revision);
}

void investigated_revision_fields(auto& revision, const auto& field) {
  field("name", revision.name);
  field("date", revision.date);
  field("subject", revision.subject);
  field.optional("verdict", revision.verdict);
  field.optional("culprit", revision.culprit);
}

void investigation_fields(auto& investigation, const auto& field) {
  field("suite", investigation.suite);
  field("signature", investigation.signature);
  field("conclusions", investigation.conclusions);
  field("timeline", investigation.timeline);
  field("bisection", investigation.bisection);
  field("repro", investigation.repro);
  field("issue", investigation.issue);
}

// All but the variants, which are streamed: as one JSON tree they would be most of a large run's memory.
void run_fields(auto& run, const auto& field) {
  field("version", run.version);
  field("started", run.started);
  field("seconds", run.seconds);
  field("system", run.system);
  field("settings", run.settings);
  field("shard", run.shard);
  field("interrupted", run.interrupted);
  field("compiles", run.compiles);
  field("suites", run.suites);
  field("compilers", run.compilers);
  field("devices", run.devices);
  field("gaps", run.gaps);
  field.optional("selection", run.selection);
  field.optional("incomplete", run.incomplete);
  field.optional("series", run.series);
  field.optional("revision", run.revision);
  field("earlier", run.earlier);
  field("lost", run.lost);
  field("notices", run.notices);
  field("investigations", run.investigations);
}

}  // namespace

void to_json(Json& json, Verdict verdict) { json = name_of(verdict); }
void from_json(const Json& json, Verdict& verdict) {
  const auto parsed = parse_verdict(json.get<std::string>());
  if (!parsed) {
    throw std::runtime_error("unknown verdict " + dump_json(json));
  }
  verdict = *parsed;
}
void to_json(Json& json, const ErrorMap& map) { error_map_fields(map, FieldWriter{json}); }
void from_json(const Json& json, ErrorMap& map) { error_map_fields(map, FieldReader{json}); }
void to_json(Json& json, const OutputResult& output) { output_fields(output, FieldWriter{json}); }
void from_json(const Json& json, OutputResult& output) { output_fields(output, FieldReader{json}); }
void to_json(Json& json, const VariantResult& result) { variant_fields(result, FieldWriter{json}); }
void from_json(const Json& json, VariantResult& result) { variant_fields(result, FieldReader{json}); }
void to_json(Json& json, const RunSettings& settings) { settings_fields(settings, FieldWriter{json}); }
void from_json(const Json& json, RunSettings& settings) { settings_fields(settings, FieldReader{json}); }
void to_json(Json& json, const CompilerInfo& compiler) { compiler_fields(compiler, FieldWriter{json}); }
void from_json(const Json& json, CompilerInfo& compiler) { compiler_fields(compiler, FieldReader{json}); }
void to_json(Json& json, const DeviceInfo& device) { device_fields(device, FieldWriter{json}); }
void from_json(const Json& json, DeviceInfo& device) { device_fields(device, FieldReader{json}); }
void to_json(Json& json, const SizesTried& sizes) { sizes_fields(sizes, FieldWriter{json}); }
void from_json(const Json& json, SizesTried& sizes) { sizes_fields(sizes, FieldReader{json}); }
void to_json(Json& json, const Coverage& coverage) { coverage_fields(coverage, FieldWriter{json}); }
void from_json(const Json& json, Coverage& coverage) { coverage_fields(coverage, FieldReader{json}); }
void to_json(Json& json, const SuiteInfo& suite) {
  suite_fields(suite, FieldWriter{json});
  FieldWriter{json}.optional("not_tried", describe_not_tried(suite.coverage));
}
void from_json(const Json& json, SuiteInfo& suite) { suite_fields(suite, FieldReader{json}); }
void to_json(Json& json, const Shard& shard) { shard_fields(shard, FieldWriter{json}); }
void from_json(const Json& json, Shard& shard) { shard_fields(shard, FieldReader{json}); }
void to_json(Json& json, const LostVariant& lost) { lost_fields(lost, FieldWriter{json}); }
void from_json(const Json& json, LostVariant& lost) { lost_fields(lost, FieldReader{json}); }
void to_json(Json& json, const PastRun& run) { past_run_fields(run, FieldWriter{json}); }
void from_json(const Json& json, PastRun& run) { past_run_fields(run, FieldReader{json}); }
void to_json(Json& json, const InvestigatedRevision& step) { investigated_revision_fields(step, FieldWriter{json}); }
void from_json(const Json& json, InvestigatedRevision& step) { investigated_revision_fields(step, FieldReader{json}); }
void to_json(Json& json, const Investigation& found) { investigation_fields(found, FieldWriter{json}); }
void from_json(const Json& json, Investigation& found) { investigation_fields(found, FieldReader{json}); }

void write_results(const RunResults& run, const fs::path& folder) {
  Json head{{"schema", kResultsSchema}, {"seed", run.settings.seed}};
  run_fields(run, FieldWriter{head});
  for (const auto& [verdict, count] : count_verdicts(run)) {
    head["counts"][std::string(name_of(verdict))] = count;
  }
  std::string text = dump_json(head, 1);
  text.resize(text.rfind("\n}"));
  text += ",\n \"variants\": [";
  for (const auto& variant : run.variants) {
    text += (&variant == run.variants.data() ? "\n  " : ",\n  ") + dump_json(variant);
  }
  write_out_file(folder / "results.json", text + "\n ]\n}\n");
}

RunResults read_results(const fs::path& folder) {
  const fs::path file = fs::is_directory(folder) ? folder / "results.json" : folder;
  try {
    RunResults run;
    bool in_variants = false;
    const auto stream_variants = [&](int depth, Json::parse_event_t event, Json& parsed) {
      if (depth == 1 && event == Json::parse_event_t::key) {
        in_variants = parsed == "variants";
      } else if (depth == 2 && in_variants && event == Json::parse_event_t::object_end) {
        run.variants.push_back(parsed.get<VariantResult>());
        return false;
      }
      return true;
    };
    const Json head = Json::parse(read_file(file), stream_variants);
    if (head.at("schema") != kResultsSchema) {
      throw std::runtime_error(fmt::format("it has schema {}, and this kassay reads schema {}: use a newer release",
                                           dump_json(head["schema"]), kResultsSchema));
    }
    if (!head.at("variants").is_array()) {
      throw std::runtime_error("it has no list of variants");
    }
    run_fields(run, FieldReader{head});
    return run;
  } catch (const std::exception& error) {
    throw UsageError(fmt::format("{}: cannot open these results: {}", file.string(), error.what()));
  }
}

}  // namespace kassay
