#include "harness/audit/audit_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "harness/audit/trial_journal.h"
#include "harness/results/verdict.h"
#include "harness/support/interrupt.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "reports/markup.h"

namespace kassay {
namespace {

constexpr std::size_t kMostPrintedTests = 20;

struct VerdictLook {
  const char* style;  // A class of report.css.
  const char* sign;
};

VerdictLook look_of(AuditVerdict verdict) {
  constexpr std::array<VerdictLook, 9> kLooks{{{"finding", "∅"},
                                               {"finding", "✗"},
                                               {"compile-error", "≈"},
                                               {"compile-error", "◐"},
                                               {"untold", "?"},
                                               {"untold", "…"},
                                               {"fine", "✓"},
                                               {"unsupported", "○"},
                                               {"unsupported", "–"}}};
  return kLooks.at(static_cast<std::size_t>(verdict));
}

std::vector<const TestAudit*> blindest_first(const Audit& audit) {
  std::multimap<std::pair<AuditVerdict, std::ptrdiff_t>, const TestAudit*> ranked;
  for (const TestAudit& test : audit.tests) {
    ranked.emplace(std::pair(test.verdict(), -std::ssize(test.blind_to)), &test);
  }
  std::vector<const TestAudit*> tests;
  std::ranges::transform(ranked, std::back_inserter(tests), [](const auto& entry) { return entry.second; });
  return tests;
}

std::map<AuditVerdict, std::int64_t> verdict_counts(const Audit& audit) {
  std::map<AuditVerdict, std::int64_t> counts;
  for (const TestAudit& test : audit.tests) {
    ++counts[test.verdict()];
  }
  return counts;
}

std::string headline_of(const Audit& audit) {
  const auto count = [&](const auto& holds) { return std::ranges::count_if(audit.tests, holds); };
  std::string text = fmt::format("{}, {} blind to zeros, {} with findings", counted(std::ssize(audit.tests), "test"),
                                 verdict_counts(audit)[AuditVerdict::kBlindToZeros],
                                 count([](const TestAudit& test) { return !test.findings.empty(); }));
  if (const auto incomplete = count(&TestAudit::is_incomplete); incomplete > 0) {
    text += fmt::format(", {} not fully judged", incomplete);
  }
  return text;
}

struct ConfigCounts {
  std::int64_t offered = 0;
  std::int64_t tried = 0;
  std::int64_t passed_over = 0;
};

ConfigCounts config_counts(const TestAudit& test, const std::vector<std::string>& names) {
  const auto is_tried = [&](const std::string& name) { return test.configs_tried.contains(name); };
  const auto is_passed_over = [&](const std::string& name) { return test.configs_passed_over.contains(name); };
  return {std::ssize(names), std::ranges::count_if(names, is_tried), std::ranges::count_if(names, is_passed_over)};
}

// The worst first.
std::vector<std::string> sentences_about(const TestAudit& test) {
  std::vector<std::string> lines;
  if (std::ranges::count(test.blind_to, kZeros) > 0) {
    lines.emplace_back("It passes when its launches write only zeros.");
  }
  for (const AuditFinding& one : test.findings) {
    if (one.kind == "config") {
      lines.push_back(fmt::format("It fails with the config {}: {}", one.config, one.detail));
    } else {
      const std::string config = one.config.empty() ? "" : ", with the config " + one.config;
      lines.push_back(fmt::format("{}: `{}` of {}: {}{}", one.kind, one.argument, one.kernel, one.detail, config));
    }
  }
  if (std::ranges::count(test.blind_to, kTwoPercent) > 0) {
    lines.emplace_back("It passes when any one of its kernels writes values 2% too large.");
  }
  for (const KernelSight& one : test.kernels) {
    if (!one.blind_to.empty() && one.blind_to != test.blind_to) {
      lines.push_back(
          fmt::format("In {} alone, it is blind to {}.", one.kernel.name, fmt::join(one.blind_to, " and ")));
    }
  }
  if (!test.reason.empty()) {
    lines.push_back(test.reason);
  }
  const auto has_untried = [&](const auto& kernel) {
    const ConfigCounts counts = config_counts(test, kernel.second);
    return counts.tried + counts.passed_over < counts.offered;
  };
  if (std::ranges::any_of(test.configs, has_untried)) {
    lines.emplace_back("Not every config was tried.");
  }
  lines.insert(lines.end(), test.notes.begin(), test.notes.end());
  return lines;
}

Json test_json(const TestAudit& test) {
  Json findings = Json::array();
  for (const AuditFinding& one : test.findings) {
    findings.push_back({{"kind", one.kind},
                        {"kernel", one.kernel},
                        {"argument", one.argument},
                        {"config", one.config},
                        {"detail", one.detail}});
  }
  Json kernels = Json::array();
  for (const auto& [kernel, blind_to] : test.kernels) {
    kernels.push_back(
        {{"name", kernel.name}, {"launches", kernel.launches}, {"outputs", kernel.outputs}, {"blind_to", blind_to}});
  }
  Json configs = Json::object();
  for (const auto& [kernel, names] : test.configs) {
    const ConfigCounts counts = config_counts(test, names);
    configs[kernel] = {{"offered", counts.offered}, {"tried", counts.tried}, {"passed_over", counts.passed_over}};
  }
  return {{"id", test.id},
          {"verdict", name_of(test.verdict())},
          {"complete", !test.is_incomplete()},
          {"blind_to", test.blind_to},
          {"findings", findings},
          {"reason", test.reason},
          {"notes", test.notes},
          {"kernels", kernels},
          {"configs", configs}};
}

Json audit_json(const Audit& audit) {
  Json json{{"schema", 1},
            {"pytest_arguments", audit.pytest_arguments},
            {"seconds", audit.seconds},
            {"stopped", audit.stopped},
            {"counts", Json::object()},
            {"tests", Json::array()}};
  for (const auto& [verdict, count] : verdict_counts(audit)) {
    json["counts"][name_of(verdict)] = count;
  }
  for (const TestAudit* test : blindest_first(audit)) {
    json["tests"].push_back(test_json(*test));
  }
  return json;
}

std::string badge_html(AuditVerdict verdict, const std::string& prefix = "") {
  const auto [style, sign] = look_of(verdict);
  return fmt::format(R"(<span class="badge {}"><b aria-hidden="true">{}</b>{}{}</span>)", style, sign, prefix,
                     name_of(verdict));
}

std::string test_html(const TestAudit& test) {
  const std::vector<std::string> lines = sentences_about(test);
  std::string body;
  for (const std::string& line : lines) {
    body += fmt::format("<{0}>{1}</{0}>", contains(line, "\n") ? "pre" : "p", xml_text(line));
  }
  for (const auto& [kernel, blind_to] : test.kernels) {
    const auto writes = fmt::format("{} wrote {}", kernel.name, fmt::join(kernel.outputs, ", "));
    body += fmt::format(R"(<p class="quiet"><code>{}</code>, launched {}</p>)", xml_text(writes),
                        counted(kernel.launches, "time"));
  }
  for (const auto& [kernel, names] : test.configs) {
    const ConfigCounts counts = config_counts(test, names);
    body += fmt::format(R"(<p class="quiet"><code>{}</code> has {}: {} tried, {} passed over</p>)", xml_text(kernel),
                        counted(counts.offered, "config"), counts.tried, counts.passed_over);
  }
  return fmt::format(R"(<details class="item"><summary>{}<span class="story"><code>{}</code><span>{}</span></span>)"
                     R"(<span class="facts quiet">{}</span></summary><div class="body">{}</div></details>)"
                     "\n",
                     badge_html(test.verdict()), xml_text(test.id),
                     xml_text(abridged(lines.empty() ? "" : first_line(lines[0]), 300)),
                     test.findings.empty() ? "" : counted(std::ssize(test.findings), "finding"), body);
}

std::string audit_html(const Audit& audit) {
  std::string totals;
  for (const auto& [verdict, count] : verdict_counts(audit)) {
    totals += badge_html(verdict, fmt::format("{} ", count));
  }
  std::string tests;
  for (const TestAudit* test : blindest_first(audit)) {
    tests += test_html(*test);
  }
  const fs::path templates = data_folder() / "templates";
  const auto run =
      fmt::format("pytest {}, in {:.0f} s. {}", shell_join(audit.pytest_arguments), audit.seconds, audit.stopped);
  return fmt::format(fmt::runtime(read_file(templates / "audit.html")), fmt::arg("title", headline_of(audit)),
                     fmt::arg("style", read_file(templates / "report.css")), fmt::arg("run", xml_text(run)),
                     fmt::arg("totals", totals), fmt::arg("tests", tests));
}

void print_audit(const Audit& audit, const fs::path& page) {
  const std::vector<const TestAudit*> tests = blindest_first(audit);
  for (std::size_t index = 0; index < std::min(tests.size(), kMostPrintedTests); ++index) {
    if (const TestAudit& test = *tests[index]; test.verdict() <= AuditVerdict::kNotJudged) {
      fmt::print("{}: {}\n", name_of(test.verdict()), printable(test.id));
      for (const std::string& line : sentences_about(test)) {
        fmt::print("    {}\n", printable(abridged(first_line(line), 300)));
      }
    }
  }
  std::vector<std::string> totals;
  for (const auto& [verdict, count] : verdict_counts(audit)) {
    totals.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  fmt::print("\n{}\n{}\n", headline_of(audit), fmt::join(totals, ", "));
  if (!audit.stopped.empty()) {
    fmt::print("{} The same command with --resume goes on from here.\n", audit.stopped);
  }
  fmt::print("Every test is in {}\n", printable(page.string()));
}

}  // namespace

void report_audit(const Audit& audit, const fs::path& out) {
  check_audit_folder(out);
  write_file(out / "audit.json", dump_json(audit_json(audit), 2) + "\n");
  write_file(out / "audit.html", audit_html(audit));
  print_audit(audit, out / "audit.html");
}

int exit_status(const Audit& audit) {
  if (interrupted()) {
    return kExitInterrupted;
  }
  const auto any = [&](const auto& holds) { return std::ranges::any_of(audit.tests, holds); };
  if (any([](const TestAudit& test) { return test.verdict() <= AuditVerdict::kFinding; })) {
    return kExitFinding;
  }
  const bool judged_any = any([](const TestAudit& test) { return test.verdict() <= AuditVerdict::kSound; });
  return judged_any && !any(&TestAudit::is_incomplete) ? kExitFine : kExitUntold;
}

}  // namespace kassay
