// Builds YamlNodes from yaml-cpp's events. Its own tree has no limits, keeps duplicate keys and does not merge.
#include <fmt/format.h>
#include <iconv.h>
#include <re2/re2.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <map>
#include <set>
#include <sstream>

#include "harness/suite/yaml.h"
#include "harness/support/text.h"

namespace kassay {
namespace {

constexpr std::size_t kLargestYamlFile = 4U << 20U;
constexpr std::size_t kDeepestYaml = 32;
constexpr std::size_t kMostYamlKeys = 1000;
// Aliases count each time that they are used. A node is 32, and its text its length.
constexpr std::size_t kLargestExpandedYaml = 16U << 20U;
constexpr std::size_t kYamlNodeWeight = 32;

std::string from_utf16(std::string bytes, const char* encoding, const Place& place) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    place.fail("this system cannot read UTF-16; save the file as UTF-8");
  }
  std::string text(2 * bytes.size(), '\0');
  char* input = bytes.data();
  char* output = text.data();
  std::size_t input_left = bytes.size();
  std::size_t output_left = text.size();
  iconv(converter, &input, &input_left, &output, &output_left);
  iconv_close(converter);
  if (input_left > 0) {
    place.fail("the file starts as UTF-16, but is not valid UTF-16");
  }
  text.resize(text.size() - output_left);
  return text;
}

int line_at(const std::string& text, std::size_t position) {
  return 1 + static_cast<int>(std::count(text.begin(), text.begin() + static_cast<std::ptrdiff_t>(position), '\n'));
}

std::string as_plain_utf8(std::string text, const Place& place) {
  if (text.starts_with("\xff\xfe") || (text.size() > 1 && text[1] == '\0')) {
    text = from_utf16(text, "UTF-16LE", place);
  } else if (text.starts_with("\xfe\xff") || text.starts_with('\0')) {
    text = from_utf16(text, "UTF-16BE", place);
  }
  while (text.starts_with("\xef\xbb\xbf")) {
    text.erase(0, 3);
  }
  static const RE2 kLineEnd("\r+\n?", RE2::Latin1);
  RE2::GlobalReplace(&text, kLineEnd, "\n");
  text.resize(text.find_last_not_of('\x1a') + 1);
  if (const auto nul = text.find('\0'); nul != std::string::npos) {
    Place{place.file, line_at(text, nul)}.fail("a NUL byte: this is not a text file");
  }
  return text;
}

// yaml-cpp words these as "illegal map value", and they cannot be seen in an editor.
std::string invisible_cause(const std::string& text) {
  static const RE2 kTabIndent(R"((?m)^ *\t\s*[^\s#])", RE2::Latin1);
  if (RE2::PartialMatch(text, kTabIndent)) {
    return "; indent with spaces, not tabs";
  }
  return contains(text, "\xc2\xa0") ? "; the file has a no-break space (U+00A0), which is no space to YAML" : "";
}

class TreeBuilder : public YAML::EventHandler {
 public:
  TreeBuilder(const std::string& text, std::string file) : text_(text), file_(std::move(file)) {}

  YamlNode take_document() { return std::exchange(document_, {}); }

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.node = {.place = place_of(mark)}, .anchor = anchor});
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      place_of(mark).fail("an alias may not refer to a node that it is inside");
    }
    count(found->second.weight, mark);
    add(found->second);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    check_quotes(mark);
    count(kYamlNodeWeight + value.size(), mark);
    add({.node = {.kind = YamlNode::Kind::kScalar, .place = place_of(mark), .scalar = value, .quoted = tag == "!"},
         .anchor = anchor,
         .weight = kYamlNodeWeight + value.size()});
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::kList, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(YamlNode::Kind::kMap, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Built {
    YamlNode node;  // An open map's children are its keys and values in turn.
    YAML::anchor_t anchor = YAML::NullAnchor;
    std::size_t weight = kYamlNodeWeight;
    std::size_t height = 1;
  };

  [[nodiscard]] Place place_of(const YAML::Mark& mark) const { return {file_, std::max(mark.line, 0) + 1}; }

  void count(std::size_t weight, const YAML::Mark& mark) {
    total_weight_ += weight;
    if (total_weight_ > kLargestExpandedYaml) {
      place_of(mark).fail(fmt::format("with its aliases expanded, the file is past the limit of {} values",
                                      kLargestExpandedYaml / kYamlNodeWeight));
    }
  }

  // yaml-cpp lets a quote run to the end of the file, or over later keys.
  void check_quotes(const YAML::Mark& mark) const {
    static const RE2 kClosed(R"re((?s)("(?:[^"\\]|\\.)*"|'(?:[^']|'')*'))re", RE2::Latin1);
    static const RE2 kSwallowedKey(R"(\n[ -]*\w+:\s)", RE2::Latin1);
    const auto start = std::min(static_cast<std::size_t>(mark.pos), text_.size());
    re2::StringPiece rest(text_.data() + start, text_.size() - start);
    re2::StringPiece quoted;
    if (!rest.empty() && (rest[0] == '"' || rest[0] == '\'') &&
        (!RE2::Consume(&rest, kClosed, &quoted) || RE2::PartialMatch(quoted, kSwallowedKey))) {
      place_of(mark).fail("a quote is not closed");
    }
  }

  void check_height(std::size_t height, const Place& place) const {
    if (open_.size() + height > kDeepestYaml) {
      place.fail(fmt::format("the nesting is past the limit of {} levels", kDeepestYaml));
    }
  }

  void open(YamlNode::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    count(kYamlNodeWeight, mark);
    check_height(1, place_of(mark));
    open_.push_back({.node = {.kind = kind, .place = place_of(mark)}, .anchor = anchor});
  }

  void close() {
    Built finished = std::move(open_.back());
    open_.pop_back();
    if (finished.node.kind == YamlNode::Kind::kMap) {
      finished.node.children = paired(std::move(finished.node.children));
    }
    add(std::move(finished));
  }

  static std::vector<YamlNode> paired(std::vector<YamlNode> keys_and_values) {
    std::vector<YamlNode> entries;
    std::vector<YamlNode> merged;
    std::set<std::string> seen;
    for (std::size_t i = 0; i + 1 < keys_and_values.size(); i += 2) {
      const YamlNode& key = keys_and_values[i];
      YamlNode& value = keys_and_values[i + 1];
      if (key.kind != YamlNode::Kind::kScalar) {
        key.place.fail("a key must be a plain name; put quotes round a value that starts with '{'");
      }
      if (key.scalar == "<<" && !key.quoted) {
        for (const YamlNode* source : value.items()) {
          merged.insert(merged.end(), source->entries().begin(), source->entries().end());
        }
        continue;
      }
      if (!seen.insert(key.scalar).second) {
        key.place.fail(fmt::format("duplicate key '{}'", key.scalar));
      }
      if (seen.size() > kMostYamlKeys) {
        key.place.fail(fmt::format("a map is past the limit of {} keys", kMostYamlKeys));
      }
      value.key = key.scalar;
      value.key_line = key.place.line;
      value.place.line = value.kind == YamlNode::Kind::kNull ? key.place.line : value.place.line;
      entries.push_back(std::move(value));
    }
    std::erase_if(merged, [&](const YamlNode& entry) { return !seen.insert(entry.key).second; });
    std::ranges::move(entries, std::back_inserter(merged));
    return merged;
  }

  void add(Built built) {
    check_height(built.height, built.node.place);
    if (const auto anchor = std::exchange(built.anchor, YAML::NullAnchor); anchor != YAML::NullAnchor) {
      anchors_[anchor] = built;
    }
    if (open_.empty()) {
      document_ = std::move(built.node);
      return;
    }
    Built& parent = open_.back();
    if (built.node.kind == YamlNode::Kind::kNull) {
      count(kYamlNodeWeight, YAML::Mark());
    }
    parent.weight += built.weight;
    parent.height = std::max(parent.height, built.height + 1);
    parent.node.children.push_back(std::move(built.node));
  }

  const std::string& text_;
  std::string file_;
  std::vector<Built> open_;
  std::map<YAML::anchor_t, Built> anchors_;
  std::size_t total_weight_ = 0;
  YamlNode document_;
};

}  // namespace

YamlNode parse_yaml(const std::string& bytes, const std::string& name) {
  const std::string text = as_plain_utf8(bytes, {name});
  std::istringstream stream(text);
  TreeBuilder builder(text, name);
  YamlNode document{.place = {name}};
  try {
    YAML::Parser parser(stream);
    // Capped, since for some input the parser finds empty documents for ever.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      YamlNode next = builder.take_document();
      if (documents > 8 || (next.kind != YamlNode::Kind::kNull && document.kind != YamlNode::Kind::kNull)) {
        next.place.fail("a second YAML document, or stray text; a file holds one document");
      }
      if (next.kind != YamlNode::Kind::kNull) {
        document = std::move(next);
      }
    }
  } catch (const YAML::Exception& error) {
    Place{name, std::max(error.mark.line, 0) + 1}.fail("not valid YAML: " + error.msg + invisible_cause(text));
  }
  return document;
}

std::string read_yaml_bytes(const fs::path& file) {
  const Place place{file.string()};
  std::error_code failure;
  const auto size = fs::file_size(file, failure);
  if (failure) {
    place.fail("cannot read this file: " + failure.message());
  }
  if (size > kLargestYamlFile) {
    place.fail(fmt::format("the file is past the size limit of {} MiB", kLargestYamlFile >> 20U));
  }
  try {
    return read_file(file);
  } catch (const std::system_error& error) {
    place.fail(error.what());
  }
}

YamlNode load_yaml(const fs::path& file) { return parse_yaml(read_yaml_bytes(file), file.string()); }

}  // namespace kassay
