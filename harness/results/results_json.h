#pragma once

#include "harness/results/results.h"
#include "harness/support/files.h"

namespace kassay {

inline constexpr int kResultsSchema = 1;

void to_json(Json& json, Verdict verdict);
void from_json(const Json& json, Verdict& verdict);
void to_json(Json& json, const SuiteInfo& suite);
void from_json(const Json& json, SuiteInfo& suite);
void to_json(Json& json, const VariantResult& result);
void from_json(const Json& json, VariantResult& result);
void to_json(Json& json, const RunSettings& settings);
void from_json(const Json& json, RunSettings& settings);
void to_json(Json& json, const CompilerInfo& compiler);
void from_json(const Json& json, CompilerInfo& compiler);
void to_json(Json& json, const DeviceInfo& device);
void from_json(const Json& json, DeviceInfo& device);
void to_json(Json& json, const Investigation& found);
void from_json(const Json& json, Investigation& found);

// Writes FOLDER/results.json.
void write_results(const RunResults& run, const fs::path& folder);
// Takes a run's folder or its results.json. Throws UsageError if that is missing, damaged or of a newer schema.
RunResults read_results(const fs::path& folder);

}  // namespace kassay
