// Builds YamlNodes from yaml-cpp's events. Its own tree has no limits, keeps duplicate keys and does not merge.
#include <fmt/format.h>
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

// yaml-cpp turns the bytes into text. A document starts with an ASCII character, which in UTF-16 has a NUL byte.
bool is_utf8(std::string_view bytes) { return bytes.substr(0, 2).find('\0') == std::string_view::npos; }

// Takes away what yaml-cpp stumbles on: repeated byte-order marks, lines that end in a lone CR, and Ctrl-Z.
std::string tidied(std::string bytes) {
  static const RE2 kByteOrderMarks(R"(^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)+)", RE2::Latin1);
  RE2::Replace(&bytes, kByteOrderMarks, "");
  const std::size_t width = is_utf8(bytes) ? 1 : 2;
  std::string tidy;
  bool after_return = false;
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    const std::string unit = bytes.substr(at, width);
    std::string letter = unit;
    std::erase(letter, '\0');
    const bool same_line_end = after_return && (letter == "\r" || letter == "\n");
    after_return = letter == "\r";
    if (!same_line_end && letter != "\x1a") {
      tidy += after_return ? replace_all(unit, "\r", "\n") : unit;
    }
  }
  return tidy;
}

void refuse_binary(std::string_view text, const std::string& name) {
  if (const auto nul = text.find('\0'); nul != std::string_view::npos) {
    const int line = 1 + static_cast<int>(std::ranges::count(text.substr(0, nul), '\n'));
    Place{name, line}.fail("a NUL byte: this is not a text file");
  }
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
      if (value.kind == YamlNode::Kind::kNull) {
        value.place.line = key.place.line;
      }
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
  const std::string tidy = tidied(bytes);
  std::istringstream stream(tidy);
  // For better messages. yaml-cpp's positions count bytes of UTF-8, so other files go without.
  const std::string text = is_utf8(tidy) ? tidy : "";
  refuse_binary(text, name);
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
