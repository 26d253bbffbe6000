#include <fmt/format.h>

#include "harness/results/findings.h"
#include "harness/support/text.h"
#include "reports/markup.h"
#include "reports/renderers.h"
#include "reports/strength.h"

namespace kassay {
namespace {

// CI systems refuse large files, so further cases of a signature give their message alone.
constexpr int kJunitCasesInFull = 20;
constexpr std::size_t kJunitTextBytes = 8000;
constexpr std::size_t kJunitMessageBytes = 300;

struct JunitCounts {
  std::int64_t tests = 0;
  std::map<std::string_view, std::int64_t> by_element;

  void add(std::string_view element) {
    ++tests;
    ++by_element[element];
  }
  std::string attributes() {
    return fmt::format(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, by_element["failure"],
                       by_element["error"], by_element["skipped"]);
  }
};

struct JunitOutcome {
  std::string_view element;  // Empty for a case that is fine.
  std::string_view type;
  std::string message;
  std::string text;
};

struct JunitSuite {
  JunitCounts counts;
  std::string properties;
  std::string cases;
};

class JunitDocument {
 public:
  void add(const std::string& suite, const std::string& name, const JunitOutcome& outcome) {
    total_.add(outcome.element);
    auto& [counts, properties, cases] = suites_[suite];
    counts.add(outcome.element);
    cases += fmt::format(R"(    <testcase classname="{}" name="{}" time="0")", xml_text(suite), xml_text(name));
    if (outcome.element.empty()) {
      cases += "/>\n";
      return;
    }
    const std::string type = outcome.element == "skipped" ? "" : fmt::format(R"( type="{}")", outcome.type);
    cases += fmt::format("><{0}{1} message=\"{2}\">{3}</{0}></testcase>\n", outcome.element, type,
                         xml_text(abridged(first_line(outcome.message), kJunitMessageBytes)), xml_text(outcome.text));
  }

  void add_property(const std::string& suite, const std::string& name, const std::string& value) {
    suites_[suite].properties +=
        fmt::format("      <property name=\"{}\" value=\"{}\"/>\n", xml_text(name), xml_text(value));
  }

  std::string finish(double seconds) {
    std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
    xml += fmt::format("<testsuites name=\"kassay\" {} time=\"{:.3f}\">\n", total_.attributes(), seconds);
    for (auto& [name, suite] : suites_) {
      xml += fmt::format("  <testsuite name=\"{}\" {} time=\"0\">\n", xml_text(name), suite.counts.attributes());
      if (!suite.properties.empty()) {
        xml += "    <properties>\n" + suite.properties + "    </properties>\n";
      }
      xml += std::exchange(suite.cases, {});
      xml += "  </testsuite>\n";
    }
    xml += "</testsuites>\n";
    return xml;
  }

 private:
  JunitCounts total_;
  std::map<std::string, JunitSuite> suites_;
};

JunitOutcome junit_outcome(const RunResults& run, const VariantResult& variant) {
  const auto verdict = name_of(variant.verdict);
  const auto message =
      fmt::format("{}: {}", verdict, variant.signature.empty() ? variant.detail : all_signatures(variant));
  if (!variant.known.empty()) {
    return {"skipped", verdict, fmt::format("known issue {}: {}", variant.known, message)};
  }
  switch (standing_of(variant.verdict, run.settings.compile_only)) {
    case Standing::kFinding:
      return {"failure", verdict, message};
    case Standing::kUntold:
      return {"error", verdict, message};
    case Standing::kFine:
      break;
  }
  return variant.verdict == Verdict::kUnsupported ? JunitOutcome{"skipped", verdict, message} : JunitOutcome{};
}

std::string all_details(const VariantResult& variant) {
  std::string text = variant.detail;
  for (const auto& fault : faults_of(variant)) {
    if (fault.signature != variant.signature) {
      text += fmt::format("\n{}: {}", fault.signature, fault.detail);
    }
  }
  return text;
}

void add_junit_strengths(const RunResults& run, JunitDocument& document) {
  for (const auto& strength : strengths_of(run)) {
    const std::string suite = qualified_suite(run, strength.suite);
    for (const auto& [output, smallest_error] : strength.smallest_errors) {
      document.add_property(suite, "smallest_error." + output, fmt::format("{}", smallest_error));
    }
    if (!strength.precision_met.empty()) {
      document.add_property(suite, "precision_met", strength.precision_met);
    }
  }
  for (const auto& [suite, line] : not_tried_in(run)) {
    document.add_property(qualified_suite(run, suite), "not_tried", line);
  }
}

void add_junit_variants(const RunResults& run, JunitDocument& document) {
  std::map<std::tuple<std::string_view, Verdict, std::string_view>, int> seen;
  for (const auto& variant : run.variants) {
    JunitOutcome outcome = junit_outcome(run, variant);
    const bool bad = outcome.element == "failure" || outcome.element == "error";
    if (bad && ++seen[{variant.suite, variant.verdict, variant.signature}] <= kJunitCasesInFull) {
      outcome.text = fmt::format("{}\n{}\nrerun: {}", abridged(all_details(variant), kJunitTextBytes),
                                 abridged(variant.log, kJunitTextBytes), rerun_command(run, variant));
      if (const auto [cause, where] = advice_on_derived(run, {&variant}); !cause.empty()) {
        outcome.text += fmt::format("\n{}\n{}", cause, where);
      }
    }
    document.add(qualified_suite(run, variant.suite), variant.id, outcome);
  }
}

// Otherwise a CI system would show green for a run whose exit status is not 0.
void add_junit_shortfalls(const RunResults& run, JunitDocument& document) {
  const std::string suite = qualified_suite(run, "kassay");
  int number = 0;
  for (const auto& gap : gaps_of(run)) {
    document.add(suite, fmt::format("gap {}", ++number), {"error", "gap", gap, abridged(gap, kJunitTextBytes)});
  }
  if (!run.lost.empty()) {
    std::string list;
    for (const auto& lost : run.lost) {
      list += fmt::format("{} was {}, now {}\n", lost.id, name_of(lost.was), lost.now);
    }
    document.add(suite, "coverage",
                 {"error", "coverage-lost", "coverage lost in " + counted(std::ssize(run.lost), "variant"),
                  abridged(list, kJunitTextBytes)});
  }
  if (run.interrupted) {
    document.add(suite, "completion", {"error", "interrupted", "the run was interrupted"});
  }
}

}  // namespace

std::string render_junit(std::span<const RunResults> runs) {
  JunitDocument document;
  double seconds = 0;
  for (const auto& run : runs) {
    add_junit_variants(run, document);
    add_junit_strengths(run, document);
    add_junit_shortfalls(run, document);
    seconds += run.seconds;
  }
  return document.finish(seconds);
}

}  // namespace kassay
