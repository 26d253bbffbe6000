#pragma once

#include <string>

#include "harness/results/repro_report.h"

namespace kassay {

// The finding in a line: the compiler's own words if it failed, or else the signature. Not yet Markdown.
std::string issue_message(const ReproReport& report);

// Paragraphs of Markdown, which each tracker's form puts under its own headings. Empty where nothing is known.

std::string issue_symptom(const ReproReport& report);
std::string issue_expectation(const ReproReport& report);
// The verdicts by version, and the commits at which they changed.
std::string issue_versions_tested(const ReproReport& report);
std::string issue_version(const ReproReport& report);
std::string issue_environment(const ReproReport& report);
std::string issue_program(const ReproReport& report);
std::string issue_output(const ReproReport& report);
std::string issue_cross_checks(const ReproReport& report);

}  // namespace kassay
