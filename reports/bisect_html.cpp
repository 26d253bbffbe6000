#include <fmt/format.h>

#include "harness/results/out_folder.h"
#include "harness/support/locations.h"
#include "harness/support/text.h"
#include "reports/bisect_report.h"
#include "reports/bisect_wording.h"
#include "reports/markup.h"

namespace kassay {
namespace {

std::string html_paragraphs(const std::vector<std::string>& lines, std::string_view opening = "") {
  std::string html;
  for (const auto& line : lines) {
    html += fmt::format("<p>{}{}</p>\n", opening, xml_text(line));
  }
  return html;
}

// The class in report.css. A row with several verdicts has none.
std::string_view style_of_row(const TimelineRow& row) {
  const auto verdict = parse_verdict(row.verdicts);
  if (!verdict) {
    return row.verdicts == "untestable" ? "untold" : "";
  }
  return is_finding(*verdict) ? "finding" : "fine";
}

std::string html_timeline(const BisectResults& results) {
  std::string html;
  for (const auto& row : timeline_rows(results)) {
    html += fmt::format(R"(<li class="{}"><span class="badge {}">{}</span><code>{}</code>)"
                        R"(<span class="quiet">{}</span><span>{}</span><strong>{}</strong></li>)"
                        "\n",
                        row.mark.empty() ? "" : "culprit", style_of_row(row), row.verdicts, xml_text(row.revision),
                        xml_text(row.date), xml_text(row.subject), row.mark);
  }
  return html;
}

std::string html_diff(const std::string& diff) {
  std::string html;
  for (const auto& line : split(diff, '\n')) {
    if (line.starts_with("--- ") || line.starts_with("+++ ") || line.starts_with("@@")) {
      html += fmt::format("<b>{}</b>\n", xml_text(line));
    } else if (line.starts_with('-')) {
      html += fmt::format("<del>{}</del>\n", xml_text(line));
    } else if (line.starts_with('+')) {
      html += fmt::format("<ins>{}</ins>\n", xml_text(line));
    } else {
      html += xml_text(line) + "\n";
    }
  }
  return html;
}

std::string html_transition(const BisectResults& results, const Transition& transition) {
  std::string body = "<dl>\n";
  for (const auto& [label, value] : transition_facts(results, transition)) {
    body += fmt::format("<dt>{}</dt><dd><code>{}</code></dd>\n", label, xml_text(value));
  }
  body += "</dl>\n" + html_paragraphs(transition.notes);
  if (!transition.diff.empty()) {
    body += fmt::format("<h4>Generated code of {}</h4>\n<pre>{}</pre>\n", xml_text(transition.diff_variant),
                        html_diff(transition.diff));
  }
  return fmt::format("<h2>{}</h2>\n<div class=\"card\">{}</div>\n", xml_text(transition_headline(transition)), body);
}

}  // namespace

std::string render_bisect_html(const BisectResults& results, const fs::path& templates) {
  std::string transitions;
  for (const auto& transition : results.transitions) {
    transitions += html_transition(results, transition);
  }
  const std::string notes = html_paragraphs(results.gaps, "<b>Incomplete:</b> ") + html_paragraphs(results.notes);
  return fmt::format(fmt::runtime(read_file(templates / "bisect.html")),
                     fmt::arg("title", xml_text(bisect_headline(results))),
                     fmt::arg("style", read_file(templates / "report.css")), fmt::arg("notes", notes),
                     fmt::arg("timeline", html_timeline(results)), fmt::arg("transitions", transitions),
                     fmt::arg("command", xml_text(results.command)));
}

void write_bisection(const BisectResults& results, const fs::path& folder) {
  write_bisect_results(results, folder);
  write_out_file(folder / "summary.md", render_bisect_markdown(results));
  write_out_file(folder / "report.html", render_bisect_html(results, data_folder() / "templates"));
}

}  // namespace kassay
