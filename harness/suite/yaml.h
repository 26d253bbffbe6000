#pragma once

#include <string>
#include <utility>
#include <vector>

#include "harness/support/files.h"
#include "harness/support/json.h"

namespace kassay {

struct Place {
  std::string file;
  int line = 1;

  // Throws UsageError("file:line: cause").
  [[noreturn]] void fail(const std::string& cause) const;
};

// A YAML document with aliases and merge keys expanded, and with the limits and duplicate keys checked.
// Accessors fail, with the node's place, if it is of another kind.
struct YamlNode {
  enum class Kind { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  Place place;
  std::string key;  // In its parent map.
  int key_line = 1;
  std::string scalar;
  bool quoted = false;
  std::vector<YamlNode> children;

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] double number() const;
  // A lone value is a list of one, and null a list of none.
  [[nodiscard]] std::vector<const YamlNode*> items() const;
  // Null is a map of none.
  [[nodiscard]] const std::vector<YamlNode>& entries() const;
  // Null if the key is missing or has no value.
  [[nodiscard]] const YamlNode* find(std::string_view name) const;
  [[nodiscard]] const YamlNode& at(std::string_view name) const;
  // Fails on any other key, suggesting the nearest.
  void allow_keys(const std::vector<std::string>& known) const;
  // Numbers (quoted or not), true and false, null, strings, lists and maps.
  [[nodiscard]] Json to_json() const;
};

// Takes UTF-8 or UTF-16, with or without a byte-order mark. `name` is for messages.
YamlNode parse_yaml(const std::string& bytes, const std::string& name);
YamlNode load_yaml(const fs::path& file);
// The contents of a file that is within the size limit.
std::string read_yaml_bytes(const fs::path& file);

}  // namespace kassay
