#include <algorithm>

#include "harness/support/text.h"
#include "reports/markup.h"
#include "reports/page_data.h"

namespace kassay {
namespace {

void make_strings_printable(Json& json) {
  if (json.is_string()) {
    auto& text = json.get_ref<std::string&>();
    if (!std::ranges::all_of(text, [](char letter) { return letter >= ' ' && letter <= '~'; })) {
      text = printable(text);
    }
  } else if (json.is_structured()) {
    for (auto& child : json) {
      make_strings_printable(child);
    }
  }
}

}  // namespace

std::string script_json(Json json) {
  make_strings_printable(json);
  return replace_all(dump_json(json), "<", "\\u003c");
}

// In report.html, {{title}}, {{index}} and {{details}} are the data, and any other {{name}} is a file beside it.
// What is filled in is never searched for further names.
std::string render_html(const Digest& digest, RunFolders folders, const fs::path& templates) {
  const std::string skeleton = read_file(templates / "report.html");
  std::string page;
  std::string_view rest = skeleton;
  for (auto open = rest.find("{{"); open != std::string_view::npos; open = rest.find("{{")) {
    const auto close = rest.find("}}", open);
    if (close == std::string_view::npos) {
      throw std::runtime_error((templates / "report.html").string() + " has an unclosed {{");
    }
    const auto name = rest.substr(open + 2, close - open - 2);
    page += rest.substr(0, open);
    rest.remove_prefix(close + 2);
    if (name == "title") {
      page += xml_text(digest.headline);
    } else if (name == "index") {
      append_page_index(digest, folders, page);
    } else if (name == "details") {
      append_page_details(digest, page);
    } else {
      page += read_file(templates / name);
    }
  }
  page += rest;
  return page;
}

}  // namespace kassay
